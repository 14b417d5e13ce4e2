"""What an interactive program showed, as lines of text.

The bytes that drew it are not stored: they cannot be read, and a secret that is typed, wrapped or redrawn stands in
them in pieces, where no masking finds it.
"""

import asyncio
import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyte
from pyte.screens import wcwidth

from stepwell.host.context import Sink
from stepwell.host.shell.terminal.prompts import SEQUENCE
from stepwell.host.shell.terminal.pty import Size

IDLE_SECONDS = 1.0  # after which finished lines are stored, though they are still on the screen
BULK_CHARACTERS = 1000  # from here on, plain lines go around pyte, which would slow a large result to a crawl
ALTERNATE_SCREENS = frozenset({47, 1047, 1049})
LONGEST_SEQUENCE = 4096
# Colours, and what pyte would misread: strings for the terminal itself, and xterm's and kitty's keyboard modes.
INVISIBLE = re.compile(r"\x1b\[[0-?]*m|\x1b\[[<=>][0-?]*[@-~]|\x1b\[\?[0-9;]*[^0-9;hl]|\x1b[\]PX^_].*", re.S)
REPEAT = re.compile(r"\x1b\[(\d{1,4})b")  # ncurses shortens a run of one character so
UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b]*\x1b?|[ -/]*)\Z")
TOKEN = re.compile(f"({SEQUENCE.pattern})")
COLOUR = re.compile(r"\x1b\[[0-?]*m(?:\x1b\[K)?")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class Transcript:
    """Each line is written when it leaves the screen, when the program has been idle after it, or at the end."""

    def __init__(self, size: Size, write: Sink) -> None:
        self._screen = _Screen(size, self._add)
        self._stream = pyte.Stream(self._screen)
        self._stream.use_utf8 = False  # or it would ignore the character set in which boxes are drawn
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._write = write
        self._unfinished = self._last_character = ""
        self._lines: list[str] = []
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_full_screen(self) -> bool:
        return self._screen.is_alternate

    def feed(self, data: bytes, size: Size) -> None:
        self._screen.resize(*size)
        text, self._unfinished = self._unfinished + self._decoder.decode(data), ""
        if "\x1b" in text and (cut := UNFINISHED.search(text, max(len(text) - LONGEST_SEQUENCE, 0))):
            text, self._unfinished = text[: cut.start()], cut[0]
        first, last = text.find("\n") + 1, text.rfind("\n") + 1
        bulk = COLOUR.sub("", text[first:last]).replace("\r\n", "\n") if last - first > BULK_CHARACTERS else ""
        if bulk and not self.is_full_screen and not CONTROL.search(bulk):
            self._draw(text[:first])
            self._screen.pass_by(bulk)
            text = text[last:]
        self._draw(text)
        self._flush()
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._save_finished)

    def _draw(self, text: str) -> None:
        for token in TOKEN.split(text):
            if repeat := REPEAT.fullmatch(token):
                token = self._last_character * int(repeat[1])
            self._last_character = token[-1:] or self._last_character
            if token and not INVISIBLE.fullmatch(token):
                with suppress(
                    TypeError, ValueError, UnboundLocalError
                ):  # pyte's answers to parameters it does not know
                    self._stream.feed(token)

    def _save_finished(self) -> None:
        self._timer = None
        self._screen.save_finished()
        self._flush()

    def _add(self, text: str) -> None:
        self._lines.append(text)

    def _flush(self) -> None:
        if lines := self._lines:
            self._lines = []
            self._write("".join(lines).encode())

    def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._screen.save_all()
        self._flush()


class _Screen(pyte.Screen):
    """A screen that hands over its rows before they are lost. A line that the terminal wrapped is joined again."""

    def __init__(self, size: Size, write: Callable[[str], None]) -> None:
        self.is_alternate = False
        self._write = write
        self._saved = 0  # rows at the top that have been handed over
        self._wrapped: set[int] = set()  # rows that the next one continues
        self._is_drawing = self._redraws = False
        self._last_page = ""
        super().__init__(size.columns, size.rows)

    def _text(self, start: int, end: int) -> str:
        rows = []
        for y in range(start, end):
            line = self.buffer[y]
            text = "".join(line[x].data for x in range(max(line, default=-1) + 1))
            rows.append(text if y in self._wrapped else text.rstrip() + "\n")
        return "".join(rows)

    def save_finished(self) -> None:
        """The rows above the line that the cursor is in, unless the program is one that draws them anew."""
        end = self.cursor.y
        while end - 1 in self._wrapped:
            end -= 1
        if end > self._saved and not self.is_alternate and not self._redraws:
            self._write(self._text(self._saved, end))
            self._saved = end

    def save_all(self) -> None:
        page = self._text(self._saved, self.lines).rstrip("\n")
        if page and page != self._last_page:
            self._write(page + "\n")
        self._saved, self._last_page = self.lines, page or self._last_page

    def pass_by(self, lines: str) -> None:
        """As if these whole lines had been drawn from the cursor on."""
        self._write(self._text(self._saved, self.cursor.y) + lines)
        self._clear()
        self.cursor.y = self._saved = min(self.cursor.y + lines.count("\n"), self.lines - 1)

    def _clear(self) -> None:
        self.buffer.clear()
        self._wrapped.clear()
        self._saved = 0

    def draw(self, data: str) -> None:
        if self.cursor.y < self._saved:
            self._saved, self._redraws = self.cursor.y, True
        if not data.isascii():  # pyte drops all that follows a character without width
            data = "".join(
                character for character in data if wcwidth(character) > 0 or "\u0300" <= character < "\u0370"
            )
        self._is_drawing = True
        super().draw(data)
        self._is_drawing = False

    def index(self) -> None:
        if self._is_drawing:
            self._wrapped.add(self.cursor.y)
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0:
            if not self._saved:
                self._write(self._text(0, 1))
            self._saved = max(self._saved - 1, 0)
            self._wrapped = {y - 1 for y in self._wrapped if y}
        super().index()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how != 1 and self.cursor.x < self.columns:
            self._wrapped.discard(self.cursor.y)
        super().erase_in_line(how, private)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 2 or (how, self.cursor.x, self.cursor.y) == (0, 0, 0):
            self.save_all()
            self._clear()
        elif how != 3:  # that is the scrollback
            super().erase_in_display(how)

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        self._switch_screen(modes, True)
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        self._switch_screen(modes, False)
        super().reset_mode(*modes, **kwargs)

    def _switch_screen(self, modes: tuple[int, ...], is_alternate: bool) -> None:
        if ALTERNATE_SCREENS.intersection(modes) and is_alternate != self.is_alternate:
            self.is_alternate = is_alternate
            self.erase_in_display(2)
            self.set_margins()
            self.cursor_position()

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        lines, columns = lines or self.lines, columns or self.columns
        if lines < self.lines or columns < self.columns:  # pyte would cut off what no longer fits
            self.erase_in_display(2)
            self.cursor_position()
        super().resize(lines, columns)
