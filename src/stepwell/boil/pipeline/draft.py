"""What planners read, and what executors change."""

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import FILE, HUNK, Piece, Selection, in_order
from stepwell.boil.deletions.safety import check_repair
from stepwell.boil.errors import Unsafe
from stepwell.boil.repository.files import Tree


@dataclass(frozen=True)
class GitState:
    """What is still missing from the tree in which the command failed."""

    damage: Damage
    restored: Selection = frozenset()
    subfolder: str = ""  # where the command runs
    opened: Collection[str] = ()  # the files that a passing run read

    @cached_property
    def missing(self) -> list[Piece]:
        return in_order(self.damage.everything - self.restored)

    @cached_property
    def deleted_files(self) -> list[Piece]:
        return [piece for piece in self.missing if piece.kind == FILE]

    def at(self, spelling: str, pieces: Iterable[Piece]) -> list[Piece]:
        """The pieces in the file that a tool spelt this way, from whichever folder it was in."""
        pieces = list(pieces)
        exact = posixpath.normpath(posixpath.join(self.subfolder, spelling))
        tail = "/" + posixpath.normpath(spelling).replace("../", "").lstrip("/")
        return [piece for piece in pieces if piece.path == exact] or [
            piece for piece in pieces if f"/{piece.path}".endswith(tail) or tail.endswith(f"/{piece.path}")
        ]

    def likeliest(self, pieces: list[Piece]) -> list[Piece]:
        return [piece for piece in pieces if piece.path in self.opened] or pieces


class Draft:
    """The next set of pieces to try. Nothing joins it that would break a safety rule."""

    def __init__(self, damage: Damage, tree: Tree, start: Selection = frozenset()) -> None:
        self.damage, self._tree = damage, tree
        self.picked = set(start)

    @property
    def selection(self) -> Selection:
        return self.damage.complete(self.picked)

    def add(self, path: str, pieces: Iterable[Piece]) -> None:
        """Add pieces of one file, and more of it if it would not parse otherwise. Raises Unsafe, adding nothing."""
        self._tree.locate(path)
        file = self.damage.files[path]
        picked = self.picked.union(pieces)
        if not picked <= self.picked.union(file.pieces):
            raise Unsafe(f"the plan for {path} reaches into another file")
        hunks = {piece for piece in file.pieces if piece.kind == HUNK}
        options = (picked, picked | hunks, picked.union(file.pieces))
        picked = next(option for option in options if file.parses(self.damage.complete(option)))
        repaired = file.render(self.damage.complete(picked))
        check_repair(file, repaired)
        if file.is_broken_by(repaired):
            raise Unsafe(f"{path} would no longer parse: the deleted lines do not fit your edits")
        self.picked = picked
