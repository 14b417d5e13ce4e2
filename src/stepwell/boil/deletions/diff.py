"""Compares a file with the ref's, and cuts what is missing into pieces.

A line that the user rewrote is an edit, not a deletion: it belongs to no piece, so it never comes back.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from stepwell.boil.deletions.align import BOM, align, keyed, split_lines
from stepwell.boil.deletions.edits import pair_rewrites, whole_units
from stepwell.boil.deletions.pieces import FILE, HUNK, MODE, DamagedFile, Line, Piece
from stepwell.boil.languages import language_of
from stepwell.boil.languages.outline import Definition, Outline
from stepwell.boil.repository.files import Content


def diff_file(path: str, ref: Content, base: Content | None) -> DamagedFile | None:
    """None if nothing is missing that could be put back."""
    if base and (base.link or ref.link):
        return None
    if ref.link or b"\0" in ref.data or (base and b"\0" in base.data):
        file = _opaque(path, ref, base)
    else:
        file = _FileDiff(path, ref, base).result()
        if any(piece.beside_edit for piece in file.pieces) and file.is_broken_by(file.full):
            file = _FileDiff(path, ref, base).result(beside_edits=False)
    if base and ref.runnable and not base.runnable:
        file = replace(file, pieces=(Piece(path, MODE), *file.pieces))
    return file if file.pieces else None


def _opaque(path: str, ref: Content, base: Content | None) -> DamagedFile:
    if base and base.data:
        return DamagedFile(path, ref, base, (Line(base.data.removeprefix(BOM)),), ())
    whole = Piece(path, FILE, size=len(split_lines(ref.data)))
    return DamagedFile(path, ref, base, (Line(ref.data, whole),), (whole,))


def _keys(definition: Definition) -> set[tuple[str, ...]]:
    return {(*definition.scope, name) for name in definition.names}


class _FileDiff:
    """`old` is the ref's text and `new` the user's. `owners` gives each restorable old row its piece."""

    def __init__(self, path: str, ref: Content, base: Content | None) -> None:
        self.path, self.ref, self.base = path, ref, base
        self.language = language_of(path, ref.data)
        old, new = ref.data, base.data if base else b""
        self.is_gone = base is None or (bool(old) and not new)
        if new.startswith(BOM):
            old, new = old.removeprefix(BOM), new.removeprefix(BOM)
        self.old, self.new = split_lines(old), split_lines(new)
        self.old_outline, self.new_outline = (
            self.language.outline(source) if self.language else Outline() for source in (old, new)
        )
        self.old_keys, self.new_keys = keyed(self.old, self.old_outline), keyed(self.new, self.new_outline)
        self.pairs = align(self.old_keys, self.new_keys)
        self.missing = set(range(len(self.old))) - {row for row, _ in self.pairs}
        self.owners: dict[int, Piece] = {}
        self.beside_edits: set[int] = set()
        self.whole = Piece(self.path, FILE) if self.is_gone else None
        self.parents: dict[Piece, Piece | None] = {self.whole: None} if self.whole else {}  # outer pieces come first

    def result(self, *, beside_edits: bool = True) -> DamagedFile:
        self._claim_definitions()
        for old_rows, new_rows in list(self._gaps()):
            self._separate_edits(old_rows, new_rows, beside_edits)
        self.pairs.sort()
        for old_rows, new_rows in self._gaps():
            self._claim_blank_lines(old_rows)
            self._claim_hunks(old_rows, bool(new_rows))
        final = self._finished_pieces()
        lines = tuple(line._replace(piece=line.piece and final[line.piece]) for line in self._merged())
        code = {piece for row, piece in self.owners.items() if self.old[row].strip() and row not in self._comments}
        comments = frozenset(
            final[piece] for piece in final if self.language and piece.kind == HUNK and piece not in code
        )
        return DamagedFile(self.path, self.ref, self.base, lines, tuple(final.values()), self.language, comments)

    @property
    def _comments(self) -> frozenset[int]:
        return self.old_outline.comment_rows

    def _gaps(self) -> Iterator[tuple[range, range]]:
        """The unpaired old and new rows before each pair, and after the last."""
        i = j = 0
        for old_row, new_row in [*self.pairs, (len(self.old), len(self.new))]:
            yield range(i, old_row), range(j, new_row)
            i, j = old_row + 1, new_row + 1

    def _claim_definitions(self) -> None:
        paired = {row for _, row in self.pairs}
        written = [found for found in self.new_outline.definitions if found.name_row not in paired]
        redefined = {key for found in written for key in _keys(found)}
        deleted = {found for found in self.old_outline.definitions if found.name_row in self.missing}
        inhabited = {
            found.block for found in self.old_outline.definitions if found not in deleted or _keys(found) <= redefined
        }
        intact = {
            old for old, new in self.pairs if self.old_keys[old] == self.new_keys[new] and all(self.old_keys[old])
        }
        rewritten: set[int] = set()
        for found in self.old_outline.definitions:
            if found not in deleted:
                continue
            if _keys(found) <= redefined:
                if intact.isdisjoint(found.rows):  # moved or written anew; otherwise only its first line is edited
                    rewritten.update(found.rows)
                continue
            around = self.owners.get(found.name_row, self.whole)
            if around and (found.bound or (around.definition and around.definition.is_function)):
                continue  # no use without what is around it
            first = found.rows.start
            while first - 1 in self._comments and first - 1 in self.missing and not self._is_preamble(first - 1):
                first -= 1
            found = replace(found, block=None) if found.block in inhabited else found
            piece = Piece(self.path, found.kind, found.name_row + 1, definition=found)
            self.parents[piece] = around
            self.owners |= dict.fromkeys(self.missing.intersection(range(first, found.rows.stop)), piece)
        self.missing -= rewritten - self.owners.keys()

    def _is_preamble(self, row: int) -> bool:
        line = self.old[row]
        return line.lstrip().startswith((b"#!", b"//!")) or (row < 2 and b"coding" in line)

    def _separate_edits(self, old_rows: range, new_rows: range, keep_the_rest: bool) -> None:
        """Pair each row that the user wrote with the one that it replaces. Whole statements left over are deleted."""
        loose = [row for row in old_rows if row in self.missing and row not in self.owners and self.old[row].strip()]
        written = [row for row in new_rows if self.new[row].strip()]
        rewrites = pair_rewrites(
            {row: self.old_keys[row] for row in loose}, {row: self.new_keys[row] for row in written}
        )
        if rewrites is None or rewrites:
            left = set(loose) - {row for row, _ in rewrites} if rewrites and keep_the_rest else set()
            units = self.old_outline.units if self.language else {row: row + 1 for row in left}
            deleted = whole_units(left, units, self.old, b"".join(self.new[row] for row in written))
            self.missing -= set(old_rows) - deleted - self.owners.keys()
            self.beside_edits |= deleted
            self.pairs += rewrites if rewrites and deleted else ()

    def _claim_blank_lines(self, gap: range) -> None:
        """Blank lines go with the definition below them if the gap starts with one, else with the one above."""
        if not gap:
            return
        downward = not self.is_gone and bool(self.old[gap[0]].strip())
        owner = None
        for row in gap if downward else reversed(gap):
            if self.old[row].strip():
                owner = self.owners.get(row)
            elif owner and (row not in self.owners or self.owners[row] is self.parents[owner]):
                self.owners[row] = owner

    def _claim_hunks(self, gap: range, was_edited: bool) -> None:
        for is_loose, group in groupby(gap, lambda row: row in self.missing and row not in self.owners):
            rows = list(group)
            if is_loose and (not was_edited or any(self.old[row].strip() for row in rows)):
                piece = self.whole or Piece(self.path, HUNK, rows[0] + 1, beside_edit=rows[0] in self.beside_edits)
                self.parents[piece] = None
                self.owners |= dict.fromkeys(rows, piece)

    def _finished_pieces(self) -> dict[Piece, Piece]:
        sizes = Counter(self.owners.values())
        final: dict[Piece, Piece] = {}
        for piece, parent in self.parents.items():
            final[piece] = replace(piece, size=sizes[piece], parent=parent and final[parent])
        return final

    def _merged(self) -> Iterator[Line]:
        for old_rows, new_rows in self._gaps():
            restored = [Line(self.old[row], self.owners[row]) for row in old_rows if row in self.owners]
            split = self._place_among(new_rows, restored)
            yield from (self._users_line(row) for row in range(new_rows.start, split))
            yield from restored
            yield from (self._users_line(row) for row in range(split, min(new_rows.stop + 1, len(self.new))))

    def _place_among(self, new_rows: range, restored: list[Line]) -> int:
        """The user's row before which restored lines go: after those that continue what is above the gap."""
        if not restored or not new_rows:
            return new_rows.start
        if not restored[-1].text.endswith(b"\n"):
            return new_rows.stop
        above = (found.rows.stop for found in self.new_outline.definitions if found.rows.start < new_rows.start)
        return max([new_rows.start, *(stop for stop in above if stop <= new_rows.stop)])

    def _users_line(self, row: int) -> Line:
        text = self.new[row]
        if text.endswith(b"\n"):
            return Line(text)
        return Line(text, ending=b"\r\n" if self.old and self.old[0].endswith(b"\r\n") else b"\n")
