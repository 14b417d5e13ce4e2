"""Call frames and the variables in them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stepwell.engine.places import Place


class Variable(NamedTuple):
    value: Any  # what JSON can hold; never changed in place, so forks and the history can share it
    data: bool = False  # came from outside, and must never be expanded, parsed or spliced in as code
    at: float = 0.0
    type: str = ""  # a language's own name for a type that JSON lacks

    @property
    def text(self) -> str:
        return as_text(self.value)


class Change(NamedTuple):
    """A variable's new value, or its removal. Of a list that only grew, it holds just the added items."""

    frame: int
    name: str
    variable: Variable | None
    kept: int = 0  # how many items of the earlier list come before those

    def apply(self, variables: dict[str, Variable]) -> None:
        if self.variable is None:
            variables.pop(self.name, None)
        elif self.kept:
            items = variables[self.name].value[: self.kept] + self.variable.value
            variables[self.name] = self.variable._replace(value=items)
        else:
            variables[self.name] = self.variable


def as_text(value: Any) -> str:
    """A value as bash and the line language see it."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def is_longer(value: Any, limit: int, item_size: int = 3) -> bool:
    """Whether its text is surely longer than this, which is found out without going through more than that.

    With a greater `item_size`, the limit is one on work: an item costs more than its few characters do.
    """
    waiting = [value]
    for each in waiting:  # which grows meanwhile
        if isinstance(each, str):
            limit -= len(each)
        elif isinstance(each, (tuple, list, dict)):
            if (limit := limit - len(each) * item_size) >= 0:
                waiting += filter(None, each.values() if isinstance(each, dict) else each)
        elif hasattr(each, "__dataclass_fields__"):
            waiting += filter(None, getattr(each, "__dict__", {}).values())
        if limit < 0:
            return True
    return False


def as_number(text: str) -> int | float | str:
    """A number only if it would be written the same again: version 1.10 is not 1.1, nor mode 0644 420."""
    if not re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,18})?", text):
        return text
    number = float(text) if "." in text else int(text)
    return number if str(number) == text else text


@dataclass(eq=False, slots=True)
class Frame:
    """One activation of a procedure, script or verb. Frames link downward, to their callers."""

    id: int
    procedure: str
    caller: "Frame | None" = None
    origin: Place | None = None  # the step that was under way when it was entered
    depth: int = 0  # calls only: going on to the next section in its turn is not one
    shared: bool = False  # has no variables of its own, and writes to its caller's
    sealed: bool = False  # reads do not search below it
    variables: dict[str, Variable] = field(default_factory=dict)

    @property
    def return_address(self) -> str | None:
        if self.caller is None:
            return None
        within_caller = self.origin is not None and self.origin.procedure == self.caller.procedure
        return self.origin.address if self.origin and within_caller else f"{self.caller.procedure}:start"

    def chain(self) -> Iterator["Frame"]:
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.caller

    def scopes(self) -> Iterator["Frame"]:
        """The frames that a read searches, nearest first."""
        for frame in self.chain():
            if not frame.shared:
                yield frame
            if frame.sealed:
                return

    def visible(self) -> dict[str, Variable]:
        found: dict[str, Variable] = {}
        for frame in reversed(list(self.scopes())):
            found.update(frame.variables)
        return found
