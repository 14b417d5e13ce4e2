"""A task's pending entries."""

from collections.abc import Iterable, Iterator

from stepwell.engine.entries import Entry


class Stack:
    __slots__ = ("_entries", "nesting")

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._entries: list[Entry] = []
        self.nesting = 0  # open blocks and calls, for depth limits
        self.push(*entries)

    def push(self, *entries: Entry) -> None:
        """Push so that the first given runs first."""
        for entry in reversed(entries):
            self._entries.append(entry)
            self.nesting += entry.nests

    def pop(self) -> Entry:
        entry = self._entries.pop()
        self.nesting -= entry.nests
        return entry

    def tuck(self, height: int, entry: Entry) -> None:
        """Slip an entry under all that was pushed since the stack had this height."""
        self._entries.insert(height, entry)
        self.nesting += entry.nests

    def replace(self, entries: Iterable[Entry]) -> None:
        """Put other entries, top first, in place of all that are here."""
        entries = list(entries)
        self._entries.clear()
        self.nesting = 0
        self.push(*entries)

    def entries(self) -> list[Entry]:
        """Bottom first, so that two copies differ only at their ends."""
        return self._entries.copy()

    def peek(self) -> Entry | None:
        return self._entries[-1] if self._entries else None

    def __iter__(self) -> Iterator[Entry]:
        """Top first."""
        return reversed(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
