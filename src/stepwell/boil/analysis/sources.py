"""The source files that matter to a repair, as they read with everything restored."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import FILE, Piece, module_name
from stepwell.boil.errors import Unsafe
from stepwell.boil.languages import LANGUAGES, language_of
from stepwell.boil.languages.outline import Language
from stepwell.boil.repository.files import Tree


@dataclass(frozen=True)
class Source:
    language: Language
    data: bytes
    owners: tuple[Piece | None, ...] = ()  # of each row, in a damaged file

    def owner(self, row: int) -> Piece | None:
        return self.owners[row] if row < len(self.owners) else None


def gather_sources(damage: Damage, tree: Tree, others: Iterable[str]) -> dict[str, Source]:
    """The damaged files, and those among `others` that spell the name of something deleted."""
    sources = {
        path: Source(file.language, file.full.data, tuple(line.piece for line in file.lines))
        for path, file in damage.files.items()
        if file.language
    }
    deleted = {name.encode() for piece in damage.everything for name in piece.names}
    deleted |= {module_name(piece.path).encode(errors="replace") for piece in damage.everything if piece.kind == FILE}
    suffixes = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
    for path in others if sources else ():
        if path in damage.files or not path.endswith(suffixes):
            continue
        with suppress(Unsafe, OSError):
            content = tree.read(path)
            if content is None or content.link or not (language := language_of(path, content.data)):
                continue
            if not deleted.isdisjoint(re.findall(rb"[\w$\x80-\xff]+", content.data)):
                sources[path] = Source(language, content.data)
    return sources
