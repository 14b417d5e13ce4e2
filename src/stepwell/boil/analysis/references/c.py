"""C: declarations by what a file includes, and definitions as the linker would find them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from stepwell.boil.analysis.references.resolver import Kind, Place, Reference, Resolver
from stepwell.boil.analysis.sources import Codebase
from stepwell.boil.languages.c import C
from stepwell.boil.languages.outline import Definition, Reach

_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(?:if|elif)(.*)", re.MULTILINE)
_INCLUDE = re.compile(rb'[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)')


class _Declaration(NamedTuple):
    path: str
    found: Definition

    @property
    def place(self) -> Place:
        return Place(self.path, self.found.name_row)


class CResolver(Resolver):
    def __init__(self, codebase: Codebase, opened: Collection[str]) -> None:
        super().__init__(codebase, opened)
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(codebase.paths):
            self._by_file_name[posixpath.basename(path)].append(path)
        self._declared: dict[str, list[_Declaration]] = defaultdict(list)
        for path, source in codebase.affected.items():
            for found in source.definitions if isinstance(source.language, C) else ():
                for name in found.names:
                    self._declared[name].append(_Declaration(path, found))
        self._includes: dict[str, dict[int, list[str]]] = {}

    def references(self, path: str) -> Iterator[Reference]:
        source, visible = self._codebase.affected[path], self._with_includes(path)
        includes = self._includes_of(path)
        for row, files in includes.items():
            yield from (Reference(Kind.LINK, row, file, [Place(file)]) for file in files)
        # Nothing says which header declares what. So code takes all includes, and the macros that may configure them.
        last_include = max(includes, default=0)
        switches = (found for found in source.definitions if found.kind == "macro" and found.name_row < last_include)
        tested = self._tested_in(visible - {path})
        macros = [found.name_row for found in switches if found.names[0].encode() in tested]
        for found in source.definitions:
            if found.kind not in ("import", "macro"):
                above = [Place(path, row) for row in (*includes, *macros) if row < found.name_row]
                yield Reference(Kind.OPTIONAL, found.name_row, "#include", above)
            if found.kind == "prototype" and found.private:  # "declared static but never defined"
                bodies = [one.place for one in self._declared[found.names[0]] if one.path == path]
                yield Reference(Kind.LINK, found.name_row, found.names[0], bodies)
        for mention in source.mentions:
            if mention.reach is Reach.GLOBAL and mention.name in self._declared:
                yield from self._resolve(path, mention.row, mention.name, visible)

    def _resolve(self, path: str, row: int, name: str, visible: set[str]) -> Iterator[Reference]:
        everywhere = self._declared[name]
        near = [one for one in everywhere if one.path in visible]
        if not near and path.endswith(".h"):  # a header may lean on what its includers have included
            near = [one for one in everywhere if one.path.endswith(".h")]
        above = [one for one in near if one.path != path or one.found.name_row <= row]
        prototypes = [one for one in above if one.found.kind == "prototype"]
        yield Reference(Kind.NAME, row, name, [one.place for one in prototypes or above or near])
        far = []
        if not any(one.found.kind in ("function", "type") or one.found.private for one in near):
            far = [one for one in everywhere if one.path.endswith(".c") and _is_linkable(one.found)]
            # Several programs in one project may each define the name.
            far = [one for one in far if one.path in self._opened] or (far if near else [])
        yield Reference(Kind.LINK, row, name, [one.place for one in (*near, *far)])

    def _tested_in(self, paths: set[str]) -> set[bytes]:
        """The words in the conditionals of these files."""
        sources = filter(None, map(self._codebase.source, paths))
        lines = (line for source in sources for line in _CONDITIONAL.findall(source.data))
        return {word for line in lines for word in re.findall(rb"\w+", line)}

    def _with_includes(self, path: str) -> set[str]:
        found, pending = {path}, [path]
        while pending:
            new = {file for files in self._includes_of(pending.pop()).values() for file in files} - found
            found |= new
            pending += new
        return found

    def _includes_of(self, path: str) -> dict[int, list[str]]:
        """The project's files that each #include may mean, by its row."""
        if path not in self._includes:
            source = self._codebase.source(path)
            matches = enumerate(map(_INCLUDE.match, source.data.split(b"\n") if source else ()))
            self._includes[path] = {
                row: self._locate(path, match[1].decode(errors="replace")) for row, match in matches if match
            }
        return self._includes[path]

    def _locate(self, includer: str, spelling: str) -> list[str]:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), spelling))
        if beside in self._codebase.paths:
            return [beside]
        found = [
            path for path in self._by_file_name[posixpath.basename(spelling)] if f"/{path}".endswith(f"/{spelling}")
        ]
        return [path for path in found if path in self._opened] or found


def _is_linkable(found: Definition) -> bool:
    return found.kind in ("function", "variable") and not found.private and found.names != ("main",)
