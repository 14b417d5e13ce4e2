"""A program that lives on a terminal across many steps, such as a database's console."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from stepwell.host.context import EffectContext, Sink, discard
from stepwell.host.shell.session import Session
from stepwell.host.shell.stopping import stop
from stepwell.host.shell.terminal.attachment import Attachment
from stepwell.host.shell.terminal.keyboard import Keyboard
from stepwell.host.shell.terminal.pty import CTRL_C, Size


class Program:
    """One long command of a shell that nothing else uses meanwhile. One coroutine at a time may wait on it."""

    def __init__(
        self, session: Session, keyboard: Callable[[], Keyboard | None], release: Callable[[], Awaitable[None]]
    ) -> None:
        assert session.link.pty
        #: Gets the terminal's exact bytes. Nothing else shows or stores them, except during `hand_over`.
        self.on_output: Sink = discard
        self._session = session
        self._link = session.link
        self._pty = session.link.pty
        self._keyboard = keyboard
        self._release = release
        self._show: Sink = discard
        self._closed = False
        self._last_status: int | None = None

    def start(self, command: str) -> None:
        self._link.on_output, self._pty.verbatim = self._hear, True
        self._session.begin_on_terminal(command)

    def _hear(self, data: bytes) -> None:
        self._show(data)
        self.on_output(data)
        self._link.poke()

    @property
    def ended(self) -> bool:
        return self._closed or not self._session.busy

    @property
    def status(self) -> int | None:
        """None while it runs, and if its link has dropped."""
        if self._closed:
            return self._last_status
        return self._session.outcome.status if self.ended and self._session.outcome else None

    @property
    def attended(self) -> bool:
        """Whether there is a person to hand it over to."""
        return self._keyboard() is not None

    def write(self, keys: bytes) -> None:
        """What it does not read reaches no shell."""
        if not self.ended:
            self._session.type(keys)

    def interrupt(self) -> None:
        self.write(CTRL_C)

    def resize(self, rows: int, columns: int) -> None:
        self._pty.resize(Size(rows, columns))

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """Waits until the condition holds, the program ends or the time is up. Returns whether it holds."""
        if not self._closed:
            await self._link.until(lambda: self.ended or condition(), seconds)
        return condition()

    async def hand_over(self, context: EffectContext, until: Callable[[], bool], question: bytes = b"") -> bool:
        """The person types and watches until the condition holds or it ends. False if they pressed the return key.

        What it has asked is shown only once their terminal has stopped echoing, as the answer may be a password.
        """
        attachment, unseen = self._link.attachment(context, "interactive"), bytearray(question)
        self._show = unseen.extend
        async with self._attended(attachment):
            self._show = self._link.guarded(attachment.write)
            self._show(bytes(unseen))
            await self.until(lambda: bool(attachment.ended_by) or until())
        return not attachment.ended_by

    async def follow(self, context: EffectContext, until: Callable[[], bool]) -> bool:
        """As `until`, but False as soon as the person presses Ctrl-C. Showing its output is the caller's business."""
        async with self._attended(attachment := self._link.attachment(context, "endless")):
            await self.until(lambda: bool(attachment.ended_by) or until())
        return not attachment.ended_by

    @asynccontextmanager
    async def _attended(self, attachment: Attachment) -> AsyncIterator[None]:
        keyboard, size = self._keyboard(), self._pty.size
        assert keyboard
        try:
            async with keyboard.attending(attachment):
                yield
        finally:
            self._show, self._pty.verbatim = discard, True
            self._pty.resize(size)

    async def close(self) -> None:
        """Stops it if it still runs, and gives up its shell."""
        if self._closed:
            return
        self._last_status, self._closed = self.status, True
        self._link.on_output, self._pty.verbatim = discard, False
        try:
            if self._session.busy:
                await stop(self._session)
            self._session.reset_terminal()
        finally:
            await self._release()
