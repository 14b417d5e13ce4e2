"""The pseudo-terminal on which a shell runs its commands."""

import asyncio
import os
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from stepwell.host.context import Sink, discard

INPUT, OUTPUT, LOCAL, KEYS = 0, 1, 3, 6  # places in what tcgetattr returns
NEWLINES = termios.OPOST | termios.ONLCR
CTRL_C, CTRL_D = b"\x03", b"\x04"
SIGNAL_ROWS = 2  # a window this low asks a target for a signal; BusyBox would not report one row
# A pager would stop a step at its first screenful, and keep the rest out of the record.
NO_PAGERS = dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER", "PSQL_PAGER", "SYSTEMD_PAGER", "AWS_PAGER"), "cat")

Modes = list[Any]


class Size(NamedTuple):
    rows: int = 24
    columns: int = 80


class Pty:
    """A pseudo-terminal, of which we hold both ends."""

    def __init__(self, size: Size) -> None:
        self.master, self.slave = os.openpty()
        os.set_blocking(self.master, False)
        self.on_output: Sink = discard
        self.before_output: Sink = discard
        #: It leads to another terminal, on a target. Its own modes then say nothing about the command.
        self.is_far = False
        #: A program is drawing on it, so its output passes unchanged.
        self.verbatim = False
        self._loop = asyncio.get_running_loop()
        self._fresh = termios.tcgetattr(self.slave)
        self._held = b""
        self._untyped = bytearray()
        self._disguise: Size | None = None
        self.resize(size)

    def resize(self, size: Size) -> None:
        self.size = size._replace(rows=max(size.rows, SIGNAL_ROWS + 1))
        with suppress(termios.error, ValueError):
            termios.tcsetwinsize(self.master, self._disguise or self.size)

    @property
    def is_disguised(self) -> bool:
        return self._disguise is not None

    @contextmanager
    def disguised_as(self, size: Size) -> Iterator[None]:
        """It has this size meanwhile, whatever the person's window does."""
        self._disguise = size
        self.resize(self.size)
        try:
            yield
        finally:
            self._disguise = None
            self.resize(self.size)

    def pass_output(self, data: bytes) -> None:
        """Without the carriage returns that the terminal added."""
        self.before_output(data)
        data, self._held = self._held + data, b""
        if not self.verbatim and (self.is_far or self.modes()[OUTPUT] & NEWLINES == NEWLINES):
            if data.endswith(b"\r"):
                data, self._held = data[:-1], b"\r"
            data = data.replace(b"\r\n", b"\n")
        if data:
            self.on_output(data)

    def modes(self) -> Modes:
        try:
            return termios.tcgetattr(self.slave)
        except (termios.error, ValueError):  # it is closed, or macOS revoked it when the shell ended
            return self._fresh

    def reset(self) -> None:
        with suppress(termios.error, ValueError):
            termios.tcsetattr(self.slave, termios.TCSANOW, self._fresh)

    def type(self, keys: bytes) -> None:
        """Never blocks, and drops nothing while the terminal lasts."""
        if self.master >= 0:
            was_waiting = bool(self._untyped)
            self._untyped += keys
            if not was_waiting and not self._type():
                self._loop.add_writer(self.master, self._type_more)

    def _type_more(self) -> None:
        if self._type():
            self._loop.remove_writer(self.master)

    def _type(self) -> bool:
        try:
            del self._untyped[: os.write(self.master, self._untyped)]
        except BlockingIOError:
            pass
        except OSError:
            self._untyped.clear()
        return not self._untyped

    def take_unread(self) -> bytes:
        self._untyped.clear()
        modes = self.modes()
        eager = without(modes, LOCAL, termios.ICANON)
        eager[KEYS][termios.VMIN] = eager[KEYS][termios.VTIME] = 0
        with suppress(OSError, termios.error), in_modes(self.slave, eager, modes):
            return os.read(self.slave, 4096)
        return b""

    def close(self) -> None:
        self._fresh = self.modes()  # for what is still to be read from a copy of the master
        self._loop.remove_writer(self.master)
        os.close(self.master)
        os.close(self.slave)
        self.master = self.slave = -1


def without(modes: Modes, place: int, flags: int) -> Modes:
    changed: Modes = [*modes[:KEYS], list(modes[KEYS])]
    changed[place] &= ~flags
    return changed


@contextmanager
def in_modes(descriptor: int, meanwhile: Modes, afterwards: Modes) -> Iterator[None]:
    termios.tcsetattr(descriptor, termios.TCSANOW, meanwhile)
    try:
        yield
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, afterwards)
