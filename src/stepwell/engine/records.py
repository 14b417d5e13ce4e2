"""Dataclasses that are cheap to declare.

`dataclass(frozen=True)` compiles six methods for each class, which came to a sixth of start-up. These compile only
`__init__` and share the rest. It is mypy that keeps them frozen.
"""

from dataclasses import dataclass, field, fields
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
    for name, method in {"__eq__": _equals, "__hash__": _hash, "__repr__": _show}.items():
        setattr(kind, name, method)
    return dataclass(eq=False, repr=False, kw_only=kw_only)(kind)


def _compared(one: Any) -> tuple[Any, ...]:
    return tuple(getattr(one, each.name) for each in fields(one) if each.compare)


def _equals(one: Any, other: Any) -> Any:
    return _compared(one) == _compared(other) if type(one) is type(other) else NotImplemented


def _hash(one: Any) -> int:
    return hash(_compared(one))


def _show(one: Any) -> str:
    shown = (f"{each.name}={getattr(one, each.name)!r}" for each in fields(one) if each.repr)
    return f"{type(one).__name__}({', '.join(shown)})"
