"""Reading the next line: from a terminal, with editing, or from a pipe."""

import asyncio
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import Completer
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import create_output

from stepwell.frontends.shell.highlighting import LineLexer
from stepwell.frontends.terminal.keyboard import STDIN
from stepwell.service.lines import Registry

CONTINUATION = re.compile(r"[^\S\n]*\.\.\.[^\S\n]*(?:\n[^\S\n]*|\Z)")


def continues(text: str) -> bool:
    return text.rpartition("\n")[2].rstrip().endswith("...")


def joined(text: str) -> str:
    return CONTINUATION.sub(" ", text)


class MaskedHistory(FileHistory):
    def __init__(self, path: Path, hide: Callable[[str], str]) -> None:
        super().__init__(path)
        self._hide = hide

    def store_string(self, string: str) -> None:
        super().store_string(self._hide(string).encode(errors="replace").decode())


class Editor:
    def __init__(self, history: MaskedHistory, completer: Completer, registry: Registry) -> None:
        output = create_output(sys.stderr)
        output.enable_cpr = False  # type: ignore[attr-defined]
        self.session: PromptSession[str] = PromptSession(
            output=output,
            history=history,
            completer=completer,
            complete_while_typing=False,
            reserve_space_for_menu=6,
            lexer=LineLexer(registry),
            multiline=Condition(lambda: continues(self.session.default_buffer.text)),
            prompt_continuation=lambda width, number, wrapped: "" if wrapped else "... ".rjust(width),
        )

    async def read(self, prompt: str) -> str:
        """Raises EOFError at Ctrl-D."""
        try:
            return joined(await self.session.prompt_async([("bold", prompt)], handle_sigint=False))
        except KeyboardInterrupt:
            return ""
        except OSError:  # the terminal has hung up, and cannot be tidied
            raise EOFError from None

    def discard_typed(self) -> None:
        """Keys that came in one read with the last line's are kept for the next."""
        clear_typeahead(self.session.input)


class Pipe:
    def __init__(self) -> None:
        self._unread = b""

    async def read(self, prompt: str) -> str:
        """Raises EOFError at the end."""
        lines = [await self._line()]
        while lines[-1] and continues(lines[-1].rstrip()):
            lines.append(await self._line())
        if not lines[0]:
            raise EOFError
        return joined("".join(lines))

    async def _line(self) -> str:
        while b"\n" not in self._unread and (chunk := await _read_some()):
            self._unread += chunk
        line, newline, self._unread = self._unread.partition(b"\n")
        return (line + newline).decode("utf-8-sig", "surrogateescape")


async def _read_some() -> bytes:
    """Without blocking the run's other tasks."""
    if sys.stdin is None:  # it was closed, and its descriptor is now something else's
        return b""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(STDIN, ready.set)
    except PermissionError:  # a plain file, which is always ready
        return os.read(STDIN, 2**16)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(STDIN)
    return os.read(STDIN, 2**16)
