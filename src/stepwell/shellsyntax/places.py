"""The constructs that stand around each place where a value is to go."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from stepwell.shellsyntax.syntax import Parser, parse
from stepwell.shellsyntax.words import Line, Region, ShellError

HOLE = "\0"
NUMERIC_TESTS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
PARAMETER = re.compile(r"\$\{(?:[#!]?\w+|[-@*#?$!])?(\[[^\]]*\])?(?:(:?[-=+?]|[#%/^,])|(:))?", re.ASCII)
ELEMENT = re.compile(r"[\w\0]*(\[[^\]\s][^\]\n]*\])\+?=", re.ASCII)
# These say what a word is for, and nothing of how it is quoted.
ROLES = frozenset({"argument", "test", "tested name"})
# Of constructs with the same extent, what a word is for is outermost, then the word, and then its one part.
RANKS = {**dict.fromkeys((*ROLES, "arithmetic", "delimiter"), 0), "word": 1}


class Place(NamedTuple):
    """A position in shell text, and what stands around it."""

    at: int
    around: tuple[Region, ...]  # from the outermost in
    follows: Region | None  # a variable, `$` or backslash just before it

    @property
    def backquotes(self) -> bool:
        """It stands for all the places in a pair of backquotes, whose text is read anew."""
        return self.kind == "backquotes"

    @property
    def kinds(self) -> list[str]:
        """Of the constructs within its own command, since a substitution starts afresh."""
        kinds = [region.kind for region in self.around]
        return kinds[len(kinds) - kinds[::-1].index("commands") :] if "commands" in kinds else kinds

    @property
    def kind(self) -> str:
        """Of the construct that decides its quoting."""
        kinds = [kind for kind in self.kinds if kind not in ROLES]
        return "subscript" if kinds[-2:] == ["subscript", "word"] else kinds[-1]

    @property
    def start(self) -> int:
        return self.around[-1].start

    @property
    def is_quoted(self) -> bool:
        """Whether the nearest `${}` around it, or else the place itself, stands in double quotes or a document."""
        kinds = self.kinds
        outer = kinds[: len(kinds) - kinds[::-1].index("operand")] if "operand" in kinds else kinds
        return "double" in outer or "document" in outer


def places(text: str) -> Iterator[Place]:
    """One for each NUL, in order."""
    regions = _regions(text)
    openers = {region.end: region for region in regions if region.kind in ("variable", "dollar", "escape")}
    waiting = sorted(regions, key=lambda each: (each.start, -each.end, RANKS.get(each.kind, 2)))
    waiting.reverse()
    around: list[Region] = []
    done = 0
    for hole in re.finditer(HOLE, text):
        if (at := hole.start()) < done:
            continue
        while waiting and waiting[-1].start <= at:
            around.append(waiting.pop())
        around = [region for region in around if at < region.end]
        depth = next((index + 1 for index, region in enumerate(around) if region.kind == "backquotes"), None)
        done = around[depth - 1].end if depth else at
        yield Place(at, tuple(around[:depth]) or (Region("unparsed", at, at + 1),), openers.get(at))


def _regions(text: str) -> list[Region]:
    try:
        lines = list(parse(text, with_blanks=True))
    except ShellError:
        lines = [_words_only(text)]
    return [region for line in lines for region in _regions_of(text, line)]


def _words_only(text: str) -> Line:
    """For text that is not valid shell, such as a script in another language: its quotes may still be told."""
    parser = Parser(text)
    parser.skip()
    try:
        while parser.position < parser.end and not re.match(
            r"<<|\(\(|\[\[|let\s", text[parser.position : parser.position + 4]
        ):
            if not parser.word():
                parser.position += 1
            parser.skip()
    except ShellError:
        return _all_unparsed(text)
    return parser.line if parser.position >= parser.end else _all_unparsed(text)


def _all_unparsed(text: str) -> Line:
    line = Line(0)
    line.regions.append(Region("unparsed", 0, len(text)))
    return line


def _regions_of(text: str, line: Line) -> Iterator[Region]:
    yield from (Region("comment", *span) for span in line.comments)
    for region in line.regions:
        if region.kind == "parameter":
            yield from _parts_of_parameter(text, region)
            continue
        yield region
        if region.kind == "word" and (element := ELEMENT.match(text, region.start)):
            yield Region("subscript", *element.span(1))
    for call in line.calls:
        role = "arithmetic" if call.words and call.words[0].text == "let" else "argument"
        yield from (Region(role, word.start, word.end) for word in call.words[1:])
    for words in line.tests:
        for left, right in pairwise(words):
            if left.text in NUMERIC_TESTS or left.text == "-v":
                yield Region("tested name" if left.text == "-v" else "arithmetic", right.start, right.end)
            elif right.text in NUMERIC_TESTS:
                yield Region("arithmetic", left.start, left.end)


def _parts_of_parameter(text: str, region: Region) -> Iterator[Region]:
    head = PARAMETER.match(text, region.start, region.end)
    assert head
    if head[1]:
        yield Region("subscript", *head.span(1))
    yield Region("operand" if head[2] else "range" if head[3] else "name", head.end(), region.end)
