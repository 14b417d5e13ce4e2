"""The scopes of one Python module: where each name is bound, and where it is used."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

_PREFIX = re.compile(r"(\w*[^\W_]_)(?:%s|\{\w*\})?")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Import(NamedTuple):
    module: str  # with its leading dots
    name: str = ""  # empty for `import module`


@dataclass(eq=False)
class Scope:
    path: str
    node: ast.AST
    parent: "Scope | None" = None
    bindings: "dict[str, list[Binding]]" = field(default_factory=lambda: defaultdict(list))
    outer_names: set[str] = field(default_factory=set)  # declared global or nonlocal

    def find(self, name: str, row: int) -> "list[Binding]":
        """The bindings that a use of `name` at `row` can see."""
        scope: Scope | None = self
        while scope:
            found = scope.bindings.get(name, []) if name not in scope.outer_names or not scope.parent else []
            if scope is self:  # straight-line code cannot see what is bound further down
                above = [binding for binding in found if binding.row < row]
                found = above if above or isinstance(scope.node, ast.ClassDef) else found
            if found and (scope is self or not isinstance(scope.node, ast.ClassDef)):
                return found
            scope = scope.parent
        return []


@dataclass(eq=False)
class Binding:
    scope: Scope
    row: int
    value: Import | Scope | ast.expr | None = None  # a scope stands for a class, or for an instance of it


Used = ast.Name | ast.Attribute | Import | str  # a string is the start of a name that is put together


class Use(NamedTuple):
    scope: Scope
    row: int
    what: Used
    guarded: bool  # it stands in a `try` that has handlers


class ModuleScopes:
    """The result of one pass over a module. It keeps its own stack, since generated code can nest deeply."""

    def __init__(self, path: str, tree: ast.Module) -> None:
        self.top = Scope(path, tree)
        self.uses: list[Use] = []
        self._pending: list[tuple[ast.AST, Scope, bool]] = [(tree, self.top, False)]
        self._values: dict[ast.AST, ast.expr] = {}  # by the name that is assigned to
        self._set_from_inside: dict[str, Binding] = {}
        while self._pending:
            node, self._scope, self._guarded = self._pending.pop()
            self._visit(node)
        for name, binding in self._set_from_inside.items():  # a global that only a function ever assigns
            self.top.bindings.setdefault(name, [binding])

    def _queue(self, nodes: Sequence[ast.AST | None], scope: Scope | None = None, *, guarded: bool = False) -> None:
        self._pending += [(node, scope or self._scope, guarded or self._guarded) for node in reversed(nodes) if node]

    def _bind(self, name: str, line: int, value: Import | Scope | ast.expr | None = None) -> None:
        self._scope.bindings[name].append(Binding(self._scope, line - 1, value))
        if name in self._scope.outer_names:
            self._set_from_inside.setdefault(name, self._scope.bindings[name][-1])

    def _use(self, line: int, what: Used) -> None:
        self.uses.append(Use(self._scope, line - 1, what, self._guarded))

    def _visit(self, node: ast.AST) -> None:
        if isinstance(node, _FUNCTIONS):
            self._function(node)
        elif isinstance(node, ast.ClassDef):
            inner = Scope(self.top.path, node, self._scope)
            self._bind(node.name, node.lineno, inner)
            self._queue([*node.decorator_list, *node.bases, *node.keywords])
            self._queue(node.body, inner)
        elif isinstance(node, _COMPREHENSIONS):
            first, *others = node.generators
            parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
            self._queue([first.iter])
            self._queue([first.target, *first.ifs, *others, *parts], Scope(self.top.path, node, self._scope))
        elif isinstance(node, ast.Try) and node.handlers:
            self._queue([*node.handlers, *node.orelse, *node.finalbody])
            self._queue(node.body, guarded=True)
        else:
            self._record_uses(node)
            self._record_bindings(node)
            self._queue([*ast.iter_child_nodes(node), *_quoted_types(node)])

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        inner, signature = Scope(self.top.path, node, self._scope), node.args
        positional = [*signature.posonlyargs, *signature.args]
        for parameter in filter(None, [*positional, *signature.kwonlyargs, signature.vararg, signature.kwarg]):
            is_self = isinstance(self._scope.node, ast.ClassDef) and parameter.arg in ("self", "cls")
            inner.bindings[parameter.arg].append(Binding(inner, -1, self._scope if is_self else None))
        self._queue([signature])
        if isinstance(node, ast.Lambda):
            self._queue([node.body], inner)
        else:
            self._bind(node.name, node.lineno)
            self._queue([*node.decorator_list, node.returns, *_quoted_types(node)])
            self._queue(node.body, inner)

    def _record_uses(self, node: ast.AST) -> None:
        match node:
            case ast.Name(ctx=ast.Load() | ast.Del()) | ast.Attribute(ctx=ast.Load()):
                self._use(node.end_lineno or node.lineno, node)
            case ast.Constant(value=str(text)) if prefix := _PREFIX.fullmatch(text):
                self._use(node.lineno, prefix[1])
            case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str(name))]):
                self._use(node.lineno, ast.Attribute(owner, name))
            case ast.AugAssign(target=ast.Name() as target):
                self._use(target.lineno, target)
            case ast.Assign(targets=[ast.Name(id="__all__")]):
                for listed in _strings(node.value):
                    self._use(listed.lineno, ast.Name(str(listed.value)))

    def _record_bindings(self, node: ast.AST) -> None:
        match node:
            case ast.Name(ctx=ast.Store()):
                self._bind(node.id, node.lineno, self._values.get(node))
            case ast.Assign(targets=[target]):
                self._values[target] = node.value
            case ast.Global() | ast.Nonlocal():
                self._scope.outer_names.update(node.names)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                self._bind(name, node.lineno)
            case ast.Import():
                for alias in node.names:
                    bound = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._bind(alias.asname or bound, alias.lineno, Import(bound))
                    self._use(alias.lineno, Import(alias.name))
            case ast.ImportFrom():
                for alias in node.names:
                    imported = Import("." * node.level + (node.module or ""), alias.name)
                    self._bind(alias.asname or alias.name, alias.lineno, imported)
                    self._use(alias.lineno, imported)


def _strings(node: ast.AST) -> Iterator[ast.Constant]:
    return (part for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str))


def _quoted_types(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions in `node`'s forward references, such as `x: "Node"`, placed at the strings' lines."""
    types: list[ast.AST | None] = [getattr(node, "annotation", None), getattr(node, "returns", None)]
    match node:
        case ast.Call(func=ast.Name(id="cast") | ast.Attribute(attr="cast")):
            types += node.args[:1]
        case ast.Call(func=ast.Name(id="TypeVar") | ast.Attribute(attr="TypeVar")):
            types += [*node.args[1:], *node.keywords]
        case ast.Subscript(value=ast.Name(id=name) | ast.Attribute(attr=name)) if name[0].isupper():
            types += [] if name.isupper() or name == "Literal" else [node.slice]
    for quoted in (string for each in types if each for string in _strings(each)):
        with suppress(SyntaxError, ValueError):
            yield ast.increment_lineno(
                ast.parse(" ".join(str(quoted.value).split()), mode="eval").body, quoted.lineno - 1
            )
