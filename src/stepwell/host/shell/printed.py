"""The lines, words and arrays in which a shell prints its state. A value may have megabytes, so this is gradual."""

import re
from functools import cache

from stepwell.gradual import breathe
from stepwell.shellsyntax import literals

# Every repetition is bounded, so that no match takes long.
_INSIDE = {"$'": r"[^'\\]{1,128}+|\\[0-7]{3}|\\.", "'": r"[^']{1,128}+", '"': r'[^"\\]{1,128}+|\\.'}
_SHORT_QUOTED = "|".join(f"{re.escape(mark)}(?:{each}){{0,64}}+{mark[-1]}" for mark, each in _INSIDE.items())
_STRETCHES = {mark: re.compile(f"(?:{each}){{1,2000}}+", re.S) for mark, each in _INSIDE.items()}
_OPENING = re.compile(r"\$?'|\"")


def lines(text: str) -> list[str]:
    """Splits at the newlines that stand outside quotes."""
    found, start = [], 0
    while start < len(text):
        if (end := _word(text, start, "\n")[1]) > start:
            found.append(text[start:end])
        start = end + 1
    return found


def is_whole_line(text: str) -> bool:
    """Whether it leaves no quote open."""
    return _word(text, 0, "\n")[1] == len(text)


def unquote(word: str) -> str:
    parts, end = _word(word, 0, "")
    return _joined([*parts, word[end:]] if word[end:] else parts)


def elements(array: str) -> dict[str, str]:
    """Of `([0]="a" [1]="b")`."""
    found, end = {}, 0
    while (start := array.find("[", end)) >= 0:
        key, end = _word(array, start + 1, "]")
        if array.startswith("]=", end):
            value, end = _word(array, end + 2, " )")
            found[_joined(key)] = _joined(value)
    return found


def _word(text: str, position: int, stops: str) -> tuple[list[str], int]:
    """Short words that together mean the same, and its end: at one of the `stops`, or at a quote that stays open."""
    parts, short = [], _short_parts(stops)
    while True:
        breathe()
        if found := short.match(text, position):
            parts.append(found[0])
            position = found.end()
        elif opening := _OPENING.match(text, position):
            mark, end, stretches = opening[0], opening.end(), []
            while found := _STRETCHES[mark].match(text, end):
                stretches.append(f"{mark}{found[0]}{mark[-1]}")
                end = found.end()
                breathe()
            if not text.startswith(mark[-1], end):
                return parts, position
            parts += stretches
            position = end + 1
        else:
            return parts, position


@cache
def _short_parts(stops: str) -> re.Pattern[str]:
    return re.compile(rf"""(?:[^{re.escape(stops)}'"\\$]{{1,128}}+|{_SHORT_QUOTED}|\\.|\$(?!')){{1,32}}+""", re.S)


def _joined(parts: list[str]) -> str:
    if len(parts) == 1:
        return literals.unquote(parts[0])
    raw = bytearray()  # the bytes of a character may be in two parts
    for part in parts:
        raw += literals.to_bytes(literals.unquote(part))
        breathe()
    return literals.to_text(raw)
