"""Commands get a terminal of their own, so that their output can be masked and stored. Keys are passed on to it."""

import asyncio
import fcntl
import os
import termios
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

from stepwell.host.context import Terminal
from stepwell.shellsyntax import literals

# How often size and modes are compared. Keys are left alone for the first tick, which most commands do not outlast.
TICK_SECONDS = 0.05
INPUT, OUTPUT, LOCAL, KEYS = 0, 1, 3, 6  # places in what tcgetattr returns
LINE_EDITING = termios.ICANON | termios.ECHO | termios.IEXTEN
NEWLINES = termios.OPOST | termios.ONLCR


class Pty:
    """A pseudo-terminal, on which a shell runs its commands."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.master, size)
        self._fresh = termios.tcgetattr(self.slave)
        self._held = b""
        self.on_output: Callable[[bytes], None] = lambda data: None
        self.before_output: Callable[[], None] | None = None

    def pass_output(self, data: bytes) -> None:
        """Without the carriage returns that the terminal added."""
        if self.before_output:
            self.before_output()
        data, self._held = self._held + data, b""
        if self.modes()[OUTPUT] & NEWLINES == NEWLINES:
            if data.endswith(b"\r"):
                data, self._held = data[:-1], b"\r"
            data = data.replace(b"\r\n", b"\n")
        if data:
            self.on_output(data)

    def modes(self) -> list[Any]:
        try:
            return termios.tcgetattr(self.slave)
        except (termios.error, ValueError):  # it is closed, or macOS revoked it when the shell ended
            return self._fresh

    def reset(self) -> None:
        with suppress(termios.error):
            termios.tcsetattr(self.slave, termios.TCSANOW, self._fresh)

    def type(self, keys: bytes) -> None:
        with suppress(OSError):
            os.write(self.master, keys)

    def take_unread(self) -> bytes:
        modes = self.modes()
        eager = _changed(modes, LOCAL, off=termios.ICANON)
        eager[KEYS][termios.VMIN] = eager[KEYS][termios.VTIME] = 0
        with suppress(OSError, termios.error), _modes(self.slave, eager, modes):
            return os.read(self.slave, 4096)
        return b""

    def close(self) -> None:
        self._fresh = self.modes()  # for what is still to be read from a copy of the master
        os.close(self.master)
        os.close(self.slave)
        self.master = self.slave = -1


class Keyboard:
    """The person's terminal, which a run's shells take turns at."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._turn = asyncio.Lock()
        #: Its rows and columns when it was last lent, for a command that must start while another has it.
        self.size = (24, 80)

    @asynccontextmanager
    async def attending(self, pty: Pty, show: Callable[[bytes], None], at_once: bool) -> AsyncIterator[None]:
        """Joins it to `pty` meanwhile: at once, or else only when a question appears there, which is then shown."""
        usual = pty.on_output
        serving: list[asyncio.Task[None]] = []
        question = bytearray()

        def show_question() -> None:
            pty.on_output = show
            show(bytes(question))

        def hold_question(data: bytes) -> None:
            question.extend(data)
            if not serving:
                serving.append(asyncio.ensure_future(self._serve(pty, show_question)))

        try:
            if at_once:
                joined = asyncio.get_running_loop().create_future()
                serving.append(
                    asyncio.ensure_future(self._serve(pty, partial(_settle, joined), waits=partial(_settle, joined)))
                )
                # A command must not start before its terminal has a size, unless that means waiting for another.
                await asyncio.wait([joined, serving[0]], return_when=asyncio.FIRST_COMPLETED)
            else:
                pty.on_output = hold_question
            yield
        finally:
            pty.on_output = usual
            if serving:
                serving[0].cancel()
                await asyncio.wait(serving)

    async def _serve(self, pty: Pty, ready: Callable[[], None], waits: Callable[[], None] = lambda: None) -> None:
        while True:
            if self._turn.locked() or self._terminal.recalled:
                waits()
            async with self._borrowed() as descriptor:
                with _Relay(descriptor, pty).joined() as relay:
                    self.size = termios.tcgetwinsize(pty.master)
                    ready()
                    await asyncio.sleep(TICK_SECONDS)
                    relay.read_keys()
                    while not self._terminal.recalled:
                        relay.follow()
                        await asyncio.sleep(TICK_SECONDS)

    @asynccontextmanager
    async def _borrowed(self) -> AsyncIterator[int]:
        async with self._turn:
            while self._terminal.recalled:
                await asyncio.sleep(TICK_SECONDS)
            with self._terminal.lend() as descriptor:
                yield descriptor

    async def ask_password(self, show: Callable[[bytes], None], question: str) -> str:
        loop, typed = asyncio.get_running_loop(), asyncio.Event()
        async with self._borrowed() as descriptor:
            original = termios.tcgetattr(descriptor)
            hidden = _changed(original, LOCAL, off=termios.ECHO)
            hidden[LOCAL] |= termios.ICANON
            hidden[INPUT] |= termios.ICRNL
            with _modes(descriptor, hidden, original):
                termios.tcflush(descriptor, termios.TCIFLUSH)  # keys typed before the question are no password
                show(question.encode(errors="replace"))
                loop.add_reader(descriptor, typed.set)
                try:
                    await typed.wait()
                finally:
                    loop.remove_reader(descriptor)
                show(b"\n")
                return literals.to_text(os.read(descriptor, 4096)).removesuffix("\n")


class _Relay:
    """Passes keys, size and modes between the person's terminal and a command's."""

    def __init__(self, descriptor: int, pty: Pty) -> None:
        self._descriptor = descriptor
        self._pty = pty
        self._loop = asyncio.get_running_loop()
        self._original = self._current = pty.modes()
        with suppress(termios.error):  # the person's terminal may have hung up
            self._original = self._current = termios.tcgetattr(descriptor)
        self._typed = False

    @contextmanager
    def joined(self) -> Iterator["_Relay"]:
        self._pty.before_output = self.follow
        self.follow()
        try:
            yield self
        finally:
            self._pty.before_output = None
            self._loop.remove_reader(self._descriptor)
            with suppress(OSError, termios.error):
                termios.tcsetattr(self._descriptor, termios.TCSANOW, self._original)
                if self._typed:
                    self._give_back(self._pty.take_unread())

    def read_keys(self) -> None:
        self._loop.add_reader(self._descriptor, self._pass_keys)

    def _pass_keys(self) -> None:
        keys = b""
        with suppress(OSError):
            keys = os.read(self._descriptor, 1024)
        if not keys:
            self._loop.remove_reader(self._descriptor)
        self._typed = True
        self._pty.type(keys)

    def _give_back(self, keys: bytes) -> None:
        """Keys that no command read were meant for us. Where the system refuses, they are dropped."""
        quiet = _changed(self._original, LOCAL, off=termios.ECHO)
        with _modes(self._descriptor, quiet, self._original):
            for key in keys:
                fcntl.ioctl(self._descriptor, termios.TIOCSTI, bytes([key]))

    def follow(self) -> None:
        """The command's terminal takes the size of the person's, and the person's takes after its modes."""
        with suppress(OSError, termios.error):
            if all(size := termios.tcgetwinsize(self._descriptor)):
                termios.tcsetwinsize(self._pty.master, size)
            wanted = self._modes_for(self._pty.modes())
            if wanted != self._current:
                termios.tcsetattr(self._descriptor, termios.TCSANOW, wanted)
                self._current = wanted

    def _modes_for(self, inner: list[Any]) -> list[Any]:
        """Every key goes through as typed, but Ctrl-C interrupts stepwell unless the program wants it as a key."""
        modes = _changed(self._original, LOCAL, off=LINE_EDITING | (~inner[LOCAL] & termios.ISIG))
        modes[INPUT] &= ~(~inner[INPUT] & (termios.ICRNL | termios.IXON))
        modes[OUTPUT] &= ~(~inner[OUTPUT] & NEWLINES)
        keys = modes[KEYS]
        keys[termios.VMIN], keys[termios.VTIME] = 1, 0
        keys[termios.VSUSP] = keys[termios.VQUIT] = os.fpathconf(self._descriptor, "PC_VDISABLE")
        return modes


def _settle(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


def _changed(modes: list[Any], place: int, off: int) -> list[Any]:
    changed: list[Any] = [*modes[:KEYS], list(modes[KEYS])]
    changed[place] &= ~off
    return changed


@contextmanager
def _modes(descriptor: int, meanwhile: list[Any], afterwards: list[Any]) -> Iterator[None]:
    termios.tcsetattr(descriptor, termios.TCSANOW, meanwhile)
    try:
        yield
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, afterwards)
