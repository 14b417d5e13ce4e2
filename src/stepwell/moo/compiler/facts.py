"""What is certain about a value before the program runs, so that checks of type and overflow can be left out.

A variable's fact covers every assignment to it anywhere in the program. So it holds wherever the variable has a value.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stepwell.moo.syntax import tree
from stepwell.moo.values import MAX_INT, MIN_INT, MooList, MooMap

MAX_ROUNDS = 8
COMPARISONS = frozenset(("==", "!=", "<", "<=", ">", ">="))


class Fact(NamedTuple):
    kind: type | None = None
    low: int = MIN_INT  # the bounds are an integer's
    high: int = MAX_INT


UNKNOWN, INTEGER, TRUTH, COUNT = Fact(), Fact(int), Fact(int, 0, 1), Fact(int, 0, 2**40)
NEVER = Fact(type(None))  # no value is ever made: this reads a variable that nothing sets


def unwrapped(operator: str, left: Fact, right: Fact) -> tuple[int, int]:
    """The bounds of a sum, difference or product before it is cut to 64 bits."""
    if operator == "+":
        return left.low + right.low, left.high + right.high
    if operator == "-":
        return left.low - right.high, left.high - right.low
    corners = [a * b for a in (left.low, left.high) for b in (right.low, right.high)]
    return min(corners), max(corners)


def either(one: Fact, other: Fact) -> Fact:
    if NEVER in (one, other):
        return other if one == NEVER else one
    return Fact(one.kind, min(one.low, other.low), max(one.high, other.high)) if one.kind is other.kind else UNKNOWN


class Facts:
    """Knows nothing until `infer` is called, which suits code where any operation may give an error as its value."""

    def __init__(self) -> None:
        self._variables: dict[str, Fact] = {}
        self._results: Mapping[str, Fact] = {}
        self._known: dict[int, Fact] | None = None  # by the node's id

    def infer(
        self, program: tree.Program, nodes: list[Any], presets: Mapping[str, Fact] | None, results: Mapping[str, Fact]
    ) -> None:
        """With no `presets`, variables can be set from outside. `results` are those of the builtins."""
        self._results, self._known = results, {}
        if presets is None:
            return
        self._variables = {name: presets.get(name, NEVER) for name in program.variables}
        sources = [source for node in nodes for source in _sources(node)]
        for round_ in range(MAX_ROUNDS):
            if not self._widen(sources, gently=round_ == 0):
                return
        self._variables, self._known = {}, {}

    def of(self, node: Any) -> Fact:
        fact = self._of(node)
        return UNKNOWN if fact == NEVER else fact

    def of_variable(self, name: str) -> Fact:
        return self._variables.get(name, UNKNOWN)

    def _widen(self, sources: list[tuple[str, Any]], gently: bool) -> bool:
        """Take in every assignment once. Bounds that keep moving are given up, or a counter would never settle."""
        self._known, changed = {}, False
        for name, source in sources:
            old = self._variables[name]
            new = either(old, self._of(source))
            if new != old:
                self._variables[name], changed = new if gently or old == NEVER else Fact(new.kind), True
        return changed

    def _of(self, node: Any) -> Fact:
        if self._known is None:
            return UNKNOWN
        if id(node) not in self._known:
            self._known[id(node)] = self._work_out(node)
        return self._known[id(node)]

    def _work_out(self, node: Any) -> Fact:
        match node:
            case Fact():
                return node
            case tree.Literal(value):
                return Fact(int, value, value) if type(value) is int else Fact(type(value))
            case tree.Variable(name):
                return self.of_variable(name)
            case tree.Binary(operator, left, right):
                return _binary(operator, self._of(left), self._of(right))
            case tree.Unary(operator, operand):
                return TRUTH if operator == "!" else Fact(self._of(operand).kind)
            case tree.Choice(_, yes, no):
                return either(self._of(yes), self._of(no))
            case tree.Assign(_, value):
                return self._of(value)
            case tree.BuiltinCall(name):
                return self._results.get(name, UNKNOWN)
            case tree.ForRange(first=first, last=last):
                return _between(self._of(first), self._of(last))
        return {tree.ListDisplay: Fact(MooList), tree.MapDisplay: Fact(MooMap)}.get(type(node), UNKNOWN)


def _sources(node: Any) -> Iterator[tuple[str, Any]]:
    """The variables that a node sets, each with the node or fact that gives its value. Indexing keeps the type."""
    match node:
        case tree.Assign(tree.Variable(name), value):
            yield name, value
        case tree.ForRange(name=name):
            yield name, node
        case tree.Target() | tree.ForEach() | tree.While() | tree.Fork() | tree.Handler():
            yield from ((each, UNKNOWN) for each in (node.name, getattr(node, "key", None)) if each is not None)


def _between(first: Fact, last: Fact) -> Fact:
    if NEVER in (first, last):
        return NEVER
    return Fact(int, first.low, max(first.low, last.high)) if int in (first.kind, last.kind) else UNKNOWN


def _binary(operator: str, left: Fact, right: Fact) -> Fact:
    if operator in ("&&", "||"):
        return either(left, right)
    if NEVER in (left, right):
        return NEVER
    if operator in COMPARISONS or operator == "in":
        return COUNT if operator == "in" else TRUTH
    if operator not in "+-*/%^":
        return INTEGER
    # A list may have anything added to it, and a float be raised to an integer. The others need two of a kind.
    kind = left.kind if operator in "+^" else left.kind or right.kind
    if kind is not int:
        return Fact(kind)
    if operator in "+-*":
        low, high = unwrapped(operator, left, right)
        return Fact(int, low, high) if low >= MIN_INT and high <= MAX_INT else INTEGER
    if operator == "%" and right.low > 0:
        return Fact(int, 0, right.high - 1)
    return Fact(int, 0, left.high) if operator == "/" and left.low >= 0 and right.low > 0 else INTEGER
