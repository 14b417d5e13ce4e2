"""`<pod name>`: telling it from redirections, markup and patterns."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable

from stepwell.runbook.program import Slot
from stepwell.shellsyntax.words import BLANK, Line

INSIDE = r"\$?[\w./#](?:[^<>\n\"'`$;&\\]|(?<=\w)'(?=s )){0,120}"
CANDIDATE = (
    rf"<<(?P<double>[\w -]{{1,80}})>>(?![ \t]*[\w$/~.])"
    rf"|(?<![<\\])(?<!\(\?)(?<!\(\?P)<(?P<single>{INSIDE})(?<!\s)>"
    r"|(?<=')<(?P<quoting>(?=[^<>\n=]{0,120} )[\w\" :.-]{1,120})>(?=')"
    r"|(?<!<)< ?(?P<padded>\w[\w .-]{0,80}) >(?=[ \t]*(?:$|[|;)]|-\w))"  # as redirections, this would make no sense
)
# What programs print and people search for, and tags that need no closing.
LITERAL = frozenset({"none", "nil", "null", "unknown", "pending", "invalid", "unset", "defunct", "br", "hr", "p", "li"})


def candidates(text: str, words: Collection[str] = ()) -> list[Slot]:
    """All that may be placeholders, in order. `words` are those that the prose says to replace."""
    slots = []
    if "<" in text:
        for found in re.finditer(CANDIDATE, text, re.MULTILINE):
            name = found[found.lastindex or 0].strip("$ ")
            redirects = re.search(r" [12]$", name) and re.match(r"[&/>\w]", text[found.end() : found.end() + 1])
            if name and not redirects and "||" not in name:
                slots.append(Slot(name, *found.span()))
    for word in words:
        pattern = rf"(?<![\w$])(?<!\$\{{){re.escape(word)}(?![\w=])"
        slots += [Slot(word, *found.span()) for found in re.finditer(pattern, masked(text, slots))]
        slots.sort(key=lambda slot: slot.start)
    return slots


def masked(text: str, slots: Iterable[Slot]) -> str:
    parts, position = [], 0
    for slot in slots:
        parts += [text[position : slot.start], BLANK * (slot.end - slot.start)]
        position = slot.end
    return "".join(parts) + text[position:]


def confirmed(text: str, slots: list[Slot], lines: list[Line]) -> list[Slot]:
    """Outside quotes, a candidate is a placeholder, since it must not reach bash. Inside, it may be plain text."""
    comments = sorted(span for line in lines for span in line.comments)
    quoted = sorted(span for line in lines for span in line.quoted)
    closed = set(re.findall(r"</([\w:.-]+)>", text))
    return [
        slot
        for slot in slots
        if not covers(comments, slot.start)
        and not (text[slot.start] == "<" and covers(quoted, slot.start) and _is_text(slot.name, closed))
    ]


def covers(spans: list[tuple[int, int]], position: int) -> bool:
    index = bisect_right(spans, position, key=lambda span: span[0])
    return index > 0 and position < spans[index - 1][1]


def _is_text(name: str, closed: set[str]) -> bool:
    markup = name.split()[0] in closed or name.startswith("/") or name.endswith("/")
    return markup or name.lower() in LITERAL or bool(re.search(r"[={}\[*+]|://|@[\w-]+\.|^[\d.#]", name))
