"""Requests to the outside, as frozen data. The engine only asks; the driver has them performed.

Effects and their results are journaled by class and field name. They hold only JSON values and other such records.
Rename none, and give a new field a default. A field with `compare=False` is context for the performer: it is neither
stored nor part of the request's digest.
"""

from collections.abc import Generator
from typing import Any, ClassVar, Generic, TypeVar

T = TypeVar("T")


class Effect(Generic[T]):
    """Use one as `result = yield from effect`. If it cannot be performed, that raises Failure."""

    __slots__ = ()

    #: Its intent is made durable first, and after a crash it is never repeated unasked.
    touches_world: ClassVar[bool] = False
    #: It is over at once, so no other task runs meanwhile.
    keeps_turn: ClassVar[bool] = False

    def __iter__(self) -> Generator["Effect[T]", Any, T]:
        result: T = yield self
        return result
