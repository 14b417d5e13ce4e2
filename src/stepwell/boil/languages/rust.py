"""Rust: items, with their attributes."""

import re
from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from stepwell.boil.languages.outline import Definition, Language, Mention, Reach, is_comment, rows, text, walk

_KINDS = {
    "function_item": "function",
    "function_signature_item": "function",
    "struct_item": "type",
    "enum_item": "type",
    "union_item": "type",
    "type_item": "type",
    "trait_item": "trait",
    "impl_item": "impl",
    "const_item": "variable",
    "static_item": "variable",
    "macro_definition": "macro",
    "mod_item": "module",
    "use_declaration": "import",
}
_NAMES = ("identifier", "type_identifier", "field_identifier")


class Rust(Language):
    name = "Rust"
    suffixes = (".rs",)
    grammar = staticmethod(tree_sitter_rust.language)
    is_compiled = True

    def describe(self, node: Node, scope: tuple[str, ...]) -> Definition | None:
        kind = _KINDS.get(node.type)
        if kind is None:
            return None
        attributes, names = _attributes(node), _names(node)
        owner = node.parent.parent if node.parent else None
        if kind == "function" and owner and owner.type in ("impl_item", "trait_item"):
            kind = "method"
        serves_trait = bool(owner and owner.type == "impl_item" and owner.child_by_field_name("trait"))
        implicit = (
            kind in ("import", "module")  # a trait is imported for its methods, and never named again
            or names == ("main",)
            or any(re.search(r"\b(test|no_mangle)\b", text(attribute)) for attribute in attributes)
            or serves_trait
        )
        span = range(min(part.start_point.row for part in (node, *attributes)), rows(node).stop)
        return Definition(kind, names, span, node.start_point.row, scope, implicit, bound=serves_trait)

    def mentions(self, source: bytes) -> Iterator[Mention]:
        for node in walk(self.parse(source)):
            parent = node.parent
            if node.type == "mod_item":
                yield Mention.at(node, Reach.MODULE, text(node.child_by_field_name("name")))
            elif node.type == "string_content":  # format strings capture names
                yield from (Mention.at(node, Reach.GLOBAL, name) for name in re.findall(r"\{(\w+)", text(node)))
            elif node.type in _NAMES and parent and not _is_declared(node, parent):
                yield Mention.at(node, Reach.MEMBER)


def _is_declared(name: Node, parent: Node) -> bool:
    return parent.type in _KINDS and parent.child_by_field_name("name") == name


def _attributes(item: Node) -> list[Node]:
    found, above = [], item.prev_named_sibling
    while above and (above.type == "attribute_item" or is_comment(above)):
        if not is_comment(above):
            found.append(above)
        above = above.prev_named_sibling
    return found


def _names(item: Node) -> tuple[str, ...]:
    if item.type == "impl_item":  # wanted whenever its type is
        subject = item.child_by_field_name("type") or item
        return (text(subject.child_by_field_name("type") or subject),)
    if item.type == "use_declaration":
        return tuple(re.findall(r"(\w+|\*)\s*[,;}]", text(item)))
    return (text(item.child_by_field_name("name")),)
