"""Expressions."""

from typing import Any

from stepwell.moo.compiler import arithmetic, assignments, calls
from stepwell.moo.compiler.emitter import Code, Lines
from stepwell.moo.compiler.facts import COMPARISONS
from stepwell.moo.compiler.operands import Operands
from stepwell.moo.syntax import tree
from stepwell.moo.syntax.tree import Expression
from stepwell.moo.values import MooList

CATCH = """
try:
    ATTEMPT
    ERROR = None
except catchable as error:
    ERROR = caught_quietly(act, error, CODES)
if ERROR is not None: FALLBACK
"""
FORGIVE = "try: ATTEMPT\nexcept catchable as error: RESULT = error_value(act, error)"


class Expressions(Operands):
    def value(self, node: Expression) -> Code:
        if isinstance(node, tree.Literal):
            return self.constant(node.value)
        live = self.live
        if self.unit.debug:
            result = self._value(node)
        else:
            result = self.temporary()
            with self.blocks(1):
                with self.captured() as attempt:
                    self.emit("RESULT = VALUE", RESULT=result, VALUE=self._value(node))
                self.emit(FORGIVE, ATTEMPT=attempt, RESULT=result)
        self.live = live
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

    def codes(self, node: tree.Catch | tree.Handler) -> Code:
        """The errors that it takes."""
        if node.codes is None:
            return self.code("None")
        return self.keep(node, self.stored(self.value(tree.ListDisplay(node.codes))))

    def _value(self, node: Expression) -> Code:
        match node:
            case tree.Variable(name):
                return self.variable(name)
            case tree.Edge(last):
                return self.code("edge(SUBJECT, LAST)", SUBJECT=self.subjects[-1], LAST=last)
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
            tree.VerbCall: calls.call_verb,
            tree.BuiltinCall: calls.call_builtin,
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
        subject = self.keep(node.subject, self.stored(subject) if self.assigns(node[1:]) else self.atom(subject))
        with self.indexing(subject):
            keys = self.operands(node[1:], atoms=True)
        if isinstance(node, tree.Range):
            return self.code("index_range(SUBJECT, KEYS)", SUBJECT=subject, KEYS=keys)
        kind, key = self.facts.of(node.subject).kind, self.facts.of(node.key)
        general = "index(MooList(S), K)" if kind is tuple else "index(S, K)" if kind else "index(S, K, act)"
        if kind not in (MooList, tuple, str, None) or key.kind not in (int, None):
            return self.code(general, S=subject, K=keys[0])
        needs = ["type(S) is MooList"] * (kind is None) + ["type(K) is int"] * (key.kind is None)
        needs += ["K > 0"] * (key.low <= 0)  # Python sees to the other end
        template = f"S[K - 1] if {' and '.join(needs)} else {general}" if needs else "S[K - 1]"
        return self.code(template, S=subject, K=keys[0])

    def _property(self, node: tree.Property) -> Code:
        return self.get_property(*self.operands(node, atoms=True))

    def _catch(self, node: tree.Catch) -> Code:
        codes, result, error = self.codes(node), self.temporary(), self.temporary()
        with self.blocks(1):
            attempt = self._into(result, node.attempt)
            if node.fallback is not None:
                fallback = self._into(result, node.fallback)
            else:
                with self.captured() as fallback:
                    self.emit("RESULT = ERROR.code", RESULT=result, ERROR=error)
            self.emit(CATCH, ATTEMPT=attempt, ERROR=error, CODES=codes, FALLBACK=fallback)
        return result
