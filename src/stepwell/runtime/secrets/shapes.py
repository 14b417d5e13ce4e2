"""Finds secrets in text by their shape.

One RE2 pass finds the places worth a look, in linear time and at hundreds of megabytes a second. Each rule's function
then reads what stands there.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import re2

from stepwell.engine.text import SECRET_MARK
from stepwell.gradual import breathe
from stepwell.runtime.secrets import providers
from stepwell.runtime.secrets.fields import LONGEST, LOOK_BACK, field_value, name_before, quoted_value, word_value
from stepwell.runtime.secrets.names import is_distinctive, is_placeholder, kind_of, looks_random


class Finding(NamedTuple):
    start: int
    end: int
    name: str  # of the field, or the kind of token


# The end of a name that may be a credential's. `kind_of` has the last word.
NAME_END = (
    r"(?i:pass(?:w(?:or)?d|phrase|code)?|pwd|_pw|token|secret|auth(?:orization)?|credentials?|dockerconfigjson|psk"
    r"|(?:api|access|secret|private|account|[a-z][_.-])key|(?-i:[a-z]Key))(?:[A-Z\d_.-][\w.-]*)?"
)
# The second form is a pair of fields, as in a container's `env`: the name in one, the value in the next.
SEPARATOR = r"""\\?["']?\]?[ \t]*(?:=>|:=|[:=])|\\?["']?,?\s*\\?["']?(?:Parameter)?[vV]alue\\?["']?[ \t]*[:=]"""
NAME = re.compile(r"[\w.-]+")
COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
URL_PASSWORD = re.compile(r"""://[^\s/:@"']*:(?!\d+[?#,])([^\s/"]+)@(?!sha\d+:)""")
KEY_BODY = re.compile(
    r"(?:\s|\\[rn])*+((?:.{0,200}?[A-Za-z\d+/]{24,}+=*)++)(?:(.{0,200}?)(?:\s|\\[rn])*-----END )?", re.S
)
LONGEST_KEY = 16 * 2**10
# Short options mean a password only to these programs.
PROGRAMS = {
    "-p": re.compile(r"\b(?:mysql|mariadb)[\w-]*(?: [^|;&]*)?$"),
    "-p ": re.compile(r"\b(?:sshpass|(?:(?:docker|podman|oc|az|registry) login|mongo(?:sh|dump|restore)?)\b[^|;&]*)$"),
    "-a ": re.compile(r"\bredis-cli\b[^|;&]*$"),
    "-u ": re.compile(r"\bcurl\b[^|;&]*$"),
}


def find_secrets(text: str) -> Iterator[Finding]:
    """In order, and without overlaps."""
    return _find_in_colour(text) if "\x1b" in text else _find(text)


def one_byte_each(text: str) -> bytes:
    """For a scanner of bytes, whose offsets then hold for the text too."""
    return text.encode("latin-1", "replace")


def _find(text: str) -> Iterator[Finding]:
    done, raw = 0, one_byte_each(text)
    breathe()
    for hit in _scanner().finditer(raw):
        breathe()
        start, end = hit.span()
        if end < done or not (found := RULES[hit.lastindex - 1][1](text, start, end)):
            continue
        if found.start >= done and SECRET_MARK not in text[found.start : found.end + len(SECRET_MARK) - 1]:
            done = found.end
            yield found


def _find_in_colour(text: str) -> Iterator[Finding]:
    """In a terminal, jq and grep put colours between a name and its value, and even within the name."""
    pieces = COLOUR.split(text)
    if findings := list(_find("".join(pieces))):
        ends = list(accumulate(map(len, pieces)))
        shifts = [0, *accumulate(map(len, COLOUR.findall(text)))]
        for start, end, name in findings:
            yield Finding(start + shifts[bisect_right(ends, start)], end + shifts[bisect_right(ends, end - 1)], name)


def _named(text: str, start: int, end: int) -> tuple[str, str, str]:
    """The name that ends in this hit, what precedes it on its line, and the rest of the hit."""
    found = NAME.match(text, start, end)
    assert found
    return *name_before(text, start, found.end()), text[found.end() : end]


def _field(text: str, start: int, end: int) -> Finding | None:
    name, lead, separator = _named(text, start, end)
    if f"{lead[-1:]}{name}{separator}" == SECRET_MARK:
        return None
    if "alue" in separator:
        lead, separator = "", separator[-2:]
    span = field_value(text, name, lead, separator, end)
    return span and Finding(*span, name)


def _after_blank(text: str, start: int, end: int) -> Finding | None:
    """`--password VALUE`, SQL's `PASSWORD 'VALUE'`, `<password>VALUE<`, or a row of a table, as Vault prints."""
    name, lead, gap = _named(text, start, end)
    if (kind := kind_of(name)) is None:
        return None
    quoted = quoted_value(text, end)
    start, end = quoted or word_value(text, end)
    if gap == ">":
        end = text.find("</", start, end + 2)
        sure = lead.endswith("<") and end > start and (kind == "password" or looks_random(text[start:end]))
    elif lead.endswith(" --") or lead == "--":
        sure = is_distinctive(text[start:end]) if kind == "password" else looks_random(text[start:end])
    elif quoted:
        sure = name.lower() == "password" and text[start - 1] == "'" and bool(re.search(r"(?i)\b(user|role) ", lead))
    else:
        in_place = not lead.strip() or " login " in lead  # .netrc
        sure = in_place and text[end : end + 1] in "\r\n" and name.islower() and looks_random(text[start:end])
    return _unless_placeholder(text, start, end, name) if sure else None


def _url(text: str, start: int, end: int) -> Finding | None:
    found = URL_PASSWORD.match(text, start, start + LONGEST)
    return found and _unless_placeholder(text, *found.span(1), "password")


def _dsn(text: str, start: int, end: int) -> Finding | None:
    """Go's `user:password@tcp(host)`."""
    found = re.search(r"\w:([^\s:]+)$", text[(origin := max(start - LOOK_BACK, 0)) : start])
    return found and _unless_placeholder(text, origin + found.start(1), start, "password")


def _bearer(text: str, start: int, end: int) -> Finding | None:
    start, end = word_value(text, end)
    return Finding(start, end, "bearer_token") if looks_random(text[start:end].rstrip(".:")) else None


def _redis_setting(text: str, start: int, end: int) -> Finding | None:
    if text[max(start - LOOK_BACK, 0) : start].rpartition("\n")[2].strip():
        return None
    return _unless_placeholder(text, *(quoted_value(text, end) or word_value(text, end)), "password")


def _session_cookie(text: str, start: int, end: int) -> Finding | None:
    if "cookie:" not in text[max(start - LOOK_BACK, 0) : start].rpartition("\n")[2].lower():
        return None
    start, end = word_value(text, end)
    return Finding(start, end, "cookie") if looks_random(text[start:end]) else None


def _sql(text: str, start: int, end: int) -> Finding | None:
    span = quoted_value(text, end - 1)
    return span and _unless_placeholder(text, *span, "password")


def _short_option(text: str, start: int, end: int) -> Finding | None:
    option = text[start + 1 : end].replace("--user", "-u")
    if option not in PROGRAMS or not PROGRAMS[option].search(
        text[max(start - LOOK_BACK, 0) : start].rpartition("\n")[2]
    ):
        return None
    start, end = quoted_value(text, end) or word_value(text, end)
    if option == "-u ":
        start = text.find(":", start, end) + 1 or end
    return _unless_placeholder(text, start, end, "password")


def _private_key(text: str, start: int, end: int) -> Finding | None:
    """All between the two marker lines, or as much as there is of a key that was cut short."""
    last = text.find("-----END ", end, end + LONGEST_KEY)
    found = KEY_BODY.match(text, end, end + LONGEST_KEY if last < 0 else last + len("-----END "))
    return found and Finding(found.start(1), max(found.end(1), found.end(2)), "private_key")


def _provider_token(text: str, start: int, end: int) -> Finding | None:
    found = providers.match_token(text, start, start + LONGEST)
    return found and Finding(start, found[1], found[0])


def _unless_placeholder(text: str, start: int, end: int, name: str) -> Finding | None:
    return Finding(start, end, name) if end > start and not is_placeholder(text[start:end]) else None


RULES: tuple[tuple[str, Callable[[str, int, int], Finding | None]], ...] = (
    (r"-----BEGIN [A-Z\d ]*PRIVATE KEY(?: BLOCK)?-----", _private_key),
    (providers.PREFILTER, _provider_token),
    (f"{NAME_END}(?:{SEPARATOR})", _field),
    (r"(?i:pass(?:word|wd|phrase)|token|secret|(?:api|access|secret)[_-]?key)(?:[ \t]+|>)", _after_blank),
    (r"""://[^\s/:@"']*:[^\s/"]+@""", _url),
    (r"(?:requirepass|masterauth) +", _redis_setting),
    (r"(?i:sess(?:ion)?(?:_?id)?|\bsid)=", _session_cookie),
    (r"@tcp\(", _dsn),
    (r"\b[Bb]earer +", _bearer),
    (r"(?i:identified (?:with \w+ )?by) '", _sql),
    (r" -p ?| -[au] | --user ", _short_option),
)


@cache
def _scanner() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile("|".join(f"({pattern})" for pattern, _ in RULES).encode(), options)
