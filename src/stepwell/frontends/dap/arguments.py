"""A request's arguments, checked as they are read."""

import math
from typing import Any, TypeVar, cast

from stepwell.frontends.dap.framing import SURROGATE
from stepwell.service.errors import BadInput

T = TypeVar("T")

DEEPEST = 50
KINDS = {str: "a string", int: "an integer", bool: "true or false", list: "an array", dict: "an object"}


class Arguments:
    """Null counts as absent, and an empty array as an empty object: a client in Lua cannot tell those apart."""

    def __init__(self, given: Any, name: str = "arguments") -> None:
        self._given: dict[str, Any] = _checked(name, given, dict) if given not in (None, []) else {}

    def __contains__(self, name: str) -> bool:
        return self._given.get(name) is not None

    def need(self, name: str, kind: type[T]) -> T:
        if name not in self:
            raise BadInput(f"{name} is missing")
        return _checked(name, self._given[name], kind)

    def get(self, name: str, default: T) -> T:
        return self.need(name, type(default)) if name in self else default

    def number(self, name: str) -> int | None:
        return self.need(name, int) if name in self else None

    def items(self, name: str, kind: type[T]) -> list[T]:
        return [_checked(f"each of {name}", each, kind) for each in self.get(name, list[Any]())]

    def mapping(self, name: str) -> dict[str, Any]:
        return self.within(name)._given

    def within(self, name: str) -> "Arguments":
        return Arguments(self._given.get(name), name)

    def page(self, first: str, count: str) -> slice:
        """A count of 0 means all the rest."""
        start, most = self.get(first, 0), self.get(count, 0)
        if start < 0 or most < 0:
            raise BadInput(f"{first} and {count} cannot be negative")
        return slice(start, start + most if most else None)


def require_storable(value: Any, depth: int = 0) -> None:
    """Python reads more as JSON than a journal, a path or a shell can take."""
    if depth > DEEPEST:
        raise BadInput(f"a value is nested more than {DEEPEST} deep")
    if isinstance(value, str) and ("\0" in value or SURROGATE.search(value)):
        raise BadInput("a string holds a NUL or half of a surrogate pair")
    if isinstance(value, float) and not math.isfinite(value):
        raise BadInput("a number is not finite")
    for each in (*value, *value.values()) if isinstance(value, dict) else value if isinstance(value, list) else ():
        require_storable(each, depth + 1)


def _checked(name: str, value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise BadInput(f"{name} must be {KINDS[cast(type, kind)]}")
    return value
