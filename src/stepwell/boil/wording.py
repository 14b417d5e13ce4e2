"""Helpers for the text that boil shows."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """`text` without control characters. File names and output come from outside, and must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def listing(names: Sequence[str], width: int) -> str:
    """As many of the names as fit in about `width` columns, and the number of the rest."""
    if len(whole := ", ".join(names)) <= width:
        return whole
    shown = [shortened(names[0], max(width, 20))]
    for name in names[1:]:
        if len(f"{', '.join(shown)}, {name} and {len(names)} more") > width:
            break
        shown.append(name)
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(names) > len(shown) else "")
