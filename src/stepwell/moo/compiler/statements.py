"""Statements, and the function around them.

MOO's `finally` does not become Python's, which would also run when a killed task's generator is dropped. Instead, what
leaves such a block early is caught, and raised again after the clean-up. A `break`, `continue` or `return` that has to
get through one, or out of several loops, travels as a `Leave` exception.
"""

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from stepwell.moo.builtins.declare import Builtin
from stepwell.moo.compiler.assignments import set_variable, variable_changed
from stepwell.moo.compiler.emitter import Code, Lines, Loop, Unit
from stepwell.moo.compiler.expressions import SHRUG, Expressions
from stepwell.moo.compiler.facts import COUNT, TRUTH, Fact, Facts
from stepwell.moo.runtime.activation import CODE_FILE, CONSTANTS, Context, Runner
from stepwell.moo.runtime.forks import ForkBody
from stepwell.moo.syntax import room_to_recurse, tree
from stepwell.moo.values import MooList, Obj

FUNCTION = """
def run(act, given=None):
    if False:
        DECLARE
        yield
    task = act.task
    PRESETS
    BODY
"""
BODY = """
try:
    LINES
    return 0
except Leave as leave:
    return leave.value
except unwinding as error:
    raise noted(act, error) from None
"""
STEPPED = """
def load(given):
    SHARE
    LOADS
load(given or {})
trace = enter(act, FORKED)
try: BODY
finally: trace.leave(locals())
"""
TRY_EXCEPT = """
try:
    BODY
    ERROR = None
except catchable as error:
    ERROR = caught(act, error, CODES)
"""
TRY_FINALLY = """
try:
    BODY
    PENDING = None
except Leave as leave:
    PENDING = leave
except catchable as error:
    PENDING = caught(act, error, None)
CLEANUP
if PENDING is not None: raise PENDING
"""
# The variables that every activation starts with.
PRESETS = {
    **{name: f"act.context.{name}" for name in Context._fields},
    "this": "act.this",
    "verb": "act.name",
    "args": "act.args",
    "caller": "act.called_by",
}
PRESET_FACTS = {name: Fact(type(value)) for name, value in CONSTANTS.items()} | dict.fromkeys(PRESETS, Fact())
PRESET_FACTS |= {"verb": Fact(str), "args": Fact(MooList), "player": Fact(Obj)}


def compile_program(
    program: tree.Program,
    namespace: dict[str, Any],
    direct: Mapping[str, Builtin],
    *,
    debug: bool = True,
    stepping: bool = False,
    given: bool = False,
) -> Runner:
    """With `given`, the function takes variables to start with. When `stepping`, the namespace must have `enter`."""
    unit = Unit(program, Facts(), namespace, direct, debug, stepping)
    with room_to_recurse():
        if debug:
            results = {name: _result(direct[name]) for name in program.builtins if name in direct}
            unit.facts.infer(program, None if given or stepping else PRESET_FACTS, results)
        return Statements(unit).function(program.body, given)


def _result(builtin: Builtin) -> Fact:
    if not builtin.is_pure:  # a verb may come to stand in for it
        return Fact()
    if builtin.result is bool or builtin.name == "length":
        return TRUTH if builtin.result is bool else COUNT
    return Fact(builtin.result if builtin.result in (int, float, str, Obj) else None)


class Statements(Expressions):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self._labels = 0
        self._reached = 0  # the source line that the debugger was last told of

    def function(self, body: tree.Block, given: bool) -> Runner:
        self.line = body[0].line.printed if body else 1
        with self.captured() as lines:
            self._check_limits()
            self._statements(body)
        with self.captured() as loads:
            for name in self.unit.program.variables:
                self.emit("if NAME in given: VARIABLE = given[NAME]", NAME=name, VARIABLE=self.variable(name))
        with self.captured() as whole:
            self.emit(BODY, LINES=lines)
        if self.unit.stepping:
            with self.captured() as stepped:
                forked = body is not self.unit.program.body
                self.emit(STEPPED, SHARE=self.shared(), LOADS=loads, BODY=whole, FORKED=forked)
            whole = stepped
        elif given:
            whole = loads + whole
        with self.captured() as declarations:
            for name in self.names:
                self.emit("NAME = None", NAME=self.name(name))
        self.emit(FUNCTION, DECLARE=declarations, PRESETS=self._presets(), BODY=whole)
        made: dict[str, Runner] = {}
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # of `5[1]`, which is never reached
            exec(compile(ast.Module(self.lines, []), CODE_FILE, "exec", dont_inherit=True), self.unit.namespace, made)
        return made["run"]

    def _presets(self) -> Lines:
        with self.captured() as lines:
            for name in self.unit.program.variables:
                if name in PRESETS or name in CONSTANTS:
                    value = self.code(PRESETS[name]) if name in PRESETS else self.constant(CONSTANTS[name])
                    self.emit("VARIABLE = VALUE", VARIABLE=self.variable(name), VALUE=value)
        return lines

    def _check_limits(self) -> None:
        """Only a call or a loop can make a program run long, so limits are checked only there."""
        self.start_meter()
        self.emit("if task.fuel < 0: yield from task.breathe(act, LINE)", LINE=self.line)

    def _reach(self, line: tree.Line) -> None:
        self.line = line.printed
        if self.unit.stepping and line.written != self._reached:
            self._reached = line.written
            self.emit("load((yield from trace.reach(LINE, locals())))", LINE=line.written)

    def _statements(self, block: tree.Block) -> None:
        for statement in block:
            in_use = self.in_use
            self._statement(statement)
            self.in_use = in_use

    def _block(self, block: tree.Block) -> Lines:
        line, self.meter = self.line, None
        with self.captured() as lines:
            self._statements(block)
        self.line, self.meter = line, None
        return lines

    def _statement(self, node: tree.Statement) -> None:
        if not isinstance(node, tree.While):
            self._reach(node.line)
        match node:
            case tree.Evaluate(_, value):
                code = self.value(value)
                if not isinstance(value, tree.Assign):
                    self.emit("VALUE", VALUE=code)
            case tree.Return(_, value):
                code = self.constant(0) if value is None else self.value(value)
                self.emit("raise Leave(0, VALUE)" if None in self.exits else "return VALUE", VALUE=code)
            case tree.Jump():
                self._jump(node)
            case tree.If(_, arms, otherwise):
                self._if(arms, otherwise)
            case tree.While():
                self._while(node)
            case tree.ForEach() | tree.ForRange():
                self._for(node)
            case tree.Fork():
                self._fork(node)
            case tree.TryExcept():
                self._try_except(node)
            case tree.TryFinally():
                self._try_finally(node)

    def _if(self, arms: tuple[tree.Arm, ...], otherwise: tree.Block) -> None:
        self._reach(arms[0].line)
        self.tick()
        condition, yes = self.test(arms[0].condition), self._block(arms[0].body)
        if len(arms) == 1:
            no = self._block(otherwise)
        else:
            with self.captured() as no:
                self._if(arms[1:], otherwise)
        self.emit("if CONDITION: YES\nelse: NO", CONDITION=condition, YES=yes, NO=no)

    def _while(self, node: tree.While) -> None:
        self.line = node.line.printed
        with self._loop("while True: BODY", Loop(node.name)):
            self._reach(node.line)
            if node.name is None:
                condition = self.test(node.condition)
            else:
                set_variable(self, node.name, self.value(node.condition))
                condition = self.variable(node.name)
            self.emit("if not CONDITION: break", CONDITION=condition)
            self._statements(node.body)

    def _for(self, node: tree.ForEach | tree.ForRange) -> None:
        key = None
        if isinstance(node, tree.ForRange):
            items = self.code("each_between(BOUNDS)", BOUNDS=self.operands([node.first, node.last]))
        else:
            key = node.key
            items = self.code("each(A)" if key is None else "each_keyed(A)", A=self.value(node.subject))
        if not self.unit.debug:
            items, attempt = self.stored(self.code("()")), items
            with self._forgiving():
                self.emit("ITEMS = ATTEMPT", ITEMS=items, ATTEMPT=attempt)
        head = "for VALUE in ITEMS: BODY" if key is None else "for t0, VALUE in ITEMS: BODY"
        with self._loop(head, Loop(node.name, key), VALUE=self.variable(node.name), ITEMS=items):
            variable_changed(self, node.name)
            if key is not None:
                set_variable(self, key, self.name("t0"))
            self._statements(node.body)

    @contextmanager
    def _loop(self, head: str, loop: Loop, **parts: Code) -> Iterator[None]:
        line = self.line
        with self.blocks(3):
            self.exits.append(loop)
            with self.captured() as body:
                self._check_limits()
                self.tick()
                self._reached = 0
                yield
            self.exits.pop()
            self.line, self.meter = line, None
            with self.captured() as whole:
                self.emit(head, BODY=self._landing(body, loop.left_by.get("continue")), **parts)
            self.lines += self._landing(whole, loop.left_by.get("break"))

    def _landing(self, lines: Lines, label: int | None) -> Lines:
        if label is None:
            return lines
        with self.captured() as guarded:
            self.emit("try: LINES\nexcept Leave as leave:\n if leave.label != LABEL: raise", LINES=lines, LABEL=label)
        return guarded

    def _jump(self, node: tree.Jump) -> None:
        loop = next(loop for loop in reversed(self.exits) if loop and (node.loop is None or node.loop in loop.names))
        if loop is self.exits[-1]:
            self.emit(node.keyword)
        else:
            self._labels += 1
            self.emit("raise Leave(LABEL, 0)", LABEL=loop.left_by.setdefault(node.keyword, self._labels))

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Without the `d` flag, a statement that cannot start is passed over."""
        with self.captured() as attempt:
            yield
        self.emit("ATTEMPT" if self.unit.debug else SHRUG, ATTEMPT=attempt, RESULT=self.temporary())

    def _fork(self, node: tree.Fork) -> None:
        self.tick()
        program = self.unit.program._replace(body=node.body)
        first_line = node.line.printed + 1
        body = ForkBody(Statements(self.unit).function(node.body, given=True), program, first_line, node.name)
        delay = self.value(node.delay)
        with self._forgiving():
            parts = {"BODY": self.constant(body), "DELAY": delay}
            child = self._call("fork(act, BODY, DELAY, locals())", **parts)
            if node.name is not None:
                set_variable(self, node.name, child)

    def _try_except(self, node: tree.TryExcept) -> None:
        self.tick()
        codes, error = [self.codes(handler.codes) for handler in node.handlers], self.temporary()
        with self.blocks(1):
            self.emit(TRY_EXCEPT, BODY=self._block(node.body), ERROR=error, CODES=codes)
        bodies = []
        for handler in node.handlers:
            with self.captured() as lines:
                if handler.name is not None:
                    set_variable(self, handler.name, self.code("described(act, ERROR)", ERROR=error))
                self._reach(handler.line)
                self.lines += self._block(handler.body)
            bodies.append(lines)
        chosen = bodies.pop()
        for wanted, body in reversed(list(zip(codes, bodies, strict=False))):
            with self.captured() as lines:
                self.emit(
                    "if position(ERROR.code, CODES): YES\nelse: NO", ERROR=error, CODES=wanted, YES=body, NO=chosen
                )
            chosen = lines
        self.emit("if ERROR is not None: CHOSEN", ERROR=error, CHOSEN=chosen)

    def _try_finally(self, node: tree.TryFinally) -> None:
        self.tick()
        pending = self.temporary()
        with self.blocks(1):
            self.exits.append(None)
            body = self._block(node.body)
            self.exits.pop()
            self.emit(TRY_FINALLY, BODY=body, PENDING=pending, CLEANUP=self._block(node.cleanup))
