"""The project's source files, as they read with everything restored."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from stepwell.boil.deletions.align import split_lines
from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import FILE, Piece, module_name
from stepwell.boil.errors import Unsafe
from stepwell.boil.languages import LANGUAGES, language_of
from stepwell.boil.languages.outline import Definition, Language, Mention
from stepwell.boil.repository.files import Tree

_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)


@dataclass(frozen=True)
class Source:
    """One source file, and the piece that each of its rows belongs to."""

    language: Language
    data: bytes
    owners: tuple[Piece | None, ...] = ()  # empty unless the file is damaged

    def owner(self, row: int) -> Piece | None:
        return self.owners[row] if row < len(self.owners) else None

    def last_byte(self, row: int) -> int:
        """The offset of the row's last character that is not blank."""
        start, stop = self._row_starts[row : row + 2]
        return start + max(0, len(self.data[start:stop].rstrip()) - 1)

    @cached_property
    def _row_starts(self) -> list[int]:
        return list(accumulate(map(len, split_lines(self.data)), initial=0))

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.language.outline(self.data).definitions

    @cached_property
    def mentions(self) -> list[Mention]:
        return list(self.language.mentions(self.data))


class Codebase:
    """All files of the project. Each is read when it is first asked for."""

    def __init__(self, damage: Damage, tree: Tree, undamaged: Iterable[str]) -> None:
        self.damage, self._tree = damage, tree
        self.paths = frozenset({*undamaged, *damage.files})
        self._sources: dict[str, Source | None] = {
            path: Source(file.language, file.full.data, tuple(line.piece for line in file.lines))
            for path, file in damage.files.items()
            if file.language
        }

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            self._sources[path] = self._read(path)
        return self._sources[path]

    def _read(self, path: str) -> Source | None:
        with suppress(Unsafe, OSError):
            content = self._tree.read(path) if path.endswith(_SUFFIXES) and path not in self.damage.files else None
            if content and not content.link and (language := language_of(path, content.data)):
                return Source(language, content.data)
        return None

    @cached_property
    def affected(self) -> dict[str, Source]:
        """The damaged source files, and those that spell the name of something deleted."""
        found = {path: source for path in self.damage.files if (source := self.source(path))}
        pieces = self.damage.everything
        deleted = {name.encode() for piece in pieces for name in piece.names}
        deleted |= {module_name(piece.path).encode(errors="replace") for piece in pieces if piece.kind == FILE}
        for path in sorted(self.paths - found.keys()) if found else ():
            source = self._read(path)
            if source and not deleted.isdisjoint(re.findall(rb"[\w$\x80-\xff]+", source.data)):
                found[path] = self._sources[path] = source
        return found
