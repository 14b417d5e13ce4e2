"""Python syntax trees from templates. A name in capitals is a hole."""

import ast
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

# Takes what goes in the holes, and the line that the nodes are to carry.
Builder = Callable[[Mapping[str, Any], int], Any]
LOAD = ast.Load()


@cache
def mentions_activation(template: str) -> bool:
    return re.search(r"\bact\b", template) is not None


@cache
def statements(template: str) -> Builder:
    return _builder(ast.parse(template).body)


@cache
def expression(template: str) -> Builder:
    return _builder(ast.parse(template, mode="eval").body)


def _builder(node: Any) -> Builder:
    if isinstance(node, list):
        return _sequence([_builder(item) for item in node])
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Name) and node.value.id.isupper():
        return _statement_hole(node.value.id)
    if isinstance(node, ast.Name) and node.id.isupper():
        return _hole(node.id, node.ctx)
    kind = type(node)
    fields = dict(ast.iter_fields(node))
    varying = [(name, _builder(fields.pop(name))) for name in list(fields) if _has_line(fields[name])]
    fields["col_offset"] = 0

    def build(parts: Mapping[str, Any], line: int) -> Any:
        return kind(lineno=line, **fields, **{name: child(parts, line) for name, child in varying})

    return build if hasattr(node, "lineno") else lambda _parts, _line: node


def _has_line(field: Any) -> bool:
    return any(map(_has_line, field)) if isinstance(field, list) else hasattr(field, "lineno")


def _sequence(builders: list[Builder]) -> Builder:
    """A hole in a list of statements or arguments may be filled with several."""

    def build(parts: Mapping[str, Any], line: int) -> list[Any]:
        made = []
        for builder in builders:
            item = builder(parts, line)
            made += item if type(item) is list else [item]
        return made

    return build


def _statement_hole(name: str) -> Builder:
    def build(parts: Mapping[str, Any], line: int) -> Any:
        part = parts[name]
        if type(part) is list:
            return part or ast.Pass(lineno=line, col_offset=0)
        return ast.Expr(part, lineno=line, col_offset=0)

    return build


def _hole(name: str, context: ast.expr_context) -> Builder:
    def build(parts: Mapping[str, Any], line: int) -> Any:
        part = parts[name]
        if isinstance(context, ast.Store):
            return ast.Name(part.id, context, lineno=line, col_offset=0)
        return part if isinstance(part, ast.AST | list) else ast.Constant(part, lineno=line, col_offset=0)

    return build
