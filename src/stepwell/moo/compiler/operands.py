"""What every kind of expression needs in order to compile those within it.

Compiling one may emit statements, and gives Python code for its value. That code changes nothing, but it may raise, and
must be used once, before anything else is emitted; `operands` keeps that order for an operation with several.
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from stepwell.moo.compiler.emitter import Code, Emitter, Live, Unit
from stepwell.moo.runtime.frames import PREFIX
from stepwell.moo.syntax import tree
from stepwell.moo.syntax.tree import Expression, Items
from stepwell.moo.values import fold
from stepwell.moo.world.objects import BUILT_IN

GET_CACHED = "CACHE.holder.value if SUBJECT is CACHE.subject else get_cached(act, SUBJECT, NAME, CACHE)"


class Operands(Emitter, ABC):
    def __init__(self, unit: Unit, *, waits: bool) -> None:
        super().__init__(unit, waits=waits)
        self.subjects: list[Code] = []  # of the brackets around this point
        self._assigning: dict[int, bool] = {}  # by the node's id

    @abstractmethod
    def value(self, node: Expression) -> Code: ...

    def operands(self, nodes: Sequence[Expression | tree.Splice], *, atoms: bool = False) -> list[Code]:
        codes: list[Code] = []
        settled, outer = 0, self.live
        for node in nodes:
            self.live = live = Live(outer, nodes, codes, len(codes))
            with self.captured() as lines:
                code = self._spliced(node) if isinstance(node, tree.Splice) else self.value(node)
                code = self.atom(code) if atoms else code
            if lines:
                if variables_change := self.assigns(node):
                    live.codes = codes = codes.copy()  # where the earlier sites find them stays as it is
                self._settle(codes, 0 if variables_change else settled, variables_change)
                self.lines += lines
                settled = len(codes)
            codes.append(code)
        self.live = outer
        return codes

    def assigns(self, node: tuple[Any, ...]) -> bool:
        """Whether working this out may change a variable."""
        if type(node) is tuple:
            return any(self.assigns(child) for child in node if isinstance(child, tuple))
        if id(node) not in self._assigning:
            self._assigning[id(node)] = isinstance(node, tree.Assign | tree.Scatter) or self.assigns(tuple(node))
        return self._assigning[id(node)]

    def integer_checks(self, operands: list[tuple[Expression, Code]]) -> list[Code]:
        return [self.code("type(A) is int", A=code) for node, code in operands if self.facts.of(node).kind is not int]

    def list_of(self, items: Items, codes: list[Code] | None = None, *, checked: bool = False) -> Code:
        """The size of one with splices is always checked."""
        codes = self.operands(items) if codes is None else codes
        if items:
            self.tick()
        if not any(isinstance(item, tree.Splice) for item in items):
            return self.code("listed((ITEMS,), limits)" if checked else "MooList((ITEMS,))", ITEMS=codes)
        parts = [c if isinstance(i, tree.Splice) else self.code("(A,)", A=c) for i, c in zip(items, codes, strict=True)]
        return self.code("joined((PARTS,), limits)", PARTS=parts)

    @contextmanager
    def indexing(self, subject: Code) -> Iterator[None]:
        self.subjects.append(subject)
        yield
        self.subjects.pop()

    def get_property(self, subject: Code, name: Code) -> Code:
        """Both are atoms."""
        if (key := property_key(name)) is None:
            return self.code("get_property(act, SUBJECT, NAME)", SUBJECT=subject, NAME=name)
        if key in BUILT_IN:
            return self.code("get_built_in(act, SUBJECT, KEY)", SUBJECT=subject, KEY=key)
        return self.code(
            GET_CACHED, SUBJECT=subject, NAME=name, CACHE=self.constant(self.unit.caches.for_property(key))
        )

    def check_is_set(self, atom: Code) -> None:
        """A copy would do that too, but would be a second holder of the value."""
        if isinstance(atom, ast.Name) and atom.id.startswith(PREFIX):
            self.emit("VARIABLE", VARIABLE=atom)

    def _spliced(self, node: tree.Splice) -> Code:
        code = self.value(node.value)
        return code if self.facts.of(node.value).kind is tuple else self.code("as_list(A)", A=code)

    def _settle(self, codes: list[Code], start: int, variables_change: bool) -> None:
        """Work out earlier operands now, since statements are about to come between them and their use."""
        for place in range(start, len(codes)):
            code = codes[place]
            if not isinstance(code, ast.Name):
                codes[place] = self.atom(code)
            elif code.id.startswith(PREFIX) and variables_change:
                codes[place] = self.stored(code)
            else:
                self.check_is_set(code)


def property_key(name: Code) -> str | None:
    return fold(name.value) if isinstance(name, ast.Constant) and isinstance(name.value, str) else None
