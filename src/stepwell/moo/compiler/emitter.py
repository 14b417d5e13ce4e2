"""Collects the Python statements of one function, and the places in it at which a task can wait."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from stepwell.moo.compiler import templates
from stepwell.moo.compiler.facts import Facts
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.runtime.frames import PREFIX
from stepwell.moo.syntax import tree
from stepwell.moo.world.caches import Caches

# Python refuses 20 nested blocks. This leaves room for the function's own, and for those of one operation.
MAX_BLOCKS = 12
RESUME = """
if seeking:
    seeking, site, act.line = False, SITE, LINE
    RESULT = yield from waiting
"""
Code = ast.expr
Lines = list[ast.stmt]


class Unit(NamedTuple):
    """What a program's functions share: the main one, and one for each fork."""

    program: tree.Program
    facts: Facts
    names: Mapping[str, Any]  # the globals that the code starts with
    caches: Caches
    inline: Mapping[str, Builtin]  # those that can be called without ceremony
    debug: bool  # else an error is the value of the operation that failed
    #: "trace" tells a run of every line. "watch" tells a server's debugger only of those that it has asked for.
    stepping: Literal["trace", "watch"] | None = None
    resume_at: Any = None  # the node at which the function is entered, if not at its start


class Live:
    """Values that have been worked out and will be needed again, on top of those of the constructs further out."""

    __slots__ = ("codes", "count", "nodes", "outer")

    def __init__(self, outer: "Live | None", nodes: Sequence[Any], codes: Sequence[Code], count: int) -> None:
        self.outer = outer
        self.nodes = nodes
        self.codes = codes  # each is a name or a constant
        self.count = count  # only so many of them


class Site(NamedTuple):
    """A call, or the start of a statement, at which a task may be waiting when the world is saved."""

    node: Any
    live: Live | None

    def held(self) -> Iterator[tuple[Any, Code]]:
        live = self.live
        while live is not None:
            yield from zip(live.nodes[: live.count], live.codes, strict=False)
            live = live.outer


class Loop:
    def __init__(self, *names: str | None) -> None:
        self.names = names
        self.left_by: dict[str, int] = {}  # the label of each keyword that has to be raised to get here


class Emitter:
    def __init__(self, unit: Unit, *, waits: bool) -> None:
        self.unit = unit
        self.facts = unit.facts
        self.waits = waits  # else the function is no generator
        self.namespace = dict(unit.names)
        self.line = 1
        self.lines: Lines = []
        self.names = ["site", "seeking", *(PREFIX + name for name in unit.program.variables)]  # the function's own
        #: The loops around this point. None is a barrier that Python's break, continue and return must not cross.
        self.exits: list[Loop | None] = []
        self.meter: ast.Constant | None = None  # the ticks charged for the straight run of code that this is in
        self.ticks = 0  # on all the meters so far
        self.in_use = 0  # temporaries
        self.live: Live | None = None
        self.sites: list[Site] = []
        self.entry: tuple[Site, ast.stmt] | None = None  # where it resumes
        self.needs_activation = False
        self._temporaries = self._blocks = 0

    def emit(self, template: str, **parts: Any) -> None:
        self.needs_activation |= templates.mentions_activation(template)
        self.lines += templates.statements(template)(parts, self.line)

    def code(self, template: str, **parts: Any) -> Code:
        self.needs_activation |= templates.mentions_activation(template)
        made: Code = templates.expression(template)(parts, self.line)
        return made

    def name(self, name: str) -> ast.Name:
        return ast.Name(name, templates.LOAD, lineno=self.line, col_offset=0)

    def variable(self, name: str) -> ast.Name:
        return self.name(PREFIX + name)

    def constant(self, value: Any) -> Code:
        if type(value) in (int, float, str):
            return ast.Constant(value, lineno=self.line, col_offset=0)
        name = f"k{len(self.namespace)}"
        self.namespace[name] = value
        return self.name(name)

    def temporary(self) -> ast.Name:
        self.in_use += 1
        name = f"t{self.in_use}"
        if self.in_use > self._temporaries:
            self._temporaries = self.in_use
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

    def keep(self, node: Any, atom: Code) -> Code:
        """Have this node's value saved with a task that waits in the rest of the construct."""
        self.live = Live(self.live, [node], [atom], 1)
        return atom

    def may_wait(self, node: Any, template: str, result: Code, **parts: Any) -> None:
        """Emit code that sets `site` to SITE before it yields, and that leaves its value in RESULT."""
        parts |= {"SITE": len(self.sites), "LINE": self.line, "RESULT": result}
        self.sites.append(Site(node, self.live))
        self.emit(template, **parts)
        if node is self.unit.resume_at:
            self.emit(RESUME, **parts)
            self.entry = self.sites[-1], self.lines[-1]

    def counter(self) -> ast.Constant:
        """A number that can be set after the code that uses it is emitted."""
        return ast.Constant(0, lineno=self.line, col_offset=0)

    def start_meter(self) -> None:
        self.meter = self.counter()
        self.emit("task.fuel -= TICKS", TICKS=self.meter)

    def tick(self) -> None:
        """Ticks are charged ahead, for a whole run of code at once."""
        if self.meter is None:
            self.start_meter()
        assert self.meter is not None and isinstance(self.meter.value, int)
        self.meter.value += 1
        self.ticks += 1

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
        """Around a construct that opens so many Python blocks. If that is too many, it gets a function of its own."""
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
            call = " return\n yield\nyield from inner()" if self.waits else "inner()"
            self.emit(f"def inner():\n SHARE\n BODY\n{call}", SHARE=self.shared(), BODY=body)
        self._blocks = before

    def shared(self) -> Lines:
        """Lets a nested function set all of this one's names, those still to come included."""
        return [ast.Nonlocal(self.names, lineno=self.line, col_offset=0)]
