"""JavaScript: names by their function's scope, and relative imports by the project's files."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Iterator

from tree_sitter import Node

from stepwell.boil.analysis.references.resolver import Kind, Place, Reference, Resolver
from stepwell.boil.languages.javascript import IMPLIED_ENDINGS, bound_in
from stepwell.boil.languages.outline import text, walk

_USES = ("identifier", "shorthand_property_identifier", "member_expression", "subscript_expression", "string")
_SCOPES = (
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
)
# On an object of unknown type, `x.push` most likely means the standard one.
_STANDARD_MEMBERS = re.compile(
    "add|apply|bind|call|catch|concat|delete|filter|find|forEach|get|has|includes|indexOf|join|keys|length|map|match"
    "|pop|push|replace|set|shift|slice|sort|split|test|then|toString|trim|values"
)

Rows = ChainMap[str, list[int]]  # where each name is declared


class JavaScriptResolver(Resolver):
    def references(self, path: str) -> Iterator[Reference]:
        source = self._codebase.affected[path]
        modules: dict[str, str] = {}  # by the variable that holds each
        uses = list(_uses(source.language.parse(source.data)))
        for node, _ in uses:
            if node.type == "string" and (file := self._locate(path, text(node)[1:-1])):
                statement = _importing(node)
                names = _taken_by(statement) if statement else []
                places = [Place(file), *(place for name in names for place in self._exported(file, name))]
                yield Reference(Kind.LINK if statement else Kind.OPTIONAL, node.start_point.row, file, places)
                modules |= dict.fromkeys(bound_in(statement) if statement else (), file)
        for node, scope in uses:
            row, name = node.start_point.row, text(node)
            if node.type == "member_expression":
                owner, name = (text(node.child_by_field_name(part)) for part in ("object", "property"))
                if file := path if owner in ("exports", "module.exports") else modules.get(owner):
                    yield Reference(Kind.LINK, row, name, self._exported(file, name))
                elif owner == "this" or not _STANDARD_MEMBERS.fullmatch(name):
                    yield Reference(Kind.MEMBER, row, name)
            elif node.type == "subscript_expression":  # a table of functions, from which any may be picked
                table = (text(node.child_by_field_name("object")),)
                entries = [Place(path, found.name_row) for found in source.definitions if found.scope == table]
                yield Reference(Kind.OPTIONAL, row, name, entries)
            elif node.type != "string":
                yield Reference(Kind.NAME, row, name, [Place(path, found) for found in scope.get(name, ())])

    def _locate(self, importer: str, spelling: str) -> str | None:
        if spelling.partition("/")[0] not in (".", ".."):
            return None
        stem = posixpath.join(posixpath.dirname(importer), spelling)
        paths = (posixpath.normpath(stem + ending) for ending in IMPLIED_ENDINGS)
        return next((path for path in paths if path in self._codebase.paths), None)

    def _exported(self, path: str, name: str) -> list[Place]:
        source = self._codebase.affected.get(path)
        return [Place(path, found.name_row) for found in (source.definitions if source else ()) if name in found.names]


def _uses(root: Node) -> Iterator[tuple[Node, Rows]]:
    """Each identifier, member and string, with its scope. The scopes are complete only once all are listed."""
    pending: list[tuple[Node, Rows]] = [(root, ChainMap())]
    while pending:
        node, scope = pending.pop()
        if node.type in _USES:
            yield node, scope
        if node.type.endswith(("_declaration", "_declarator")):
            _declare(scope, node.child_by_field_name("name"))
        elif node.type == "import_clause":
            _declare(scope, node)
        elif node.type == "for_in_statement" and node.child_by_field_name("kind"):
            _declare(scope, node.child_by_field_name("left"))
        if node.type in _SCOPES or node.type == "catch_clause":
            scope = scope.new_child()
            _declare(scope, node.child_by_field_name("parameters") or node.child_by_field_name("parameter"))
            _declare(scope, node.child_by_field_name("name") if node.type == "function_expression" else None)
        pending += [(child, scope) for child in node.named_children]


def _declare(scope: Rows, pattern: Node | None) -> None:
    for name in bound_in(pattern) if pattern else ():
        assert pattern is not None
        scope.maps[0].setdefault(name, []).append(pattern.start_point.row)


def _importing(string: Node) -> Node | None:
    """The import, export or `require` that names a module with this string, with the variable that it sets."""
    parent = string.parent
    if parent and parent.type in ("import_statement", "export_statement"):
        return parent
    call = parent and parent.parent
    if call and text(call.child_by_field_name("function")) == "require":
        is_assigned = call.parent and call.parent.type == "variable_declarator"
        return call.parent.child_by_field_name("name") if call.parent and is_assigned else string
    return None


def _taken_by(statement: Node) -> list[str]:
    """The exports that a statement picks by name."""
    return [
        text(part.child_by_field_name("name") or part.child_by_field_name("key") or part)
        for part in walk(statement)
        if part.type
        in ("import_specifier", "export_specifier", "pair_pattern", "shorthand_property_identifier_pattern")
    ]
