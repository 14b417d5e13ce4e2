"""JavaScript: functions, classes, methods, imports, variables and exports."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import tree_sitter_javascript
from tree_sitter import Node

from stepwell.boil.languages.outline import Definition, Language, Mention, Reach, is_field, rows, text, walk

IMPLIED_ENDINGS = ("", ".js", ".json", ".cjs", "/index.js")  # as Node completes a path
_KINDS = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "class_declaration": "class",
    "method_definition": "method",
}
_FUNCTIONS = ("function_expression", "arrow_function", "generator_function")
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")
_CALLED_BY_THE_LANGUAGE = ("constructor", "toString", "toJSON", "valueOf", "then", "[")


class JavaScript(Language):
    name = "JavaScript"
    suffixes = (".js", ".mjs", ".cjs", ".jsx")
    grammar = staticmethod(tree_sitter_javascript.language)

    def describe(self, node: Node, scope: tuple[str, ...]) -> Definition | None:
        if node.parent is None or node.parent.type == "export_statement":
            return None
        inner = node.child_by_field_name("declaration") or node
        kind, names = _classify(inner)
        if kind == "variable" and node.parent.type not in ("program", "class_body"):
            return None
        implicit = inner.type == "field_definition" or any(name.startswith(_CALLED_BY_THE_LANGUAGE) for name in names)
        implicit = implicit or any(child.type == "default" for child in node.children)
        name_row = (inner.child_by_field_name("name") or inner).start_point.row
        return Definition(kind, names, rows(node), name_row, scope, implicit, bound=inner.type == "field_definition")

    def mentions(self, source: bytes) -> Iterator[Mention]:
        for node in walk(self.parse(source)):
            parent = node.parent
            if parent is None:
                continue
            if is_field(node, "import_specifier", "name") or is_field(node, "export_specifier", "name"):
                yield Mention.at(node, Reach.GLOBAL)
            elif node.type == "shorthand_property_identifier_pattern" or is_field(node, "pair_pattern", "key"):
                yield Mention.at(node, Reach.MEMBER)
            elif is_field(node, "member_expression", "property"):
                yield Mention.at(node, Reach.MEMBER, called=is_field(parent, "call_expression", "function"))
            elif node.type in ("identifier", "shorthand_property_identifier"):
                yield Mention.at(node, Reach.FILE, called=is_field(node, "call_expression", "function"))
            elif node.type == "string_fragment" and text(node).startswith(("./", "../")):
                yield Mention.at(node, Reach.MODULE, PurePosixPath(text(node)).stem)


def _classify(node: Node) -> tuple[str, tuple[str, ...]]:
    """A node's kind and the names that it defines: none, if it is no definition."""
    if node.type in _KINDS:
        return _KINDS[node.type], (text(node.child_by_field_name("name")),)
    if node.type == "import_statement":
        return "import", bound_in(node)
    if node.type == "field_definition":
        return "variable", (text(node.child_by_field_name("property")),)
    if node.type == "pair" and _kind_of(node.child_by_field_name("value")) == "function":
        return "method", (text(node.child_by_field_name("key")).strip("'\""),)
    if node.type in ("lexical_declaration", "variable_declaration"):
        parts = [part for part in node.named_children if part.type == "variable_declarator"]
        names = tuple(name for part in parts for name in bound_in(part.child_by_field_name("name") or part))
        return _kind_of(parts[0].child_by_field_name("value") if len(parts) == 1 else None), names
    assignment = node.named_child(0) if node.type == "expression_statement" else None
    if assignment and assignment.type == "assignment_expression":
        owner, _, name = text(assignment.child_by_field_name("left")).rpartition(".")
        if owner.endswith(("exports", ".prototype")) and name.isidentifier():
            return _kind_of(assignment.child_by_field_name("right")), (name,)
    return "", ()


def _kind_of(value: Node | None) -> str:
    if value and value.type in _FUNCTIONS:
        return "function"
    return "import" if text(value).startswith("require(") else "variable"


def bound_in(node: Node) -> tuple[str, ...]:
    """The names that a pattern binds, without those in its default values."""

    def is_default(part: Node) -> bool:
        return any(is_field(part, pattern, "right") for pattern in ("assignment_pattern", "object_assignment_pattern"))

    return tuple(text(part) for part in walk(node, is_default) if part.type in _BINDINGS and not is_default(part))
