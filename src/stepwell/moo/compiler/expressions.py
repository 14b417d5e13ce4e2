"""Expressions.

Compiling one may emit statements, and gives Python code for its value. That code changes nothing, but it may raise, and
must be used once, before anything else is emitted; `operands` keeps that order for an operation with several.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from stepwell.moo.compiler import arithmetic, assignments, builtin_calls
from stepwell.moo.compiler.emitter import Code, Emitter, Lines, Unit
from stepwell.moo.compiler.facts import COMPARISONS
from stepwell.moo.runtime.activation import PREFIX
from stepwell.moo.runtime.properties import BUILT_IN
from stepwell.moo.syntax import tree
from stepwell.moo.syntax.tree import Expression, Items
from stepwell.moo.values import MooList, Obj, fold
from stepwell.moo.world.objects import READ

FIND_SLOT = """
try: slot = objects[SUBJECT].slots[KEY] if IS_OBJECT else no_slot
except KeyError: slot = no_slot
"""
GET_PROPERTY = f"""
RESULT = slot.value
if RESULT is clear or not (slot.permissions & {READ} or slot.owner == act.programmer):
    RESULT = get_property(act, SUBJECT, NAME)
"""
CATCH = """
try:
    ATTEMPT
    ERROR = None
except catchable as error:
    ERROR = caught(act, error, CODES)
if ERROR is not None: FALLBACK
"""
SHRUG = "try: ATTEMPT\nexcept catchable as error: RESULT = shrugged(act, error)"


class Expressions(Emitter):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self._subjects: list[Code] = []  # of the brackets around this point
        self._assigning: dict[int, bool] = {}  # by the node's id

    def value(self, node: Expression) -> Code:
        if isinstance(node, tree.Literal):
            return self.constant(node.value)
        if self.unit.debug:
            return self._value(node)
        result = self.temporary()
        with self.blocks(1):
            with self.captured() as attempt:
                self.emit("RESULT = VALUE", RESULT=result, VALUE=self._value(node))
            self.emit(SHRUG, ATTEMPT=attempt, RESULT=result)
        return result

    def test(self, node: Expression) -> Code:
        """Like `value`, where only the truth matters."""
        match node:
            case tree.Binary(operator) if operator in COMPARISONS and self.unit.debug:
                self.tick()
                return arithmetic.comparison(self, node)
            case tree.Binary("&&" | "||"):
                self.tick()
                return self._logic(node, self.test)
            case tree.Unary("!", operand):
                self.tick()
                return self.code("not A", A=self.test(operand))
        return self.value(node)

    def operands(self, nodes: Sequence[Expression | tree.Splice], *, atoms: bool = False) -> list[Code]:
        codes: list[Code] = []
        settled = 0
        for node in nodes:
            with self.captured() as lines:
                splice = isinstance(node, tree.Splice)
                code = self.value(node.value if isinstance(node, tree.Splice) else node)
                code = self.code("as_list(A)", A=code) if splice else code
                code = self.atom(code) if atoms else code
            if lines:
                self._settle(codes, 0 if self.assigns(node) else settled, self.assigns(node))
                self.lines += lines
                settled = len(codes)
            codes.append(code)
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
        parts = [c if isinstance(i, tree.Splice) else self.code("[A]", A=c) for i, c in zip(items, codes, strict=True)]
        return self.code("joined((PARTS,), limits)", PARTS=parts)

    def codes(self, items: Items | None) -> Code:
        """The errors that a handler takes."""
        return self.code("None") if items is None else self.stored(self.value(tree.ListDisplay(items)))

    @contextmanager
    def indexing(self, subject: Code) -> Iterator[None]:
        self._subjects.append(subject)
        yield
        self._subjects.pop()

    def find_slot(self, node: Expression, subject: Code, name: str) -> None:
        is_object = self.code("True" if self.facts.of(node).kind is Obj else "type(A) is Obj", A=subject)
        self.emit(FIND_SLOT, SUBJECT=subject, KEY=fold(name), IS_OBJECT=is_object)

    def get_property(self, node: tree.Property, subject: Code, name: Code) -> Code:
        if not isinstance(name, ast.Constant) or not isinstance(name.value, str) or fold(name.value) in BUILT_IN:
            return self.stored(self.code("get_property(act, SUBJECT, NAME)", SUBJECT=subject, NAME=name))
        result = self.temporary()
        self.find_slot(node.subject, subject, name.value)
        self.emit(GET_PROPERTY, RESULT=result, SUBJECT=subject, NAME=name)
        return result

    def _settle(self, codes: list[Code], start: int, variables_change: bool) -> None:
        """Work out earlier operands now, since statements are about to come between them and their use."""
        for place in range(start, len(codes)):
            code = codes[place]
            if not isinstance(code, ast.Name):
                codes[place] = self.atom(code)
            elif code.id.startswith(PREFIX) and variables_change:
                codes[place] = self.stored(code)
            elif code.id.startswith(PREFIX):
                self.emit("VARIABLE", VARIABLE=code)  # it may be unset; a copy would be a second holder of its value

    def _value(self, node: Expression) -> Code:
        match node:
            case tree.Variable(name):
                return self.variable(name)
            case tree.Edge(last):
                return self.code("edge(SUBJECT, LAST)", SUBJECT=self._subjects[-1], LAST=last)
            case tree.ListDisplay(items):
                return self.list_of(items, checked=bool(items))
        self.tick()
        method: Any = {
            tree.MapDisplay: Expressions._map,
            tree.Unary: Expressions._unary,
            tree.Binary: Expressions._binary,
            tree.Choice: Expressions._choice,
            tree.Index: Expressions._index,
            tree.Range: Expressions._index,
            tree.Property: Expressions._property,
            tree.VerbCall: Expressions._verb_call,
            tree.BuiltinCall: Expressions._builtin_call,
            tree.Assign: assignments.assign,
            tree.Scatter: assignments.scatter,
            tree.Catch: Expressions._catch,
        }[type(node)]
        code: Code = method(self, node)
        return code

    def _map(self, node: tree.MapDisplay) -> Code:
        codes = self.operands([part for key, value in node.pairs for part in (value, key)])  # each value goes first
        return self.code("limits.checked(map_of(PARTS))", PARTS=codes)

    def _unary(self, node: tree.Unary) -> Code:
        if node.operator == "!":
            return self.code("0 if A else 1", A=self.test(node.operand))
        return self.code("negate(A)" if node.operator == "-" else "complement(A)", A=self.value(node.operand))

    def _binary(self, node: tree.Binary) -> Code:
        if node.operator in ("&&", "||"):
            return self._logic(node, self.value)
        if node.operator in COMPARISONS:
            return self.code("1 if A else 0", A=arithmetic.comparison(self, node))
        return arithmetic.calculate(self, node)

    def _logic(self, node: tree.Binary, compile_side: Any) -> Code:
        left, both = compile_side(node.left), node.operator == "&&"
        with self.captured() as lines:
            right = compile_side(node.right)
        if not lines:
            return self.code("A and B" if both else "A or B", A=left, B=right)
        result = self.stored(left)
        self.emit(f"if {'' if both else 'not '}RESULT:\n LINES\n RESULT = B", RESULT=result, LINES=lines, B=right)
        return result

    def _choice(self, node: tree.Choice) -> Code:
        condition, result = self.test(node.condition), self.temporary()
        yes, no = self._into(result, node.yes), self._into(result, node.no)
        self.emit("if CONDITION: YES\nelse: NO", CONDITION=condition, YES=yes, NO=no)
        return result

    def _into(self, result: Code, node: Expression) -> Lines:
        with self.captured() as lines:
            self.emit("RESULT = VALUE", RESULT=result, VALUE=self.value(node))
        return lines

    def _index(self, node: tree.Index | tree.Range) -> Code:
        subject = self.value(node.subject)
        subject = self.stored(subject) if self.assigns(node[1:]) else self.atom(subject)
        with self.indexing(subject):
            keys = self.operands(node[1:], atoms=True)
        if isinstance(node, tree.Range):
            return self.code("index_range(SUBJECT, KEYS)", SUBJECT=subject, KEYS=keys)
        kind, key = self.facts.of(node.subject).kind, self.facts.of(node.key)
        general = self.code("index(SUBJECT, KEY)", SUBJECT=subject, KEY=keys[0])
        if kind not in (MooList, str, None) or key.kind not in (int, None):
            return general
        needs = ["type(S) is MooList"] * (kind is None) + ["type(K) is int"] * (key.kind is None)
        needs += ["K > 0"] * (key.low <= 0) + ["K <= len(S)"]
        return self.code(f"S[K - 1] if {' and '.join(needs)} else GENERAL", S=subject, K=keys[0], GENERAL=general)

    def _property(self, node: tree.Property) -> Code:
        return self.get_property(node, *self.operands([node.subject, node.name], atoms=True))

    def _verb_call(self, node: tree.VerbCall) -> Code:
        subject, name, *codes = self.operands([node.subject, node.name, *node.arguments])
        arguments = self.list_of(node.arguments, codes)
        return self._call("call_verb(act, SUBJECT, NAME, ARGUMENTS)", SUBJECT=subject, NAME=name, ARGUMENTS=arguments)

    def _builtin_call(self, node: tree.BuiltinCall) -> Code:
        builtin = self.unit.direct.get(node.name)
        plain = [item for item in node.arguments if not isinstance(item, tree.Splice)]
        if builtin is not None and len(plain) == len(node.arguments) and builtin.takes(len(plain)):
            if plain:
                self.tick()
            return (builtin_calls.pure if builtin.is_pure else builtin_calls.worldly)(self, builtin, plain)
        arguments = self.list_of(node.arguments)
        return self._call("call_builtin(act, NAME, ARGUMENTS)", NAME=node.name, ARGUMENTS=arguments)

    def _call(self, template: str, **parts: Any) -> Code:
        result, call = self.temporary(), self.code(template, **parts)
        self.emit("act.line = LINE\nRESULT = yield from CALL", LINE=self.line, RESULT=result, CALL=call)
        self.meter = None  # the task may have been given new ticks
        return result

    def _catch(self, node: tree.Catch) -> Code:
        codes, result, error = self.codes(node.codes), self.temporary(), self.temporary()
        with self.blocks(1):
            attempt = self._into(result, node.attempt)
            if node.fallback is not None:
                fallback = self._into(result, node.fallback)
            else:
                with self.captured() as fallback:
                    self.emit("RESULT = ERROR.code", RESULT=result, ERROR=error)
            self.emit(CATCH, ATTEMPT=attempt, ERROR=error, CODES=codes, FALLBACK=fallback)
        return result
