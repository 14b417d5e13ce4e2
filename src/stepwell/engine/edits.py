"""Finding a place again in a program that was edited."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def counterpart(before: Sequence[str], after: Sequence[str], index: int) -> int | None:
    """Where an item went: to its copy, or to what most resembles it among those that replaced it."""
    if index < len(before) and before[: index + 1] == after[: index + 1]:
        return index  # among items that are all alike, the longest match could lie anywhere
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if not start <= index < end or tag == "delete":
            continue
        if end - start == new_end - new_start:
            return new_start + index - start
        likeness = {n: SequenceMatcher(None, before[index], after[n]).ratio() for n in range(new_start, new_end)}
        best = max(likeness, key=likeness.__getitem__)
        # One item that became several starts at the first of them: none of them has run.
        return new_start if end - start == 1 else best if likeness[best] > 0.6 else None
    return None
