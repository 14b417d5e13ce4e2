"""Python syntax trees from templates. A name in capitals is a hole.

Filling templates is most of the work of compiling, so each is itself compiled, once, to a function that builds it.
"""

import ast
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

# Takes what goes in the holes, and the line that the nodes are to carry.
Builder = Callable[[Mapping[str, Any], int], Any]
LOAD, STORE = ast.Load(), ast.Store()


@cache
def mentions_activation(template: str) -> bool:
    return re.search(r"\bact\b", template) is not None


@cache
def statements(template: str) -> Builder:
    return _builder(ast.parse(template).body)


@cache
def expression(template: str) -> Builder:
    return _builder(ast.parse(template, mode="eval").body)


def _builder(root: Any) -> Builder:
    names: dict[str, Any] = {"ast": ast, "one": _one, "several": _several, "target": _target, "block": _block}

    def source(node: Any) -> str:
        if isinstance(node, list):  # a hole in a list of statements or arguments may be filled with several
            return "[" + ", ".join(item_source(item) for item in node) + "]"
        if hole := _hole(node):
            return f"{'target' if isinstance(node.ctx, ast.Store) else 'one'}(parts[{hole!r}], line)"
        if not hasattr(node, "lineno"):  # it is the same in every tree
            names[name := f"fixed{len(names)}"] = node
            return name
        fields = "".join(f"{source(value)}, " for _, value in ast.iter_fields(node))
        return f"ast.{type(node).__name__}({fields}lineno=line, col_offset=0)"

    def item_source(node: Any) -> str:
        if isinstance(node, ast.Expr) and (hole := _hole(node.value)):
            return f"*block(parts[{hole!r}], line)"
        if (hole := _hole(node)) and not isinstance(node.ctx, ast.Store):
            return f"*several(parts[{hole!r}], line)"
        return source(node)

    builder: Builder = eval(f"lambda parts, line: {source(root)}", names)
    return builder


def _hole(node: Any) -> str:
    return node.id if isinstance(node, ast.Name) and node.id.isupper() else ""


def _one(part: Any, line: int) -> ast.AST:
    return part if isinstance(part, ast.AST) else ast.Constant(part, lineno=line, col_offset=0)


def _several(part: Any, line: int) -> list[Any]:
    return part if type(part) is list else [_one(part, line)]


def _target(part: ast.Name, line: int) -> ast.Name:
    return ast.Name(part.id, STORE, lineno=line, col_offset=0)


def _block(part: Any, line: int) -> list[Any]:
    if type(part) is list:
        return part or [ast.Pass(lineno=line, col_offset=0)]
    return [ast.Expr(part, lineno=line, col_offset=0)]
