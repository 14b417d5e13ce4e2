"""The person's terminal: lines typed to us, and the loan of it to a command."""

import asyncio
import os
import sys
import termios
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from stepwell.frontends.terminal.screen import Screen

if TYPE_CHECKING:
    from stepwell.frontends.terminal.editing import LineEditor

STDIN = 0


def present() -> bool:
    """A background job of the person's shell has a terminal, but may not read it."""
    try:
        return sys.stdin.isatty() and sys.stderr.isatty() and os.tcgetpgrp(STDIN) == os.getpgrp()
    except OSError:  # a terminal that is not our controlling one
        return True
    except (AttributeError, ValueError):
        return False


class Keyboard:
    attended = True

    def __init__(self, screen: Screen) -> None:
        self.recalled = False
        self._screen = screen
        self._loans = 0
        self._editor: LineEditor | None = None
        self._waiting: tuple[str, asyncio.Future[bytes]] | None = None

    @contextmanager
    def lend(self) -> Iterator[int]:
        """A background task's question, if one is up, waits and is put again afterwards."""
        if self._waiting is not None and not self._loans:
            asyncio.get_running_loop().remove_reader(STDIN)
        self._loans += 1
        try:
            yield STDIN
        finally:
            self._loans -= 1
            self._listen()

    @asynccontextmanager
    async def recall(self) -> AsyncIterator[None]:
        """Take it back from a command that is under way, and lend it to none meanwhile."""
        self.recalled = True
        try:
            while self._loans:
                await asyncio.sleep(0.01)
            yield
        finally:
            self.recalled = False

    def discard_typed(self) -> None:
        termios.tcflush(STDIN, termios.TCIFLUSH)
        if self._editor is not None:
            self._editor.discard_typed()

    def prepare(self) -> None:
        """Load the line editor before a question shows: what is typed while it loads would be echoed twice."""
        import_module("stepwell.frontends.terminal.editing")

    async def edited_line(self, message: Callable[[str], str], words: Sequence[str]) -> str:
        """With history and completion. Raises EOFError at Ctrl-D, and KeyboardInterrupt at Ctrl-C."""
        from stepwell.frontends.terminal.editing import LineEditor

        self._screen.say(end="")
        self._editor = self._editor or LineEditor(self._screen.colour)
        return await self._editor.read(message, words)

    async def line(self, prompt: str, *, secret: bool = False) -> str:
        """Raises EOFError at Ctrl-D."""
        loop = asyncio.get_running_loop()
        typed: asyncio.Future[bytes] = loop.create_future()
        self._waiting = prompt, typed
        try:
            with _echo(not secret):
                self._listen()
                raw = await typed
        finally:
            self._waiting = None
            if not self._loans:
                loop.remove_reader(STDIN)
        if secret or not raw.endswith(b"\n"):
            self._screen.say()
        if not raw:
            raise EOFError
        return raw.decode(errors="surrogateescape").rstrip("\r\n")

    async def edit(self, text: str) -> str | None:
        """The text as the person leaves it, or None if they change their mind."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        output = create_output(sys.stderr)
        output.enable_cpr = False  # type: ignore[attr-defined]
        session: PromptSession[str] = PromptSession(output=output, enable_open_in_editor=True)
        try:
            return await session.prompt_async("  $ ", default=text, handle_sigint=False)
        except (KeyboardInterrupt, EOFError):
            return None

    def _listen(self) -> None:
        if self._waiting is not None and not self._loans:
            prompt, typed = self._waiting
            self._screen.say(prompt, end="")
            asyncio.get_running_loop().add_reader(STDIN, _read_into, typed)


def _read_into(typed: "asyncio.Future[bytes]") -> None:
    if not typed.done():
        try:
            typed.set_result(os.read(STDIN, 2**16))
        except OSError:  # the terminal has hung up
            typed.set_result(b"")


@contextmanager
def _echo(on: bool) -> Iterator[None]:
    if on:
        yield
        return
    before = termios.tcgetattr(STDIN)
    termios.tcsetattr(STDIN, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]])
    try:
        yield
    finally:
        termios.tcsetattr(STDIN, termios.TCSANOW, before)
