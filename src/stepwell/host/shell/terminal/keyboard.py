"""The person's terminal, and the passing of keys, size and modes between it and a command's."""

import asyncio
import fcntl
import os
import termios
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from stepwell.host.context import Sink, Terminal
from stepwell.host.shell.terminal.attachment import Attachment
from stepwell.host.shell.terminal.pty import INPUT, KEYS, LOCAL, NEWLINES, OUTPUT, Modes, Size, in_modes, without
from stepwell.shellsyntax import literals

# How often size and modes are compared. Keys are left alone for the first tick, which most commands do not outlast.
TICK_SECONDS = 0.05
LINE_EDITING = termios.ICANON | termios.ECHO | termios.IEXTEN


class Keyboard:
    """The person's terminal, which a run's shells take turns at. One that asks something goes first."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._turn = asyncio.Lock()
        self._queue: set[Attachment] = set()
        #: As it was when it was last lent, for a command that must start while another has it.
        self.size = Size()

    @asynccontextmanager
    async def attending(self, attachment: Attachment) -> AsyncIterator[None]:
        """Joins it to the command's terminal meanwhile, whenever it is that command's turn."""
        serving: list[asyncio.Task[None]] = []
        may_start = asyncio.Event()

        def serve() -> None:
            if not serving:
                serving.append(asyncio.ensure_future(self._serve(attachment, may_start)))
                serving[0].add_done_callback(lambda _: may_start.set())

        attachment.on_asking = serve
        attachment.open()
        cut_short = True
        try:
            if attachment.kind != "opener":
                serve()
                # A command must not start before its terminal has a size, unless that means waiting for another.
                await may_start.wait()
            yield
            cut_short = bool(attachment.ended_by)
        finally:
            try:
                attachment.close(cut_short)
            finally:
                if serving:
                    serving[0].cancel()
                    await asyncio.wait(serving)
                self._queue.discard(attachment)

    async def _serve(self, attachment: Attachment, may_start: asyncio.Event) -> None:
        while True:
            attachment.is_queued = True
            self._queue.add(attachment)
            if self._turn.locked() or self._terminal.recalled:
                may_start.set()
            async with self._borrowed() as descriptor:
                self._queue.remove(attachment)
                if self._must_yield(attachment):
                    continue
                with _Relay(descriptor, attachment).joined() as relay:
                    self.size = attachment.pty.size
                    may_start.set()
                    await asyncio.sleep(TICK_SECONDS)
                    relay.read_keys()
                    while not self._terminal.recalled and not self._must_yield(attachment):
                        relay.follow()
                        await asyncio.sleep(TICK_SECONDS)

    def _must_yield(self, attachment: Attachment) -> bool:
        return not attachment.asking and any(other.asking for other in self._queue)

    @asynccontextmanager
    async def _borrowed(self) -> AsyncIterator[int]:
        async with self._turn:
            while self._terminal.recalled:
                await asyncio.sleep(TICK_SECONDS)
            with self._terminal.lend() as descriptor:
                yield descriptor

    async def ask_password(self, show: Sink, question: str) -> str:
        loop, typed = asyncio.get_running_loop(), asyncio.Event()
        async with self._borrowed() as descriptor:
            original = termios.tcgetattr(descriptor)
            hidden = without(original, LOCAL, termios.ECHO)
            hidden[LOCAL] |= termios.ICANON
            hidden[INPUT] |= termios.ICRNL
            with in_modes(descriptor, hidden, original):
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

    def __init__(self, descriptor: int, attachment: Attachment) -> None:
        self._descriptor = descriptor
        self._attachment = attachment
        self._pty = attachment.pty
        self._loop = asyncio.get_running_loop()
        self._original = self._current = self._pty.modes()
        with suppress(termios.error):  # the person's terminal may have hung up
            self._original = self._current = termios.tcgetattr(descriptor)
        self._typed = False

    @contextmanager
    def joined(self) -> Iterator["_Relay"]:
        attachment = self._attachment
        attachment.follow, attachment.is_queued = self.follow, False
        self.follow()
        try:
            attachment.show_question()
            yield self
        finally:
            attachment.follow = None
            self._loop.remove_reader(self._descriptor)
            with suppress(OSError, termios.error):
                termios.tcsetattr(self._descriptor, termios.TCSANOW, self._original)
                if self._typed and not self._pty.is_far and attachment.kind == "plain":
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
        self._attachment.type(keys)

    def _give_back(self, keys: bytes) -> None:
        """Keys that no command read were meant for us. Where the system refuses, they are dropped."""
        with in_modes(self._descriptor, without(self._original, LOCAL, termios.ECHO), self._original):
            for key in keys:
                fcntl.ioctl(self._descriptor, termios.TIOCSTI, bytes([key]))

    def follow(self) -> None:
        """The command's terminal takes the size of the person's, and the person's takes after its modes."""
        with suppress(OSError, termios.error):
            if all(size := Size(*termios.tcgetwinsize(self._descriptor))) and size != self._pty.size:
                self._pty.resize(size)
            self._attachment.notice_modes(inner := self._pty.modes())
            wanted = self._modes_for(inner)
            if wanted != self._current:
                termios.tcsetattr(self._descriptor, termios.TCSANOW, wanted)
                self._current = wanted

    def _modes_for(self, inner: Modes) -> Modes:
        """Every key goes through as typed, but Ctrl-C interrupts stepwell unless the command takes it."""
        modes = without(self._original, LOCAL, LINE_EDITING | termios.ISIG * self._attachment.takes_ctrl_c)
        modes[INPUT] &= ~(~inner[INPUT] & (termios.ICRNL | termios.IXON))
        if self._pty.verbatim:
            modes[OUTPUT] &= ~NEWLINES
        elif not self._pty.is_far:
            modes[OUTPUT] &= ~(~inner[OUTPUT] & NEWLINES)
        keys = modes[KEYS]
        keys[termios.VMIN], keys[termios.VTIME] = 1, 0
        keys[termios.VSUSP] = keys[termios.VQUIT] = os.fpathconf(self._descriptor, "PC_VDISABLE")
        return modes
