"""Tells lines that were rewritten from those that were deleted next to them."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from stepwell.boil.deletions.align import Keyed

_MOST_COMPARISONS = 10_000

Pairs = list[tuple[int, int]]


def pair_rewrites(old: Mapping[int, Keyed], new: Mapping[int, Keyed]) -> Pairs | None:
    """Rising pairs of an old row and the new row that stands in for it. None if there are too many to compare.

    Any two rows of one definition can pair up, but one close likeness counts for more than several remote ones.
    """
    if len(old) * len(new) > _MOST_COMPARISONS:
        return None
    best: list[tuple[float, Pairs]] = [(0, [])] * (len(new) + 1)  # for each number of new rows used
    for old_row, (old_text, old_owner) in old.items():
        above, best = best, [best[0]]
        for index, (new_row, (new_text, new_owner)) in enumerate(new.items()):
            options = [best[index], above[index + 1]]
            if old_owner == new_owner:
                likeness = SequenceMatcher(None, old_text.strip(), new_text.strip()).ratio()
                options.append((above[index][0] + 0.01 + likeness**3, [*above[index][1], (old_row, new_row)]))
            best.append(max(options, key=lambda option: option[0]))
    return best[-1][1]


def whole_units(rows: set[int], units: Mapping[int, int], lines: Sequence[bytes], written: bytes) -> set[int]:
    """Those of `rows` that make up whole statements or list entries, and that were not just joined into `written`."""
    found: set[int] = set()
    joined = b"".join(written.split())
    for row in sorted(rows):
        unit = [inner for inner in range(row, units.get(row, row)) if lines[inner].strip()]
        text = b"".join(word for inner in unit for word in lines[inner].split())
        if rows.issuperset(unit) and text.rstrip(b",;\\") not in joined:
            found.update(range(row, units[row]))
    return found
