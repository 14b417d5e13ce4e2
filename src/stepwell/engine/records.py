"""Dataclasses that are cheap to declare.

`dataclass(frozen=True)` compiles six methods for each class, which came to a sixth of start-up. These compile only
`__init__`, when the first one is made, and share the rest. It is mypy that keeps them frozen.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    return _declare(kind, kw_only=False)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def keyword_record(kind: type[T]) -> type[T]:
    return _declare(kind, kw_only=True)


def _declare(kind: type[T], kw_only: bool) -> type[T]:
    kind.__doc__ = kind.__doc__ or kind.__name__  # or dataclass makes one up from the signature, slowly
    for name, method in {"__init__": _lazy_init(kind), "__eq__": _equals, "__hash__": _hash, "__repr__": _show}.items():
        setattr(kind, name, method)
    return dataclass(init=False, eq=False, repr=False, kw_only=kw_only)(kind)


def _lazy_init(kind: Any) -> Callable[..., None]:
    """At its first call, it gives way to the `__init__` of a dataclass with the same fields."""

    def init(self: Any, /, *values: Any, **named: Any) -> None:
        members = {name: getattr(kind, name) for name in ("__doc__", "__post_init__") if hasattr(kind, name)}
        same = [(each.name, each.type, copy(each)) for each in fields(kind)]
        twin: Any = make_dataclass(kind.__name__, same, namespace=members, eq=False, repr=False)
        kind.__init__ = twin.__init__
        kind.__init__(self, *values, **named)

    return init


def _compared(one: Any) -> tuple[Any, ...]:
    return _getter(one.__class__)(one)


@cache
def _getter(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    names = [each.name for each in fields(kind) if each.compare]
    # Given a single name, attrgetter makes no tuple.
    return attrgetter(*names) if len(names) > 1 else lambda one: tuple(getattr(one, name) for name in names)


def _equals(one: Any, other: Any) -> Any:
    return _compared(one) == _compared(other) if type(one) is type(other) else NotImplemented


def _hash(one: Any) -> int:
    return hash(_compared(one))


def _show(one: Any) -> str:
    shown = (f"{each.name}={getattr(one, each.name)!r}" for each in fields(one) if each.repr)
    return f"{type(one).__name__}({', '.join(shown)})"
