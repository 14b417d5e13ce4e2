"""Everything that the working tree lacks, compared with the ref."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from stepwell.boil.deletions.diff import diff_file
from stepwell.boil.deletions.pieces import DamagedFile, Piece, Selection, in_order
from stepwell.boil.errors import Unsafe
from stepwell.boil.repository.files import Content, Tree
from stepwell.boil.repository.git import Repository


@dataclass(frozen=True)
class Damage:
    """The files that lack something, by path."""

    files: Mapping[str, DamagedFile]
    edited: Mapping[str, Content] = field(default_factory=dict)  # the ref's version of each file the user wrote in
    blocked: Mapping[str, str] = field(default_factory=dict)  # why each of these cannot be restored

    @cached_property
    def everything(self) -> Selection:
        return frozenset(piece for file in self.files.values() for piece in file.pieces)

    @cached_property
    def by_id(self) -> Mapping[str, Piece]:
        return {piece.id: piece for piece in in_order(self.everything)}

    def render(self, chosen: Selection) -> dict[str, Content | None]:
        return {path: file.render(chosen) for path, file in self.files.items()}

    def complete(self, pieces: Iterable[Piece]) -> Selection:
        """`pieces`, with what surrounds them, and the smallest filling for any block that would be empty."""
        chosen = set(pieces)
        parents = {piece.parent for piece in chosen}
        chosen.update(outer for parent in parents if parent for outer in parent.with_parents())
        for path in {piece.path for piece in chosen}:
            for block in self.files[path].blocks:
                if chosen.isdisjoint(block) and (block[0].parent is None or block[0].parent in chosen):
                    chosen.add(min(block, key=lambda piece: piece.size))
        return frozenset(chosen)


def find_damage(
    repository: Repository, commit: str, originals: Mapping[str, Content | None], paths: Iterable[str] | None = None
) -> Damage:
    """Compare `paths`, or all files. `originals` stands in for files that an unfinished repair has already changed."""
    paths = {*repository.changed(commit), *originals} if paths is None else paths
    tree = Tree(repository.root)
    files, edited, blocked = {}, {}, {}
    for path, ref in repository.contents(commit, sorted(paths)).items():
        try:
            base = originals[path] if path in originals else tree.read(path)
        except Unsafe as refusal:
            blocked[path] = str(refusal)
            continue
        if base == ref:
            continue
        if file := diff_file(path, ref, base):
            files[path] = file
        best = file.full if file else base
        if best and (best.data, best.link) != (ref.data, ref.link):
            edited[path] = ref
    return Damage(files, edited, blocked)
