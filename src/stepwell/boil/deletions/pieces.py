"""Pieces: the smallest things that boil restores or leaves deleted."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from stepwell.boil.deletions.align import BOM
from stepwell.boil.languages.outline import Definition, Language
from stepwell.boil.repository.files import RUN_BITS, Content

FILE, MODE, HUNK = "file", "mode", "hunk"  # the other kinds are kinds of definition


@dataclass(frozen=True, eq=False)
class Piece:
    """A deleted file, run bit, definition or hunk. A file or a class holds only the lines that no piece in it does."""

    path: str
    kind: str
    line: int = 0  # where it starts at the ref
    size: int = 0  # in lines
    parent: "Piece | None" = None  # cannot come back without this one
    definition: Definition | None = None
    beside_edit: bool = False  # the user rewrote lines next to it, and may have meant those to replace it

    @property
    def id(self) -> str:
        return f"{self.path}:{self.line or self.kind}"

    @property
    def names(self) -> tuple[str, ...]:
        return self.definition.names if self.definition else ()

    @property
    def label(self) -> str:
        if self.definition:
            return f"{self.kind} {'.'.join((*self.definition.scope, ', '.join(self.names)))}"
        return {FILE: "file", MODE: "run bit"}.get(self.kind, f"hunk at line {self.line}")

    @property
    def description(self) -> str:
        return self.path if self.kind == FILE else f"{self.label} in {self.path}"

    def with_parents(self) -> list["Piece"]:
        return [self, *self.parent.with_parents()] if self.parent else [self]


Selection = frozenset[Piece]
Reasons = dict[Piece, str]  # why each piece is restored


def size(pieces: Iterable[Piece]) -> int:
    return sum(piece.size for piece in pieces)


def in_order(pieces: Iterable[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: (piece.path, piece.line, piece.kind))


def module_name(path: str) -> str:
    """The name by which other files import this one."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem


class Line(NamedTuple):
    text: bytes
    piece: Piece | None = None  # None: it is in the user's file
    ending: bytes = b""  # the ref's line end, for a last line that has lost its own


@dataclass(frozen=True)
class DamagedFile:
    """The user's lines and the deleted ones, merged in order."""

    path: str
    ref: Content
    base: Content | None  # as the user left it
    lines: tuple[Line, ...]
    pieces: tuple[Piece, ...]
    language: Language | None = None
    comments: frozenset[Piece] = frozenset()  # hunks with no code in them

    def render(self, chosen: Container[Piece]) -> Content | None:
        mine = [piece for piece in self.pieces if piece in chosen]
        if not mine:
            return self.base
        *body, last = [line for line in self.lines if line.piece is None or line.piece in chosen] or [Line(b"")]
        data = b"".join(line.text + line.ending for line in body) + last.text
        if self.base is None:
            return replace(self.ref, data=data)
        if self.base.data.startswith(BOM):  # `lines` leaves it out, so that it stays in front
            data = BOM + data
        run_bits = self.ref.mode & RUN_BITS if any(piece.kind == MODE for piece in mine) else 0
        return Content(data, self.base.mode | run_bits)

    def parses(self, chosen: Container[Piece]) -> bool:
        """Whether it parses as well as it does with everything restored."""
        content = self.render(chosen)
        if self.language is None or content is None or content.data in (self.full.data, self.base and self.base.data):
            return True
        return self.language.errors(content.data) <= self.errors_when_full

    def is_broken_by(self, repaired: Content | None) -> bool:
        """Whether it parsed as the user left it, and would not after this repair."""
        if not (self.language and self.base and repaired and self.errors_when_full):
            return False
        allowed = max(self.language.errors(self.base.data), self.language.errors(self.ref.data))
        return self.language.errors(repaired.data) > allowed

    @cached_property
    def full(self) -> Content:
        return self.render(frozenset(self.pieces)) or self.ref

    @cached_property
    def errors_when_full(self) -> int:
        return self.language.errors(self.full.data) if self.language else 0

    @cached_property
    def blocks(self) -> list[list[Piece]]:
        """Groups of deleted definitions that between them make up a block which must not be empty."""
        groups: dict[int, list[Piece]] = {}
        for piece in self.pieces:
            if piece.definition and piece.definition.block is not None:
                groups.setdefault(piece.definition.block, []).append(piece)
        return list(groups.values())
