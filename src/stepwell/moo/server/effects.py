"""What a server asks of its host, besides the engine's own effects. A server has no journal, so they can hold code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from stepwell.engine.effects import Effect
from stepwell.engine.effects.system import Moment
from stepwell.engine.entries import Work
from stepwell.moo.textdump import Database

T = TypeVar("T")


class Hooks(NamedTuple):
    """The host's functions that are called directly, since they are needed too often to be effects."""

    stir: Callable[[], None]  # the machine has been given something to do
    log: Callable[[str], None]
    now: Callable[[], Moment]


@dataclass(frozen=True)
class BeginDump(Effect[None]):
    """No task runs meanwhile, so the dump is of the world as it stands now."""

    keeps_turn = True
    snapshot: Callable[[], Database]


@dataclass(frozen=True)
class FinishDump(Effect[bool]):
    """Whether the dump that was begun is now in place."""


@dataclass(frozen=True)
class DumpAndStop(Effect[None]):
    """It has a result only if the dump failed."""

    keeps_turn = True
    snapshot: Callable[[], Database]


@dataclass(frozen=True)
class InBackground(Effect[Any]):
    """Call this on another thread. What it raises is given as its result."""

    job: Callable[[], Any]
    cpu_bound: bool = False


def in_background(job: Callable[[], T], *, cpu_bound: bool = False) -> Work[T]:
    outcome: T | Exception = yield from InBackground(job, cpu_bound)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
