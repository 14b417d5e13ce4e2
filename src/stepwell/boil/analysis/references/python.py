"""Python: names by their scopes, imports by the project's files, and attributes by what they are taken from."""

import ast
import builtins
import io
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from stepwell.boil.analysis.references.python_scopes import Binding, Import, ModuleScopes, Scope, Use
from stepwell.boil.analysis.references.resolver import Kind, Place, Reference, Resolver
from stepwell.boil.analysis.sources import Codebase, Source
from stepwell.boil.languages.outline import Reach

# On an object of unknown type, `x.append` most likely means the standard one.
_STANDARD_MEMBERS = frozenset(
    name for kind in (str, bytes, list, dict, set, int, io.StringIO, re.Pattern, re.Match) for name in dir(kind)
)
_BUILTINS = frozenset(dir(builtins))
_OUTSIDE = PurePosixPath("/")  # stands for any module that is not the project's

Namespace = PurePosixPath | Scope  # a module, by its path without a suffix, or a class


@dataclass
class _Meaning:
    """What an expression stands for: the lines that it takes to get there, and the namespaces that it may be."""

    places: list[Place] = field(default_factory=list)
    namespaces: list[Namespace] = field(default_factory=list)

    def add(self, other: "_Meaning") -> None:
        self.places += [place for place in other.places if place not in self.places]
        self.namespaces += [namespace for namespace in other.namespaces if namespace not in self.namespaces]


class PythonResolver(Resolver):
    def __init__(self, codebase: Codebase, opened: Collection[str]) -> None:
        super().__init__(codebase, opened)
        self._scopes: dict[str, ModuleScopes | None] = {}
        self._bound: dict[Binding, _Meaning] = {}
        self._members: dict[tuple[Namespace, str], _Meaning] = {}
        files = [PurePosixPath(path).with_suffix("") for path in codebase.paths if path.endswith(".py")]
        self._modules = {module for file in files for module in (file, *file.parents)}
        self._top_level: dict[str, list[PurePosixPath]] = defaultdict(list)
        for module in sorted(self._modules):
            if str(module.parent / "__init__.py") not in codebase.paths:
                self._top_level[module.name].append(module)

    def references(self, path: str) -> Iterable[Reference]:
        with suppress(RecursionError):  # a chain of hundreds of calls
            if scopes := self._scopes_of(path):
                return [reference for use in scopes.uses for reference in self._resolve(use)]
        return _by_name_alone(path, self._codebase.affected[path])

    def _scopes_of(self, path: str) -> ModuleScopes | None:
        if path not in self._scopes:
            source, self._scopes[path] = self._codebase.source(path), None
            # To Python a lone CR ends a line, so its line numbers would not be ours.
            if source and not re.search(rb"\r(?!\n)", source.data):
                with (
                    suppress(SyntaxError, ValueError, RecursionError, MemoryError),
                    warnings.catch_warnings(action="ignore"),
                ):
                    self._scopes[path] = ModuleScopes(path, ast.parse(source.data))
        return self._scopes[path]

    def _resolve(self, use: Use) -> Iterator[Reference]:
        link, what = Kind.OPTIONAL if use.guarded else Kind.LINK, use.what
        if isinstance(what, str):
            yield Reference(Kind.PREFIX, use.row, what)
        elif isinstance(what, Import):
            yield Reference(link, use.row, what.name or what.module, self._imported(use.scope.path, what).places)
        elif isinstance(what, ast.Name):
            bindings = self._visible(use.scope, what.id, use.row)
            # A parameter has no row of its own: it is there whenever its function is.
            rows = [use.row if binding.row < 0 else binding.row for binding in bindings]
            yield Reference(Kind.NAME, use.row, what.id, [Place(use.scope.path, row) for row in rows])
            yield Reference(link, use.row, what.id, self._name(use.scope, what.id, use.row).places)
        else:
            places = self._evaluate(use.scope, what).places
            yield Reference(link, use.row, what.attr, places)
            owners = self._evaluate(use.scope, what.value).namespaces
            if not places and what.attr not in _STANDARD_MEMBERS and all(isinstance(one, Scope) for one in owners):
                yield Reference(Kind.MEMBER, use.row, what.attr)

    def _visible(self, scope: Scope, name: str, row: int) -> list[Binding]:
        """The name's bindings, or else the star imports that may provide it."""
        if found := scope.find(name, row):
            return found
        stars = [(star, self._starred(star, name)) for star in scope.find("*", row)]
        ours = [star for star, meaning in stars if meaning.places]
        return ours or [star for star, meaning in stars if _OUTSIDE in meaning.namespaces and name not in _BUILTINS]

    def _name(self, scope: Scope, name: str, row: int) -> _Meaning:
        meaning = _Meaning()
        for binding in self._visible(scope, name, row):
            meaning.add(self._value(binding, name))
        return meaning

    def _value(self, binding: Binding, name: str) -> _Meaning:
        value = binding.value
        if isinstance(value, Import) and value.name == "*":
            return self._starred(binding, name)
        if binding not in self._bound:
            meaning = self._bound[binding] = _Meaning()  # stored first, which ends a circle of definitions
            if isinstance(value, Import):
                meaning.add(self._imported(binding.scope.path, value))
            elif isinstance(value, Scope):
                meaning.namespaces.append(value)
            elif value:
                meaning.namespaces += self._evaluate(binding.scope, value).namespaces
        return self._bound[binding]

    def _evaluate(self, scope: Scope, node: ast.expr) -> _Meaning:
        meaning = _Meaning()
        match node:
            case ast.Name():
                return self._name(scope, node.id, node.lineno - 1)
            case ast.Attribute():
                for owner in self._evaluate(scope, node.value).namespaces:
                    meaning.add(self._member(owner, node.attr))
            case ast.Call(func=ast.Name(id="super")) if scope.parent:
                meaning.namespaces += self._bases(scope.parent)
            case ast.Call():
                meaning.namespaces += (
                    one for one in self._evaluate(scope, node.func).namespaces if isinstance(one, Scope)
                )
        return meaning

    def _bases(self, scope: Scope) -> list[Namespace]:
        if not (isinstance(scope.node, ast.ClassDef) and scope.parent):
            return []
        plain = (base.value if isinstance(base, ast.Subscript) else base for base in scope.node.bases)
        return [found for base in plain for found in self._evaluate(scope.parent, base).namespaces]

    def _member(self, owner: Namespace, name: str) -> _Meaning:
        if (owner, name) not in self._members:
            meaning = self._members[owner, name] = _Meaning()
            scope = owner if isinstance(owner, Scope) else self._top_scope(owner)
            for binding in self._own_bindings(scope, name) if scope else ():
                meaning.places.append(Place(binding.scope.path, binding.row))
                meaning.add(self._value(binding, name))
            if isinstance(owner, Scope):
                for base in (base for base in self._bases(owner) if not meaning.places):
                    meaning.add(self._member(base, name))
            elif owner / name in self._modules and not meaning.places:
                meaning.add(_Meaning([Place(self._file(owner / name))], [owner / name]))
            elif owner == _OUTSIDE:
                meaning.namespaces.append(_OUTSIDE)
        return self._members[owner, name]

    def _own_bindings(self, scope: Scope, name: str) -> list[Binding]:
        stars = (star for star in scope.bindings.get("*", ()) if self._starred(star, name).places)
        return scope.bindings.get(name) or list(stars)

    def _starred(self, star: Binding, name: str) -> _Meaning:
        assert isinstance(star.value, Import)
        return self._imported(star.scope.path, Import(star.value.module, name), with_files=False)

    def _imported(self, importer: str, imported: Import, *, with_files: bool = True) -> _Meaning:
        meaning, names = _Meaning(), imported.module.lstrip(".").split(".")
        for start in self._starts(importer, imported.module):
            modules = [start.joinpath(*names[:count]) for count in range(1, len(names) + 1)]
            if with_files:
                meaning.places += (Place(self._file(module)) for module in modules)
            if imported.name in ("", "*"):
                meaning.namespaces.append(modules[-1])
            else:
                meaning.add(self._member(modules[-1], imported.name))
                # In a package's own `from . import name`, the name is the submodule and not this very binding.
                if self._file(modules[-1]) == importer and (inner := modules[-1] / imported.name) in self._modules:
                    meaning.add(_Meaning([Place(self._file(inner))], [inner]))
        return meaning if meaning.places or meaning.namespaces else _Meaning([], [_OUTSIDE])

    def _starts(self, importer: str, module: str) -> list[PurePosixPath]:
        """The folders in which an import finds the module. sys.path is unknown, so the likeliest are taken."""
        here, names = PurePosixPath(importer), module.lstrip(".").split(".")
        if dots := len(module) - len(module.lstrip(".")):
            return list(here.parents)[dots - 1 : dots]
        found = [top.parent for top in self._top_level.get(names[0], ()) if top.joinpath(*names[1:]) in self._modules]
        opened = [start for start in found if self._file(start.joinpath(*names)) in self._opened]
        return opened or [start for start in found if start in here.parents or start.name in ("src", "lib")]

    def _file(self, module: PurePosixPath) -> str:
        package = str(module / "__init__.py")
        return package if package in self._codebase.paths else f"{module}.py"

    def _top_scope(self, module: PurePosixPath) -> Scope | None:
        scopes = self._scopes_of(self._file(module)) if module in self._modules else None
        return scopes.top if scopes else None


def _by_name_alone(path: str, source: Source) -> Iterator[Reference]:
    """The references in a file that `ast` cannot read, such as one for another version of Python."""
    places = defaultdict(list)
    for found in source.definitions:
        for name in () if found.kind == "method" else found.names:
            places[name].append(Place(path, found.name_row))
    for mention in source.mentions:
        if mention.reach is Reach.FILE:
            yield Reference(Kind.NAME, mention.row, mention.name, places[mention.name])
        elif mention.reach is Reach.MEMBER and mention.name not in _STANDARD_MEMBERS:
            yield Reference(Kind.MEMBER, mention.row, mention.name)
