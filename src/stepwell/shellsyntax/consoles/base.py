"""What the languages of all consoles have in common."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from stepwell.shellsyntax.guessing import Risk, code_risk, names_destruction
from stepwell.shellsyntax.quoting import Unquotable

HOLE = "\0"  # a value's place in the text that is read
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
PLAIN_WORD = re.compile(r"[\w/.[][\w/.:@,+\[\]-]*", re.ASCII)  # with the brackets of [secret:NAME]
LEAVES = re.compile(r"(?i)(?:(?:exit|quit)(?:\(\))?|\\q(?:uit)?|\.(?:exit|quit|q))\s*;?")

Role = Literal[
    "", "begin", "commit", "rollback", "leave",
    "setting",  # it sets an option, and is sent again to a console that is opened anew
    "context",  # a setting that chooses the database
    "follow-up",  # it is about the statement just before
    "state",  # it leaves something in the session that cannot be made again: a lock, a temporary table
    "endless",
]  # fmt: skip


class Statement(NamedTuple):
    start: int
    end: int
    role: Role = ""


class Unfinished(Exception):
    """The text ends within a statement, so the console would wait for more."""


class Syntax:
    """A language of which nothing is known but that each line is a statement."""

    def split(self, text: str) -> list[Statement]:
        """Raises Unfinished."""
        lines = re.finditer(r"\S(?:[^\n]*\S)?", text)
        return [Statement(*line.span(), "leave" if LEAVES.fullmatch(line[0]) else self.role(line[0])) for line in lines]

    def role(self, statement: str) -> Role:
        return ""

    def rate(self, text: str) -> Risk:
        if LEAVES.fullmatch(text.strip()):
            return "read"
        return "destroy" if names_destruction(text) else code_risk(text)

    def fill(self, sources: Sequence[str], values: Sequence[str]) -> str:
        """Source and values alternate, source first. Each value becomes one literal, or Unquotable is raised."""
        if any(HOLE in source for source in sources):
            raise Unquotable("a statement cannot hold a NUL character")
        try:
            return self._fill(HOLE.join(sources) + HOLE * (len(values) == len(sources)), iter(values))
        except Unfinished as error:
            raise Unquotable(f"no value can be put into this statement: {error}") from None

    def _fill(self, text: str, values: Iterator[str]) -> str:
        return re.sub(HOLE, lambda _: plain_word(next(values), "for this console"), text)

    def result(self, output: str) -> str:
        """What is saved of a statement's output."""
        return output


def plain_word(value: str, where: str) -> str:
    if not PLAIN_WORD.fullmatch(value):
        raise Unquotable(f"a value {where} must be one plain word, or it could be taken for code")
    return value


def in_comment(value: str) -> str:
    return re.sub(r"[^\w .,:@-]", "?", value)
