"""Puts values into shell source, each quoted to suit the constructs around it, so that it stays text.

Each value's place is a NUL in the text that is parsed. Messages never quote a value, as it may be a secret.
"""

import re
from collections.abc import Iterator, Sequence

from stepwell.shellsyntax.literals import quote
from stepwell.shellsyntax.places import HOLE, Place, places
from stepwell.shellsyntax.words import Region

PLAIN = re.compile(r"[\w@%+:,./=-]+")
SIMPLE = re.compile(r"\w[\w.-]*")
NUMBER = re.compile(r"-?[0-9]+")
KEYWORDS = re.compile("if|then|elif|else|fi|while|until|do|done|for|select|case|in|esac|function|time|coproc")
# What no quoting makes safe in each of these constructs, at any depth.
REQUIRED = {
    "arithmetic": (NUMBER, "in arithmetic must be a whole number"),
    "range": (NUMBER, "in arithmetic must be a whole number"),
    "subscript": (SIMPLE, "in an array's subscript must be one plain word"),
    "tested name": (SIMPLE, "after -v must be one plain word"),
    "unparsed": (PLAIN, "in text that is not valid shell must be one plain word"),
    "name": (None, "cannot be part of a variable's name: put it outside the braces"),
    "delimiter": (None, "cannot be a here-document's delimiter: write the delimiter out"),
}


class Unquotable(Exception):
    """No quoting can promise that a value stays text where it stands."""


def _refuse(problem: str) -> Unquotable:
    return Unquotable(f"a value {problem}, or the shell could take it for code")


def fill(sources: Sequence[str], values: Sequence[str]) -> str:
    """Source and values alternate, source first. Raises Unquotable."""
    if any(HOLE in text for text in (*sources, *values)):
        raise Unquotable("a command cannot hold a NUL character, and a value for this one does")
    return _fill(HOLE.join(sources) + HOLE * (len(values) == len(sources)), iter(values), False)


def _fill(text: str, values: Iterator[str], in_backquotes: bool) -> str:
    pieces = list(text)  # one for each character, so that positions hold while it is filled
    documents: dict[Region, tuple[bool, list[str]]] = {}
    for place in places(text):
        if place.backquotes:
            _fill_backquotes(text, pieces, place, values)
            value = ""
        else:
            value = next(values)
            _check(place, value)
            _guard_before(text, pieces, place)
            pieces[place.at] = _quoted(text, pieces, place, value)
        for index, region in enumerate(place.around):
            if region.kind.endswith("document"):
                is_substituted = in_backquotes or any(each.kind == "commands" for each in place.around[:index])
                documents.setdefault(region, (is_substituted, []))[1].append(value)
    for region, (is_substituted, placed) in documents.items():
        _check_document(text, "".join(pieces[region.start : region.end]), region, is_substituted, placed)
    return "".join(pieces)


def _fill_backquotes(text: str, pieces: list[str], place: Place, values: Iterator[str]) -> None:
    """The shell takes one layer of backslashes off the text, and reads what is left as commands."""
    start, end = place.around[-1].start + 1, place.around[-1].end - 1
    escapable = r'\\([\\`$"])' if place.is_quoted else r"\\([\\`$])"
    filled = _fill(re.sub(escapable, r"\1", text[start:end]), values, True)
    pieces[start:end] = [_escaped(filled, "\\`"), *[""] * (end - start - 1)]


def _check(place: Place, value: str) -> None:
    for kind in reversed(place.kinds):
        allowed, problem = REQUIRED.get(kind, (None, ""))
        if problem and not (allowed and allowed.fullmatch(value)):
            raise _refuse(problem)
    if "operand" in place.kinds and place.is_quoted:
        # What single quotes mean there depends on the operator and the shell, and bash 4 misreads \" in a document.
        if place.kind in ("single", "ansi") and not SIMPLE.fullmatch(value):
            raise _refuse('in single quotes within "${...}" must be one plain word')
        if "document" in place.kinds and '"' in value:
            raise _refuse("in a here-document's ${...} must hold no double quote")


def _guard_before(text: str, pieces: list[str], place: Place) -> None:
    """An escape or an expansion that is still open would swallow the start of the value."""
    if place.kind == "ansi":
        escapes = re.finditer(r"(?s)(\\(?:[0-7]{1,2}|[xuU][0-9a-fA-F]*|c)?)\Z|\\.", text[place.start : place.at])
        if unfinished := next((each[1] for each in escapes if each[1]), ""):
            at, closed = (-len(unfinished), "\\\\") if unfinished in ("\\", "\\c") else (-1, f"{unfinished[-1]}'$'")
            pieces[place.at + at] = closed
    elif place.follows and place.follows.kind == "variable":
        pieces[place.follows.start] = "${"
        pieces[place.at - 1] += "}"
    elif place.follows:
        pieces[place.at - 1] = "\\" + pieces[place.at - 1]


def _quoted(text: str, pieces: list[str], place: Place, value: str) -> str:
    match place.kind:
        case "single":
            return quote(value)[1:-1]
        case "ansi":
            return _escaped(value, "\\'")
        case "double":
            return _escaped(value, '\\"$`')
        case "document":
            return _escaped(value, "\\$`")
        case "comment":
            return value.replace("\n", "\n# ")
        case "range":
            return f" {value}" if value.startswith("-") else value
        case "literal document" | "arithmetic" | "subscript" | "unparsed":
            return value
        case "operand" if place.is_quoted and not SIMPLE.fullmatch(value):  # double quotes nest there
            return '"{}"'.format(_escaped(value, '\\"$`'))
        case "operand" | "pattern":
            return value if SIMPLE.fullmatch(value) else quote(value)
    return value if _needs_no_quotes(text, pieces, place, value) else quote(value)


def _needs_no_quotes(text: str, pieces: list[str], place: Place, value: str) -> bool:
    before, after = "".join(pieces[place.start : place.at]), text[place.at + 1 : place.around[-1].end]
    if not PLAIN.fullmatch(value) or KEYWORDS.fullmatch(before + value) or KEYWORDS.fullmatch(before + value + after):
        return False
    if value[-1] in "0123456789@+" and re.compile(r"[0-9\0]*[<>]|\(").match(text, place.at + 1):
        return False  # it would be a descriptor, or begin a pattern
    if "{" in before or "[" in before or "test" in place.kinds:
        return value.isalnum()
    return "=" not in value or "argument" in place.kinds


def _escaped(value: str, special: str) -> str:
    return re.sub(f"[{re.escape(special)}]", r"\\\g<0>", value)


def _check_document(text: str, filled: str, region: Region, is_substituted: bool, values: list[str]) -> None:
    body, is_literal = text[region.start : region.end], region.kind == "literal document"
    delimiter, strips_tabs = region.detail[1:], region.detail[0] == "-"
    for row in (filled if is_literal else re.sub(r"(?s)\\\n|(\\.)", r"\1", filled)).split("\n")[:-1]:
        row = row.lstrip("\t") if strips_tabs else row
        # Within $(...), bash also takes `EOF)` for the end.
        if row == delimiter or (is_substituted and row.startswith(delimiter) and ")" in row):
            raise _refuse(f"in a here-document must not make a line of its delimiter, {delimiter}")
    starts_line = (not before.rpartition("\n")[2].strip("\t") for before in body.split(HOLE))
    if strips_tabs and any("\n\t" in "\n" * first + value for value, first in zip(values, starts_line, strict=False)):
        raise Unquotable("a value in a <<- here-document would lose the tabs that start its lines")
    # Lines are joined before a $(...) in the document is read, and by bash 4 also before one around it is.
    joins_inside = not is_literal and _joints(filled) != _joints(body)
    if joins_inside or (is_substituted and filled.count("\\\n") != body.count("\\\n")):
        raise _refuse("in a here-document with $(...) must not end a line with a backslash")


def _joints(text: str) -> int:
    return re.findall(r"(?s)\\.", text).count("\\\n")
