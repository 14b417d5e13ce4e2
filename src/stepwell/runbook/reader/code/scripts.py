"""The values of a script for another interpreter: which are in its strings, and which are only its own names."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from stepwell.runbook.program import Slot

# As Python, JavaScript, Ruby and Perl write them, near enough.
COMMENT_OR_STRING = (
    r"(?P<comment>(?<!\S)(?:#|//)[^\n]*)|(?P<quote>\"{3}|'{3}|`)(?s:\\.|.){0,20000}?(?P=quote)"
    r"|\"(?:\\.|[^\"\\\n])*+\"|'(?:\\.|[^'\\\n])*+'"
)
NAMES_VARIABLE = r"(?i)env\w*(?:\.\w+)?[\[({]['\"]$"


def is_shell(interpreter: str) -> bool:
    return bool(re.match(r"(?:\S*/)?(?:env +)?(?:ba|da|k|z)?sh\b", interpreter))


def placed(script: str, slots: Iterable[Slot]) -> tuple[Slot, ...]:
    """Those that are values, each marked with what it stands within."""
    stretches = list(re.finditer(COMMENT_OR_STRING, script))
    assigned = set(re.findall(r"\b(\w+) *=(?!=)", script))
    found = []
    for slot in slots:
        at = bisect_right(stretches, slot.start, key=lambda each: each.start())
        around = stretches[at - 1] if at and slot.start < stretches[at - 1].end() else None
        word, before = script[slot.start : slot.end], script[max(0, slot.start - 200) : slot.start]
        if (around and around["comment"]) or (word.isupper() and re.search(NAMES_VARIABLE, before)):
            continue
        if around and not re.search(r"\{[^{}:]*$", before[around.start() - slot.start :]):  # braces may hold code
            found.append(slot._replace(within="string"))
        elif word.isdigit() or (slot.kind == "placeholder" and slot.name not in assigned and not before[-1:].isalnum()):
            found.append(slot._replace(within="code"))
    return tuple(found)
