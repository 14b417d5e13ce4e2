"""A block's commands, told from the prompts before them and the output after them."""

import re
from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple

from stepwell.runbook import placeholders
from stepwell.runbook.analyser import Analyser
from stepwell.runbook.reader.code.command_detection import LineKind, classify, has_shell_features
from stepwell.runbook.reader.code.prompts import Prompt, prompt
from stepwell.shellsyntax.syntax import Parser
from stepwell.shellsyntax.words import ShellError


class Piece(NamedTuple):
    """A logical line."""

    row: int  # counted from 0 in the block
    text: str
    kind: LineKind
    prompt: Prompt | None = None


def _masked(text: str) -> str:
    return placeholders.masked(text, placeholders.bracketed(text))


def _ends_in_quotes(typed: str) -> bool:
    try:
        Parser(_masked(typed)).next_line()
    except ShellError as error:
        return error.unfinished and typed[error.position : error.position + 2].lstrip("$")[:1] in ("'", '"')
    return False


class Transcript:
    def __init__(self, text: str, functions: Collection[str] = (), root_prompts: bool = False) -> None:
        self.rows = text.split("\n")
        self.root_prompts = root_prompts  # take `# ls` for a prompt, not a comment
        self.functions = functions  # that earlier blocks define
        self._defined: set[str] = set()
        self.pieces: list[Piece] = []
        self.comments: list[int] = []
        self.left_out: list[int] = []
        self.prompted = False
        self.foreign = False  # it has another program's prompt
        self.doubt = ""
        self.error: ShellError | None = None
        self.error_row = 0
        self._masked = _masked(text)
        self._starts = [0, *accumulate(len(row) + 1 for row in self.rows)]
        row = 0
        while row < len(self.rows):
            row += self._read(row)

    def _read(self, row: int) -> int:
        """Returns how many rows were used."""
        line = self.rows[row].strip()
        found = self._prompt(self.rows[row]) if line else None
        if found:
            self.foreign |= found.foreign
            self.prompted = True
            typed = self.rows[row][found.length :]
            if not found.foreign and typed.strip() and not typed.startswith("#"):
                return self._prompted(row, typed, found)
        elif line.startswith("#") and not self.prompted:
            self.comments.append(row)
        elif line and not self.prompted and (kind := self._classify(row)) != "other":
            if kind == "command" or not self.left_out or re.search(r"\s--?[A-Za-z]", line):
                return self._bare(row, kind)
            self.left_out.append(row)
        elif line:
            self.left_out.append(row)
        return 1

    def _classify(self, row: int) -> LineKind:
        line = self.rows[row].strip()
        if (first := line.split()[0]) in self.functions or first in self._defined:
            return "command"
        if row and self.pieces and re.search(r"\\[ \t]+$", self.rows[row - 1]):
            return "maybe"  # it was meant to continue that line
        return classify(" ".join(self.rows[row : row + 3])) if line in ("{", "(") else classify(line)

    def _prompt(self, line: str) -> Prompt | None:
        if (
            (self.root_prompts or self._just_entered)
            and (mark := re.match(r"\s*# +", line))
            and classify(line[mark.end() :]) == "command"
        ):
            return Prompt(mark.end(), doubtful=not self._just_entered or self._is_unsure, root=True)
        found = prompt(line)
        # Once the prompt is known, output such as `total# 3` or `> Host: x` is not mistaken for another.
        return None if found and found.doubtful and self.pieces and not self._is_like(found) else found

    @property
    def _just_entered(self) -> bool:
        """After `$ sudo -i`, a # is root's prompt."""
        if not self.pieces or not (last := self.pieces[-1]).prompt:
            return False
        opens = r"\b(?:ssh|su|debug|rsh|chroot|exec|sudo -[is]|run -it)\b"
        return last.prompt.doubtful or last.prompt.root or bool(re.search(opens, last.text))

    @property
    def _is_unsure(self) -> bool:
        """Otherwise the last command gave root's shell, and then a # before a command is no comment."""
        last = self.pieces[-1]
        if last.prompt and (last.prompt.doubtful or last.prompt.root):
            return last.prompt.doubtful
        return not Analyser().whole(last.text).command.opens_shell

    def _is_like(self, found: Prompt) -> bool:
        last = self.pieces[-1].prompt
        return last is not None and (last.machine == found.machine != "" or last.doubtful or last.root)

    def _bare(self, row: int, kind: LineKind) -> int:
        try:
            line = Parser(self._masked, self._starts[row]).next_line()
        except ShellError as error:
            if (kind == "command" or has_shell_features(self.rows[row])) and not self.left_out:
                return self._invalid(Piece(row, "\n".join(self.rows[row:]), kind), error, self._masked, 0)
            self.left_out += range(row, len(self.rows) if error.unfinished else row + 1)
            return len(self.rows) if error.unfinished else 1
        self._defined.update(line.functions if line else ())
        count = self._masked.count("\n", self._starts[row], line.end if line else 0) + 1
        self.pieces.append(Piece(row, "\n".join(self.rows[row : row + count]), kind))
        return count

    def _prompted(self, row: int, typed: str, found: Prompt) -> int:
        count = 1
        while True:  # doubling keeps a long here-document linear
            rows = [typed, *self._continuation(row, count, found)]
            masked = _masked("\n".join(rows))
            more = row + count < len(self.rows)
            try:
                line = Parser(masked).next_line()
                end = line.end if line else 0
                if not (more and end == len(masked) and masked.endswith("\\")):
                    break
            except ShellError as error:
                if not error.unfinished:
                    used = masked.count("\n", 0, error.position) + 1
                    return self._invalid(Piece(row, "\n".join(rows[:used]), classify(typed), found), error, masked, row)
                if not more:
                    return self._invalid(Piece(row, "\n".join(rows), classify(typed), found), error, masked, row)
            count *= 2
        used = masked.count("\n", 0, end) + 1
        self.pieces.append(Piece(row, "\n".join(rows[:used]), classify(typed), found))
        if used == 2 and re.match(r"\s*> [^\s|&-]\S*$", self.rows[row + 1]) and typed.endswith("\\"):
            self.doubt = "a > may be a prompt or a redirection"
        elif found.doubtful:
            self.doubt = "what starts the line may not be a prompt"
        return used

    def _continuation(self, row: int, count: int, found: Prompt) -> list[str]:
        """The rows after a prompt, without the prompts that a terminal would have put before them too."""
        if not (rows := self.rows[row + 1 : row + count]):
            return rows
        marks = (
            [">"] if _ends_in_quotes(self.rows[row][found.length :]) else [">", self.rows[row][: found.length].strip()]
        )
        for mark in marks:
            pattern = rf"\s*{re.escape(mark)}(?: |$)"
            if re.match(pattern, rows[0]) and (mark == ">" or "<<" not in self.rows[row]):
                return [re.sub(f"^{pattern}", "", each) for each in rows]
        return rows

    def _invalid(self, piece: Piece, error: ShellError, parsed: str, first_row: int) -> int:
        if not self.error:
            self.error, self.error_row = error, first_row + parsed.count("\n", 0, error.position)
        self.pieces.append(piece._replace(text=piece.text.rstrip()))
        return piece.text.count("\n") + 1
