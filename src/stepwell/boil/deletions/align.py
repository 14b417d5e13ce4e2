"""Which lines of an old text survive in a new one."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from stepwell.boil.languages.outline import Outline

BOM = b"\xef\xbb\xbf"
_MOST_CANDIDATES = 1_000_000
_LONGEST_EXACT_DIFF = 3000  # lines

Keyed = tuple[bytes, tuple[str, ...]]  # a line's text, and the definition that it stands in


def split_lines(data: bytes) -> list[bytes]:
    """Lines with their ends. Only LF ends a line, as in git and tree-sitter."""
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def keyed(lines: Sequence[bytes], outline: Outline) -> list[Keyed]:
    """Lines as they are compared: an editor's change of line ends is no edit, and one `}` is not like another."""
    owners: list[tuple[str, ...]] = [()] * len(lines)
    for definition in outline.definitions:
        if definition.kind not in ("import", "variable"):
            for row in definition.rows:
                owners[row] = (*definition.scope, definition.names[0])
    return [(line.removeprefix(BOM).rstrip(b"\r\n"), owner) for line, owner in zip(lines, owners, strict=True)]


def align(old: Sequence[Keyed], new: Sequence[Keyed]) -> list[tuple[int, int]]:
    """Rising pairs of old and new rows with the same text. If lines were only deleted, every new row is paired."""
    if (found := _embed(old, new)) is not None:
        return list(zip(found, range(len(new)), strict=True))
    pairs: list[tuple[int, int]] = []
    i = j = 0
    for block in SequenceMatcher(None, old, new, autojunk=len(new) > _LONGEST_EXACT_DIFF).get_matching_blocks():
        between = _embed(old[i : block.a], new[j : block.b]) or []
        pairs += [(i + row, j + step) for step, row in enumerate(between)]
        i, j = block.a + block.size, block.b + block.size
        pairs += zip(range(block.a, i), range(block.b, j), strict=True)
    return pairs


def _earliest(old: Sequence[Keyed], new: Sequence[Keyed]) -> list[int] | None:
    rest = iter(enumerate(old))
    found = [next((row for row, (other, _) in rest if other == text), -1) for text, _ in new]
    return None if -1 in found else found


def _embed(old: Sequence[Keyed], new: Sequence[Keyed]) -> list[int] | None:
    """Where each new line stood, if `new` is `old` with lines deleted.

    Of all the answers, this takes the one that leaves lines in their own definitions and has the fewest gaps.
    """
    earliest = _earliest(old, new)
    if not earliest:
        return earliest
    latest = [len(old) - 1 - row for row in reversed(_earliest(old[::-1], new[::-1]) or [])]
    places = defaultdict(list)
    for row, (text, _) in enumerate(old):
        places[text].append(row)
    bounds = [
        (bisect_left(places[text], low), bisect_left(places[text], high + 1))
        for (text, _), low, high in zip(new, earliest, latest, strict=True)
    ]
    if sum(stop - start for start, stop in bounds) > _MOST_CANDIDATES:
        return earliest
    layers = [{-1: (0, -1)}]  # for each new line: where it may stand -> the cost, and where the line before stands
    for (text, owner), (start, stop) in zip(new, bounds, strict=True):
        layers.append(_extend(layers[-1], {row: 3 * (old[row][1] != owner) for row in places[text][start:stop]}))
    row = min(layers[-1], key=lambda last: layers[-1][last][0] + (last != len(old) - 1))
    chosen = []
    for layer in reversed(layers[1:]):
        chosen.append(row)
        row = layer[row][1]
    return chosen[::-1]


def _extend(previous: dict[int, tuple[int, int]], costs: dict[int, int]) -> dict[int, tuple[int, int]]:
    waiting = list(reversed(previous))
    after_gap = (previous[waiting[-1]][0] + 1, waiting[-1])
    layer = {}
    for row, cost in costs.items():
        while waiting and waiting[-1] < row:
            above = waiting.pop()
            after_gap = min(after_gap, (previous[above][0] + 1, above))
        best = min(after_gap, (previous[row - 1][0], row - 1)) if row - 1 in previous else after_gap
        layer[row] = (best[0] + cost, best[1])
    return layer
