r"""Taking an expanded line apart: `\name[options] message`."""

import re
from typing import NamedTuple

from stepwell.commands.sealing import plain, skip_blank, trim

SCRIPT_SUFFIXES = (".neuro", ".neurorc")
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
# Most lines have no quotes or nesting in their options, and are read by this alone.
SIMPLE = re.compile(rf"""\\({IDENTIFIER.pattern})\[([^][{{}}"']*)\]""")
BEFORE_OPTIONS = re.compile(r"\\([^\s[]+)\[")
NAME = re.compile(r"\\(\S*)")
QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
BRACKET_OR_QUOTED_VALUE = re.compile(rf"[][]|=\s*+(?:{QUOTED})\s*+(?=[],])", re.DOTALL)
SEPARATOR = re.compile(rf"""[][{{}},]|{QUOTED}|["'].*""", re.DOTALL)
ESCAPED = re.compile(r"""\\(["'\\])""")


class Parsed(NamedTuple):
    """Data in it is still sealed. Bare text, which is for the default command, has an empty name."""

    name: str
    options: dict[str, str]
    rest: str


def parse(line: str) -> Parsed:
    if simple := SIMPLE.match(line):
        return Parsed(simple[1], _options(simple[2].split(",")), line[simple.end() :].strip())
    start = skip_blank(line)
    if not (word := NAME.match(start)):
        return Parsed("", {}, line.strip())
    if span := option_span(start):
        opening, closing = span
        return Parsed(start[1:opening], _options(_pieces(start[opening + 1 : closing])), start[closing + 1 :].strip())
    return Parsed(word[1], {}, start[word.end() :].strip())


def option_span(line: str) -> tuple[int, int] | None:
    """Where the brackets around the options are, if the line has any."""
    head = BEFORE_OPTIONS.match(line)
    if not head or not (IDENTIFIER.fullmatch(head[1]) or plain(head[1]).endswith(SCRIPT_SUFFIXES)):
        return None
    depth = 1
    for token in BRACKET_OR_QUOTED_VALUE.finditer(line, head.end()):
        depth += (token[0] == "[") - (token[0] == "]")
        if not depth:
            return head.end() - 1, token.start()
    return None


def script_lines(text: str, first: int = 1) -> list[tuple[int, str]]:
    """The lines that hold commands, each with its number."""
    trimmed = enumerate(map(str.strip, text.split("\n")), first)
    return [(number, line) for number, line in trimmed if line and not line.startswith("%%")]


def _pieces(text: str) -> list[str]:
    pieces, start, depth = [], 0, 0
    for token in SEPARATOR.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth = max(depth - 1, 0)
        elif token[0] == "," and not depth:
            pieces.append(text[start : token.start()])
            start = token.end()
    return [*pieces, text[start:]]


def _options(pieces: list[str]) -> dict[str, str]:
    options = {}
    for piece in pieces:
        key, equals, value = piece.partition("=")
        if (key := plain(key).strip()) or equals:
            options[key] = _unquoted(trim(value))
    return options


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] in "\"'" and value[0] == value[-1]:
        return ESCAPED.sub(r"\1", value[1:-1])
    return value
