"""How boil runs the command: what it asks of a runner, and the ordinary one."""

import os
import re
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

KEPT_BYTES = 1 << 20  # of each end of the output
NOT_RUNNABLE, NOT_FOUND = 126, 127  # as a shell reports them
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class Attempt:
    """One run that boil asks for."""

    folder: Path  # usually inside a scratch copy of the repository
    environment: Mapping[str, str]  # to set on top of the runner's own
    timeout: float | None  # a tighter limit than the runner's own, once boil knows how long a pass takes
    cancelled: Callable[[], bool]


@dataclass(frozen=True)
class Run:
    """How a run ended. `status` is None if it was stopped; `output` has both streams."""

    status: int | None
    output: str

    @property
    def text(self) -> str:
        """The output without colours, and with plain line ends."""
        return _COLOUR.sub("", self.output).replace("\r\n", "\n")


class Runner(Protocol):
    def __call__(self, attempt: Attempt, /) -> Run: ...


@dataclass(frozen=True)
class CommandRunner:
    """Runs `argv` with no input, and leaves none of its process group behind."""

    argv: Sequence[str]
    environment: Mapping[str, str] | None = None  # None inherits ours
    timeout: float = 600

    def __call__(self, attempt: Attempt, /) -> Run:
        inherited = os.environ if self.environment is None else self.environment
        try:
            child = subprocess.Popen(
                self.argv,
                cwd=attempt.folder,
                env={**inherited, **attempt.environment, "PWD": str(attempt.folder)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            status = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_RUNNABLE
            hint = " (for shell syntax, use sh -c '...')" if re.search(r"[ =]", self.argv[0]) else ""
            return Run(status, f"{self.argv[0]}: {error.strerror}{hint}\n")
        deadline = time.monotonic() + min(self.timeout, attempt.timeout or self.timeout)
        with child:
            try:
                return _collect(child, lambda: attempt.cancelled() or time.monotonic() > deadline)
            finally:
                _end_group(child)


def _end_group(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def _collect(child: subprocess.Popen[bytes], must_stop: Callable[[], bool]) -> Run:
    """Read until the child exits: a server that it left behind may hold the pipe open for ever."""
    assert child.stdout is not None
    output = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        while not must_stop():
            exited = child.poll() is not None
            if exited:
                _end_group(child)
            if selector.select(0 if exited else 0.05) and (chunk := os.read(child.stdout.fileno(), 1 << 16)):
                output += chunk
                del output[KEPT_BYTES:-KEPT_BYTES]
            elif exited:
                return Run(child.returncode, output.decode(errors="replace"))
            else:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.01)
    return Run(None, output.decode(errors="replace"))
