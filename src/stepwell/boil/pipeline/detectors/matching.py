"""Turns a pattern's named groups into a clue's context."""

import re
from collections.abc import Iterator

from stepwell.boil.pipeline.models import ErrorClue

OPEN, CLOSE = "['\"`‘]", "['\"`’]"  # tools quote by locale
_LONGEST_LINE = 1000  # longer ones are data, and would make the patterns crawl


def lines_of(output: str) -> list[str]:
    return [line for line in output.splitlines() if len(line) <= _LONGEST_LINE]


def clues(output: str, clue_type: str, *patterns: str, confidence: float = 1.0) -> Iterator[ErrorClue]:
    """One clue for each line that a pattern matches. The first pattern to match a line takes it."""
    compiled = [re.compile(pattern) for pattern in patterns]
    for line in dict.fromkeys(lines_of(output)):
        if match := next(filter(None, (pattern.search(line) for pattern in compiled)), None):
            context = {key: value for key, value in match.groupdict().items() if value}
            yield ErrorClue(clue_type, confidence, context, line.strip())


def listed(clue: ErrorClue, item: str) -> Iterator[ErrorClue]:
    """Splits a clue whose context lists `names` into one clue for each match of `item` there."""
    for name in re.findall(item, clue.context["names"]):
        yield ErrorClue(clue.clue_type, clue.confidence, {"name": name}, clue.source_line)
