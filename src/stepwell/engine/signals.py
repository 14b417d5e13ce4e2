"""The ways in which an entry ends early. Each unwinds its task's stack until a boundary takes it."""

from dataclasses import dataclass
from typing import Any, Literal

FailureKind = Literal["tool", "variable", "logic", "system", "quit"]

INTERNAL = "internal error"


class Signal(Exception):
    pass


@dataclass(eq=False)
class Failure(Signal):
    """A step went wrong. If no try boundary catches it, the stack is kept whole while recovery is offered."""

    message: str
    kind: FailureKind = "logic"
    status: int | None = None
    command: str = ""
    interrupted: bool = False  # by Ctrl-C or a crash, which no handler in the program may swallow
    may_have_run: bool = False

    def __str__(self) -> str:
        return self.message

    @property
    def cut_off(self) -> bool:
        """The run itself stopped while this was under way, and nobody saw how it ended."""
        return self.interrupted and self.may_have_run and self.status is None


def internal(error: Exception, may_have_run: bool = False) -> Failure:
    """A fault of our own fails one step, which the person can then do by hand, and not the whole run."""
    frame = error.__traceback__
    while frame is not None and frame.tb_next is not None:
        frame = frame.tb_next
    where = f" in {frame.tb_frame.f_globals.get('__name__')}, line {frame.tb_lineno}" if frame else ""
    return Failure(f"{INTERNAL}{where}: {error!r}", "system", may_have_run=may_have_run)


@dataclass(eq=False)
class Abort(Signal):
    """A failure that was not recovered from. It ends the task, and only clean-ups run."""

    failure: Failure

    @classmethod
    def on_request(cls) -> "Abort":
        """A person chose to quit. Nothing went wrong, but the task unwinds and is resumed like one that failed."""
        return cls(Failure("stopped at your request", "quit"))

    @property
    def requested(self) -> bool:
        return self.failure.kind == "quit"


@dataclass(eq=False)
class Stop(Signal):
    """End the whole run, on purpose."""

    status: int = 0


@dataclass(eq=False)
class Return(Signal):
    """Leave the innermost frame."""

    value: Any = None


class Skip(Signal):
    """Leave the innermost step, however many commands it has left."""


@dataclass(eq=False)
class Jump(Signal):
    """Go on at another step, as the person asked. The language's own entries know where to land."""

    target: Any


class Killed(Signal):
    """End this task, as another task or the person asked."""
