"""Python: functions, classes, methods, imports and variables."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

import tree_sitter_python
from tree_sitter import Node

from stepwell.boil.languages.outline import Definition, Language, Mention, Reach, is_field, rows, text, walk

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_NAMED = ("function_definition", "class_definition")
_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:[.:]\w+)*")


class Python(Language):
    name = "Python"
    suffixes = (".py", ".pyi", ".pyw")
    grammar = staticmethod(tree_sitter_python.language)

    def describe(self, node: Node, scope: tuple[str, ...]) -> Definition | None:
        names = _defined_by(node)
        if not names or node.parent is None or node.parent.type not in ("module", "block"):
            return None
        inner, around = _undecorated(node), _enclosing(node)
        if inner.type == "function_definition":
            kind = "method" if around == "class_definition" else "function"
            implicit = names[0].startswith(("__", "test", "setUp", "tearDown"))
        elif inner.type == "class_definition":
            kind, implicit = "class", False
        elif around == "function_definition":
            return None  # a local variable is part of its function's logic
        elif node.type in _IMPORTS:
            kind, implicit = "import", "*" in names or node.type == "future_import_statement"
        else:
            kind, implicit = "variable", around == "class_definition"
        bound = (kind == "variable" and implicit) or node.type == "future_import_statement"
        block = node.parent.start_byte if node.parent.type == "block" and _only_definitions(node.parent) else None
        return Definition(kind, names, rows(node), inner.start_point.row, scope, implicit, bound, block=block)

    def mentions(self, source: bytes) -> Iterator[Mention]:
        for node in walk(self.parse(source), skip=lambda node: node.type in _IMPORTS or _is_export_list(node)):
            if node.type in _IMPORTS:
                yield from _imported(node)
            elif _is_export_list(node):
                yield from (Mention.at(part, Reach.EXPORT) for part in walk(node) if part.type == "string_content")
            elif node.type == "string_content" and _DOTTED_NAME.fullmatch(text(node)):  # for getattr and mock.patch
                parts = re.split("[.:]", text(node))
                yield from (replace(Mention.at(node, Reach.MEMBER, part), quoted=True) for part in parts)
            elif node.type == "identifier":
                yield from _named(node)

    def errors(self, source: bytes) -> int:
        # The grammar lets an empty block through, so ask Python too.
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return 1 + super().errors(source)
        return 0


def statements(block: Node) -> list[Node]:
    return [child for child in block.named_children if not child.is_extra]


def _undecorated(node: Node) -> Node:
    return node.child_by_field_name("definition") or node


def _enclosing(node: Node) -> str:
    around = node.parent
    while around and around.type not in _NAMED:
        around = around.parent
    return around.type if around else "module"


def _only_definitions(block: Node) -> bool:
    return all(_defined_by(statement) for statement in statements(block))


def _defined_by(node: Node) -> tuple[str, ...]:
    if (inner := _undecorated(node)).type in _NAMED:
        return (text(inner.child_by_field_name("name")),)
    if node.type in _IMPORTS:
        names = [text(name.child_by_field_name("alias") or name) for name in node.children_by_field_name("name")]
        return tuple(name.partition(".")[0] for name in names) or ("*",)
    names = []
    assignment = node.named_child(0) if node.type == "expression_statement" else None
    while assignment and assignment.type == "assignment" and (left := assignment.child_by_field_name("left")):
        targets = walk(left, skip=lambda part: part.type in ("attribute", "subscript"))
        names += [text(target) for target in targets if target.type == "identifier"]
        assignment = assignment.child_by_field_name("right")
    return tuple(names)


def _is_export_list(node: Node) -> bool:
    return node.type == "assignment" and text(node.child_by_field_name("left")) == "__all__"


def _imported(node: Node) -> Iterator[Mention]:
    modules = [part for part in text(node.child_by_field_name("module_name")).split(".") if part]
    origin = modules[-1] if modules else ""
    yield from (Mention.at(node, Reach.MODULE, module) for module in modules)
    if any(child.type == "wildcard_import" for child in node.children):
        yield Mention.at(node, Reach.STAR, origin or "*")
    for imported in node.children_by_field_name("name"):
        for part in text(imported.child_by_field_name("name") or imported).split("."):
            yield Mention.at(imported, Reach.MODULE, part)
            if node.type == "import_from_statement":
                yield Mention.at(imported, Reach.GLOBAL, part, qualifier=origin)


def _named(node: Node) -> Iterator[Mention]:
    parent = node.parent
    assert parent is not None
    if is_field(node, "attribute", "attribute"):
        owner = text(parent.child_by_field_name("object")).rpartition(".")[2]
        yield Mention.at(node, Reach.MEMBER, called=is_field(parent, "call", "function"), qualifier=owner)
    elif parent.child_by_field_name("name") != node and parent.type != "parameters":
        yield Mention.at(node, Reach.FILE, called=is_field(node, "call", "function"))
        if _enclosing(node) == "class_definition":  # a class's body sees its methods
            yield Mention.at(node, Reach.MEMBER, qualifier="self")
