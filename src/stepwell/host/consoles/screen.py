"""What a console prints, told apart into the echo of what was typed, output, and its prompt."""

import codecs
import re
from collections.abc import Callable

from stepwell.host.shell.programs import Program

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()].|[=>78])")
UNFINISHED_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b]{0,200}|[()])?\Z")
ASKS_FOR_CURSOR, CURSOR = "\x1b[6n", b"\x1b[1;1R"  # some line editors wait for the answer
LONGEST_HELD = 2**16  # of a line that has not ended


def ignore(text: str) -> None:
    pass


class Screen:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.on_lines: Callable[[str], None] = ignore  # gets whole lines, but for a very long one
        self.prompt_pattern: re.Pattern[str] | None = None
        self.prompt: re.Match[str] | None = None  # since the last line was typed
        self.heard = 0  # chunks, by which a pause is told
        self._rest = self._escape = self._typed = ""
        self._is_echo = False
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
        program.on_output = self._hear

    @property
    def last_line(self) -> str:
        """The one that has not ended, as it stands after any redrawing."""
        return "" if self._is_echo else self._rest.rstrip("\r").rpartition("\r")[2]

    def type(self, line: str, drop_echo: bool = True) -> None:
        """The echo is all up to the first line feed."""
        self.prompt, self._rest, self._is_echo = None, "", drop_echo
        self._typed = f"{line}\n"
        self.program.write(line.encode(errors="surrogateescape") + b"\r")

    def flush(self) -> None:
        rest, self._rest = self.last_line, ""
        if rest:
            self.on_lines(rest)

    async def wait(self, pause: float | None = None) -> bool:
        """For the prompt, or the console's end. False if it has printed nothing for `pause` seconds."""
        while not (self.prompt or self.program.ended):
            if not await self.more(pause):
                return False
        return True

    async def more(self, seconds: float | None) -> bool:
        heard = self.heard
        await self.program.until(lambda: self.heard != heard, seconds)
        return self.heard != heard or self.program.ended

    def _hear(self, data: bytes) -> None:
        self.heard += 1
        text, self._escape = self._escape + self._decode(data), ""
        if "\x1b" in text:
            self.program.write(CURSOR * text.count(ASKS_FOR_CURSOR))
            if cut := UNFINISHED_ESCAPE.search(text):
                text, self._escape = text[: cut.start()], cut[0]
            text = ESCAPE.sub("", text)
        if self._is_echo:
            _, ended, text = text.partition("\n")
            self._is_echo = not ended
        lines, ended, self._rest = (self._rest + text).rpartition("\n")
        if ended:
            self._take(re.sub(r"\r+\n\r?|\A\r", lambda end: end[0][-2:].strip("\r"), lines + ended))
        if self.prompt_pattern and not self.prompt and (found := self.prompt_pattern.search(self.last_line)):
            self.prompt, self._rest = found, ""
            if before := found.string[: found.start()]:
                self.on_lines(f"{before}\n")
        elif len(self._rest) > LONGEST_HELD:
            self.on_lines(self._rest[:-200])
            self._rest = self._rest[-200:]

    def _take(self, lines: str) -> None:
        # A line that came before the line editor had set the terminal up is echoed by both.
        lines, self._typed, pattern = lines.removeprefix(self._typed), "", self.prompt_pattern
        # A thread of the console's may print right behind the prompt.
        if pattern and not self.prompt and r"\Z" not in pattern.pattern and (found := pattern.search(lines)):
            self.prompt, lines = found, lines[: found.start()] + lines[found.end() :]
        self.on_lines(lines)
