"""A search for many texts at once, to which more can be added at any time."""

from bisect import bisect_left
from collections.abc import Iterator

from ahocorasick_rs import BytesAhoCorasick

from stepwell.gradual import breathe, paced
from stepwell.runtime.secrets.shapes import one_byte_each

HEAD = 32  # so much of each text is in an automaton; the rest is compared where that matches
OPENING = 3
MOST_MERGED = 4000  # texts; a larger automaton takes too long to build again


class _Tier:
    """A fixed set of texts."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = sorted(texts)
        self._members = set(texts)
        lengths: dict[bytes, set[int]] = {}
        for text in texts:
            lengths.setdefault(one_byte_each(text[:HEAD]), set()).add(len(text))
        self._lengths = list(lengths.values())
        self._automaton = BytesAhoCorasick(list(lengths))

    def find(self, text: str, raw: bytes) -> Iterator[tuple[int, int]]:
        found: dict[tuple[int, int], int] = {}  # where each last ended: a text that repeats itself matches all along
        breathe()
        for head, start, _ in paced(self._automaton.find_matches_as_indexes(raw, overlapping=True)):
            for length in self._lengths[head]:
                end = start + length
                if length > HEAD and start < found.get((head, length), 0):
                    continue
                if self.continues(text[start:]) if end > len(text) else text[start:end] in self._members:
                    found[head, length] = end
                    yield start, end

    def continues(self, beginning: str) -> bool:
        """Whether a longer text begins so."""
        index = bisect_left(self.texts, beginning + "\0")
        return index < len(self.texts) and self.texts[index].startswith(beginning)


class TextSearch:
    """An automaton cannot grow, so there are several, each over twice the next. A text is rebuilt O(log n) times."""

    def __init__(self) -> None:
        self._tiers: list[_Tier] = []
        self._added: list[str] = []
        self._openings: set[str] = set()

    def add(self, text: str) -> None:
        self._added.append(text)
        self._openings.update(text[:length] for length in range(1, OPENING + 1))

    def find(self, text: str, unfinished: bool = False) -> list[tuple[int, int]]:
        """Every span, unordered. If the text is unfinished, also those that it may be cut in, which end past it."""
        if self._added:
            texts, self._added = self._added, []
            while self._tiers and len(self._tiers[-1].texts) <= min(2 * len(texts), MOST_MERGED):
                texts += self._tiers.pop().texts
            self._tiers.append(_Tier(texts))
        if not self._tiers:
            return []
        raw, size = one_byte_each(text), len(text)
        tiers = self._tiers.copy()  # another search may rearrange them while this one breathes
        spans = [span for tier in tiers for span in tier.find(text, raw) if unfinished or span[1] <= size]
        for start in range(max(size - HEAD, 0), size) if unfinished else ():
            likely = text[start] in self._openings and text[start : start + OPENING] in self._openings
            if likely and any(tier.continues(text[start:]) for tier in tiers):
                return [*spans, (start, size + 1)]
        return spans
