"""Collects the Python statements of one function."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from stepwell.moo.builtins.declare import Builtin
from stepwell.moo.compiler import templates
from stepwell.moo.compiler.facts import Facts
from stepwell.moo.runtime.activation import PREFIX
from stepwell.moo.syntax import tree

# Python refuses 20 nested blocks. This leaves room for the function's own, and for those of one operation.
MAX_BLOCKS = 12
Code = ast.expr
Lines = list[ast.stmt]


class Unit(NamedTuple):
    """What a program's functions share: the main one, and one for each fork."""

    program: tree.Program
    facts: Facts
    namespace: dict[str, Any]
    direct: Mapping[str, Builtin]  # those that can be called without ceremony
    debug: bool  # else an error is the value of the operation that failed
    stepping: bool


class Loop:
    def __init__(self, *names: str | None) -> None:
        self.names = names
        self.left_by: dict[str, int] = {}  # the label of each keyword that has to be raised to get here


class Emitter:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.facts = unit.facts
        self.line = 1
        self.lines: Lines = []
        self.names = [PREFIX + name for name in unit.program.variables]  # all the function's own, as they come
        #: The loops around this point. None is a barrier that Python's break, continue and return must not cross.
        self.exits: list[Loop | None] = []
        self.meter: ast.Constant | None = None  # the ticks charged for the straight run of code that this is in
        self.in_use = 0  # temporaries
        self._blocks = 0

    def emit(self, template: str, **parts: Any) -> None:
        self.lines += templates.statements(template)(parts, self.line)

    def code(self, template: str, **parts: Any) -> Code:
        made: Code = templates.expression(template)(parts, self.line)
        return made

    def name(self, name: str) -> ast.Name:
        return ast.Name(name, ast.Load(), lineno=self.line, col_offset=0)

    def variable(self, name: str) -> ast.Name:
        return self.name(PREFIX + name)

    def constant(self, value: Any) -> Code:
        if type(value) in (int, float, str):
            return self.code("VALUE", VALUE=value)
        name = f"k{len(self.unit.namespace)}"
        self.unit.namespace[name] = value
        return self.name(name)

    def temporary(self) -> ast.Name:
        self.in_use += 1
        name = f"t{self.in_use}"
        if self.in_use > len(self.names) - len(self.unit.program.variables):
            self.names.append(name)
        return self.name(name)

    def stored(self, value: Code) -> ast.Name:
        result = self.temporary()
        self.emit("RESULT = VALUE", RESULT=result, VALUE=value)
        return result

    def atom(self, value: Code) -> Code:
        """Code that can be used more than once."""
        return value if isinstance(value, ast.Name | ast.Constant) else self.stored(value)

    def all_of(self, conditions: list[Code]) -> Code:
        if len(conditions) < 2:
            return conditions[0] if conditions else self.code("True")
        return ast.BoolOp(ast.And(), conditions, lineno=self.line, col_offset=0)

    def start_meter(self) -> None:
        self.meter = ast.Constant(0, lineno=self.line, col_offset=0)
        self.emit("task.fuel -= TICKS", TICKS=self.meter)

    def tick(self) -> None:
        """Ticks are charged ahead, for a whole run of code at once."""
        if self.meter is None:
            self.start_meter()
        assert self.meter is not None and isinstance(self.meter.value, int)
        self.meter.value += 1

    @contextmanager
    def captured(self) -> Iterator[Lines]:
        """What is emitted meanwhile goes to a list of its own. It may not run, so a meter started there ends there."""
        outer, meter, self.lines = self.lines, self.meter, []
        yield self.lines
        self.lines = outer
        if self.meter is not meter:
            self.meter = None

    @contextmanager
    def blocks(self, count: int) -> Iterator[None]:
        """Around a construct that opens so many Python blocks. If that is too many, it gets a generator of its own."""
        before = self._blocks
        if before + count <= MAX_BLOCKS:
            self._blocks += count
            yield
        else:
            self._blocks = count
            self.exits.append(None)
            with self.captured() as body:
                yield
            self.exits.pop()
            self.emit(
                "def inner():\n SHARE\n BODY\n return\n yield\nyield from inner()", SHARE=self.shared(), BODY=body
            )
        self._blocks = before

    def shared(self) -> Lines:
        """Lets a nested function set all of this one's names, those still to come included."""
        self.temporary()  # there must be one
        return [ast.Nonlocal(self.names, lineno=self.line, col_offset=0)]
