"""Statements.

MOO's `finally` does not become Python's, which would also run when a killed task's generator is dropped. Instead, what
leaves such a block early is caught, and raised again after the clean-up. A `break`, `continue` or `return` that has to
get through one, or out of several loops, travels as a `Leave` exception.
"""

import ast
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.moo.compiler import survey
from stepwell.moo.compiler.assignments import set_variable, variable_changed
from stepwell.moo.compiler.emitter import Code, Lines, Loop, Unit
from stepwell.moo.compiler.expressions import FORGIVE, Expressions
from stepwell.moo.runtime.forks import ForkBody
from stepwell.moo.runtime.realm import Runner
from stepwell.moo.syntax import tree

WATCH = """
if task.stepped or LINE in breaks:
    site, act.line = SITE, LINE
    yield from reach(act, locals())
"""
# Counting ticks is a third of a tight loop's time. So it runs as many rounds as it can surely afford, and then pays.
BATCHED_FOR = """
while LEFT := ITEMS.__length_hint__():
    if task.fuel < 0: yield from task.breathe(act, LINE)
    try:
        for VALUE in islice(ITEMS, max(task.fuel, 0) // MOST + 1): BODY
        else: continue
        break
    finally: task.fuel -= TICKS * (LEFT - ITEMS.__length_hint__())
"""
TRY_EXCEPT = """
try:
    BODY
    ERROR = None
except catchable as error:
    ERROR = CATCH(act, error, CODES)
"""
TRY_FINALLY = """
try:
    BODY
    PENDING = None
except Leave as leave:
    PENDING = leave.with_traceback(None)
except catchable as error:
    PENDING = caught(act, error, None)
CLEANUP
if PENDING is not None: raise PENDING
"""


class Statements(Expressions):
    def __init__(self, unit: Unit, *, waits: bool) -> None:
        super().__init__(unit, waits=waits)
        self._reached = 0  # the source line that the debugger was last told of

    @abstractmethod
    def fork_body(self, body: tree.Block) -> Runner: ...

    def check_limits(self) -> None:
        """Only a call or a loop can make a program run long, so limits are checked only there."""
        self.start_meter()
        self.emit("if task.fuel < 0: yield from task.breathe(act, LINE)", LINE=self.line)

    def statements(self, block: tree.Block) -> None:
        for statement in block:
            in_use, live = self.in_use, self.live
            self._statement(statement)
            self.in_use, self.live = in_use, live

    def _reach(self, node: tree.Statement | tree.Arm | tree.Handler) -> None:
        self.line = node.line.printed
        if self.unit.stepping == "trace" and node.line.written != self._reached:
            self._reached = node.line.written
            self.emit("load((yield from trace.reach(LINE, locals())))", LINE=node.line.written)
        elif self.unit.stepping == "watch" and not tree.is_comment(node):
            self.may_wait(node, WATCH, self.name("t0"))
        elif node is self.unit.resume_at:
            self.may_wait(node, "pass", self.name("t0"))

    def _block(self, block: tree.Block) -> Lines:
        line, self.meter = self.line, None
        with self.captured() as lines:
            self.statements(block)
        self.line, self.meter = line, None
        return lines

    def _statement(self, node: tree.Statement) -> None:
        if not isinstance(node, tree.While | tree.If):
            self._reach(node)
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
        self._reach(arms[0])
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
            self._reach(node)
            if node.name is None:
                condition = self.test(node.condition)
            else:
                set_variable(self, node.name, self.value(node.condition))
                condition = self.variable(node.name)
            self.emit("if not CONDITION: break", CONDITION=condition)
            self.statements(node.body)

    def _for(self, node: tree.ForEach | tree.ForRange) -> None:
        key = None
        if isinstance(node, tree.ForRange):
            items = self.code("each_between(BOUNDS)", BOUNDS=self.operands([node.first, node.last]))
        else:
            key = node.key
            items = self.code("each(A)" if key is None else "each_keyed(A)", A=self.value(node.subject))
        if self.unit.debug:
            items = self.stored(items)
        else:
            items, attempt = self.stored(self.code("()")), items
            with self._forgiving():
                self.emit("ITEMS = ATTEMPT", ITEMS=items, ATTEMPT=attempt)
        self.keep(node, items)
        if self._can_batch(node):
            self._batched_for(node, items)
            return
        head = "for VALUE in ITEMS: BODY" if key is None else "for t0, VALUE in ITEMS: BODY"
        with self._loop(head, Loop(node.name, key), None, VALUE=self.variable(node.name), ITEMS=items):
            variable_changed(self, node.name)
            if key is not None:
                set_variable(self, key, self.name("t0"))
            self.statements(node.body)

    def _can_batch(self, node: tree.ForEach | tree.ForRange) -> bool:
        counts = isinstance(node, tree.ForRange) and self.facts.of(node).kind is int
        return counts and self.unit.stepping is None and survey.only_computes(node.body, self.unit.inline)

    def _batched_for(self, node: tree.ForEach | tree.ForRange, items: Code) -> None:
        ticks, most, before = self.counter(), self.counter(), self.ticks
        parts = {"VALUE": self.variable(node.name), "ITEMS": items, "LEFT": self.temporary(), "MOST": most}
        with self._loop(BATCHED_FOR, Loop(node.name), ticks, TICKS=ticks, LINE=self.constant(self.line), **parts):
            variable_changed(self, node.name)
            self.statements(node.body)
        most.value = self.ticks - before

    @contextmanager
    def _loop(self, head: str, loop: Loop, meter: ast.Constant | None = None, **parts: Code) -> Iterator[None]:
        """If it is given a meter for the start of each round, the head sees to the limits."""
        line = self.line
        with self.blocks(3 if meter is None else 5):
            self.exits.append(loop)
            with self.captured() as body:
                self.meter = meter
                if meter is None:
                    self.check_limits()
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
        loops = [loop for loop in self.exits if loop is not None]
        loop = next(loop for loop in reversed(loops) if node.loop is None or node.loop in loop.names)
        if loop is self.exits[-1]:
            self.emit(node.keyword)
        else:
            label = loop.left_by[node.keyword] = (loops.index(loop) + 1) * (1 if node.keyword == "break" else -1)
            self.emit("raise Leave(LABEL, 0)", LABEL=label)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Without the `d` flag, a statement that cannot start is passed over."""
        with self.captured() as attempt:
            yield
        self.emit("ATTEMPT" if self.unit.debug else FORGIVE, ATTEMPT=attempt, RESULT=self.temporary())

    def _fork(self, node: tree.Fork) -> None:
        self.tick()
        program = self.unit.program._replace(body=node.body)
        first_line = node.line.printed + 1
        body = ForkBody(self.fork_body(node.body), program, first_line, node.name)
        delay = self.value(node.delay)
        with self._forgiving():
            child = self.temporary()
            parts = {"BODY": self.constant(body), "DELAY": delay, "LINE": self.line, "CHILD": child}
            self.emit("act.line = LINE\nCHILD = yield from fork(act, BODY, DELAY, locals())", **parts)
            self.meter = None
            if node.name is not None:
                set_variable(self, node.name, child)

    def _try_except(self, node: tree.TryExcept) -> None:
        self.tick()
        live = self.live
        catch = self.name("caught" if any(handler.name for handler in node.handlers) else "caught_quietly")
        codes, error = [self.codes(handler) for handler in node.handlers], self.temporary()
        with self.blocks(1):
            self.emit(TRY_EXCEPT, BODY=self._block(node.body), ERROR=error, CODES=codes, CATCH=catch)
        bodies, self.live = [], live
        for handler in node.handlers:
            with self.captured() as lines:
                if handler.name is not None:
                    set_variable(self, handler.name, self.code("exception_list(act, ERROR)", ERROR=error))
                self._reach(handler)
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
            self.keep(node, pending)
            self.emit(TRY_FINALLY, BODY=body, PENDING=pending, CLEANUP=self._block(node.cleanup))
