"""The two streams: what steps print goes to stdout untouched, and our own words go to stderr."""

import os
import re
import sys
import textwrap
from contextlib import suppress
from typing import Any

import click

from stepwell.service.text import visible

# Ends whatever a step's output may have left on: concealed text, another character set, no line wrapping.
SANE = "\x1b[0m\x0f\x1b(B\x1b[?7h"
MARKUP = re.compile(r"[`*_\[|&~\\\n]|^\s*[-+>#!\d]")
PADDING = re.compile(r"[^\S\n]{80,}|\n(?:[^\S\n]*\n){4,}")


class Screen:
    def __init__(self, output: int = 1) -> None:
        self._output = output  # 2 when stdout is for events
        self.live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.colour = self.live and not os.environ.get("NO_COLOR")
        self.disturbed = False  # a step printed control sequences, and may be drawing the whole screen
        self._shared = output == 2 or sys.stdout.isatty() or _same_file(1, 2)
        self._mid_line = False
        self._status = False

    @property
    def width(self) -> int:
        with suppress(OSError):
            return min(os.get_terminal_size(2).columns or 80, 100)
        return 80

    @property
    def mid_line(self) -> bool:
        return self._mid_line

    def output(self, text: str) -> None:
        self._clear_status()
        self.disturbed |= self.live and ("\x1b" in text or "\x0e" in text)
        self._mid_line = self._shared and not text.endswith("\n")
        write(self._output, text)

    def say(self, text: str = "", end: str = "\n") -> None:
        """The text must be safe already: `style` and `command` make it so."""
        self._clear_status()
        text = (SANE if self.disturbed else "") + ("\n" if self._mid_line else "") + text + end
        self.disturbed = self._mid_line = False
        write(2, text.replace("\n", "\r\n") if self.live else text)  # a command may have the terminal in raw mode

    def status(self, text: str) -> None:
        """A line that the next write replaces."""
        if self.live and not self._mid_line and not self.disturbed:
            self._clear_status()
            write(2, self.style(text, dim=True))
            self._status = len(text) > 0

    def style(self, text: str, **style: Any) -> str:
        return click.style(visible(text), **style) if self.colour and style else visible(text)

    def command(self, text: str, indent: str = "  ") -> str:
        """Shell text with nothing hidden in it, not even by being pushed off the screen."""
        text = unpadded(visible(text))
        if self.colour and len(text) < 20_000:
            from pygments import highlight
            from pygments.formatters.terminal import TerminalFormatter
            from pygments.lexers.shell import BashLexer

            text = highlight(text, BashLexer(ensurenl=False, stripnl=False), TerminalFormatter(bg="dark")).rstrip("\n")
        return f"{indent}{self.style('$', dim=True)} " + text.replace("\n", f"\n{indent}  ")

    def quoted(self, text: str) -> str:
        """Code that is not shell, or a file's content."""
        bar = self.style("  │ " if self.live else "  | ", dim=True)
        return "\n".join(bar + line for line in unpadded(visible(text.rstrip("\n"))).split("\n"))

    def prose(self, markdown: str) -> None:
        if MARKUP.search(markdown):
            from stepwell.frontends.terminal.prose import render  # slow to import, and plain text can do without

            lines = render(markdown, self.width - 4, self.colour)
        else:
            lines = textwrap.wrap(visible(markdown), self.width - 4, break_long_words=False, break_on_hyphens=False)
        self.say("\n".join(f"  {line}".rstrip() for line in lines))

    def _clear_status(self) -> None:
        if self._status:
            self._status = False
            write(2, "\r\x1b[K")


def unpadded(text: str) -> str:
    return PADDING.sub(lambda found: f" [{len(found[0])} blanks] ", text)


def write(descriptor: int, text: str) -> None:
    try:
        raw = memoryview(text.encode(errors="surrogateescape"))
    except UnicodeEncodeError:
        raw = memoryview(text.encode(errors="backslashreplace"))
    with suppress(OSError):  # a reader that has gone away is no reason to stop halfway through a runbook
        while raw:
            try:
                raw = raw[os.write(descriptor, raw) :]
            except BlockingIOError:
                import select

                select.select([], [descriptor], [])


def _same_file(first: int, second: int) -> bool:
    with suppress(OSError):
        return os.path.sameopenfile(first, second)
    return False
