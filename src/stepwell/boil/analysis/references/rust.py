"""Rust: by name alone. The compiler checks all the code that it builds, so the trials correct what this misses."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from stepwell.boil.analysis.references.resolver import Kind, Place, Reference, Resolver
from stepwell.boil.analysis.sources import Codebase
from stepwell.boil.languages.outline import Reach
from stepwell.boil.languages.rust import Rust


class RustResolver(Resolver):
    def __init__(self, codebase: Codebase, opened: Collection[str]) -> None:
        super().__init__(codebase, opened)
        self._items: dict[str, list[Place]] = defaultdict(list)
        for path, source in codebase.affected.items():
            for found in source.definitions if isinstance(source.language, Rust) else ():
                for name in () if found.kind in ("method", "impl", "import") else found.names:
                    self._items[name].append(Place(path, found.name_row))

    def references(self, path: str) -> Iterator[Reference]:
        file = PurePosixPath(path)
        for mention in self._codebase.affected[path].mentions:
            row, name = mention.row, mention.name
            if mention.reach is Reach.MODULE:
                folders = (file.parent, file.with_suffix(""))
                files = (f"{folder / name}{ending}" for folder in folders for ending in (".rs", "/mod.rs"))
                yield Reference(Kind.LINK, row, name, [Place(one) for one in files if one in self._codebase.paths][:1])
                continue
            # The name may as well be a local variable's, so surviving code is left to the compiler.
            items = self._items.get(name, [])
            items = [place for place in items if place.path == path] or (items if len(items) == 1 else [])
            yield Reference(Kind.OPTIONAL, row, name, items)
            yield Reference(Kind.MEMBER, row, name)
