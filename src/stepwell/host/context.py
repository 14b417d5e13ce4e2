"""The base class of performers, and the settings and context that they work with."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from stepwell.engine.effects import Effect
from stepwell.host.accounts import Account

Sink = Callable[[bytes], None]
Throttle = Callable[[int], float]


def discard(data: bytes) -> None:
    pass


def unthrottled(size: int) -> float:
    return 0.0


class Terminal(Protocol):
    """The person's terminal, which a front end lends to one command at a time."""

    #: The front end wants it back, as a debugger does in a pause. The command goes on without it meanwhile.
    recalled: bool
    #: Somebody can use it. While nobody can, as when a program drives a server's run, commands start without it.
    attended: bool

    def lend(self) -> AbstractContextManager[int]:
        """Gives its descriptor. Meanwhile the front end neither reads keys nor changes the terminal's modes."""


class HostSettings(NamedTuple):
    """The directory, environment and limits that a run's commands start from."""

    directory: Path
    environment: Mapping[str, str]
    terminal: Terminal | None = None
    step_timeout: float | None = None
    model: str | None = None
    model_url: str | None = None
    #: Tells the person of something that is no effect's result, such as a process that outlives its shell.
    warn: Callable[[str], None] = lambda text: None
    #: Runs the commands, and reads and writes the files, if this process's own is not to.
    account: Account | None = None
    #: Given the size of a read of output, the seconds until the next. A command that prints faster then has to wait.
    throttle: Throttle = unthrottled

    @property
    def attended(self) -> bool:
        """Whether a command that starts now can have the terminal."""
        return self.terminal is not None and self.terminal.attended


class EffectContext(NamedTuple):
    """The task that asked for one effect, and the callbacks for its output and its process."""

    task: int
    #: Shows and stores output as it comes.
    write: Sink
    #: Names the session or process that does the work, so that after a crash we can tell if it is still running.
    started: Callable[[str], None]
    #: Stands around the very write that starts a command, with no await. Raises if that must not start after all.
    starting: Callable[[], AbstractContextManager[object]] = nullcontext
    #: An interactive program's output is shown, and not stored. `echo` is for keys that the person has just typed.
    draw: Sink = discard
    echo: Sink = discard
    #: Stores the text of what was drawn, and does not show it again.
    keep: Sink = discard


class Performer:
    """Performs one family of effects for one run."""

    def __init__(self, settings: HostSettings) -> None:
        self.settings = settings

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        """Returns the result or raises Failure. When cancelled, it stops what it started before it lets go."""
        raise NotImplementedError

    async def holds_something(self) -> bool:
        """Whether `close` would end what a resume cannot bring back, such as a connection or a job."""
        return False

    async def release(self, task: int) -> None:
        """The task has ended."""

    async def close(self) -> None:
        """The run has ended: stop whatever is left."""
