"""Binary operators: the commonest cases are handled in line, and the rest by `values.operators`."""

from stepwell.moo.compiler.emitter import Code
from stepwell.moo.compiler.facts import Fact, unwrapped
from stepwell.moo.compiler.operands import Operands
from stepwell.moo.syntax import tree
from stepwell.moo.values import MAX_INT, MIN_INT, Err, Obj

# Comparing with a number that fits one of Python's digits is several times quicker, so that test goes first.
SMALL = 2**30 - 1
# For each operator, what does it for two suitable integers, and what does it for anything.
OPERATORS = {
    "+": ("A + B", "add(A, B, limits)"),
    "-": ("A - B", "subtract(A, B)"),
    "*": ("A * B", "multiply(A, B)"),
    "/": ("A // B", "divide(A, B)"),
    "%": ("A % B", "modulo(A, B)"),
    "&.": ("A & B", "bit_and(A, B)"),
    "|.": ("A | B", "bit_or(A, B)"),
    "^.": ("A ^ B", "bit_xor(A, B)"),
    "^": (None, "power(A, B)"),
    "<<": (None, "shift_left(A, B)"),
    ">>": (None, "shift_right(A, B)"),
    "in": (None, "position(A, B)"),
}


def calculate(c: Operands, node: tree.Binary) -> Code:
    operator, facts = node.operator, (c.facts.of(node.left), c.facts.of(node.right))
    quick, general = OPERATORS[operator]
    if operator == "+" and facts[0].kind is facts[1].kind is str:
        left, right = c.operands([node.left, node.right])
        result = c.stored(c.code("A + B", A=left, B=right))
        c.emit("if len(RESULT) > limits.string: raise TooBig", RESULT=result)
        return result
    if operator in "+-*" and float in (kinds := {fact.kind for fact in facts}) and kinds <= {float, None}:
        return _of_floats(c, node, _type_checks(float, *facts))
    if quick is None or any(fact.kind not in (int, None) for fact in facts):
        left, right = c.operands([node.left, node.right])
        return c.code(general, A=left, B=right)

    needs = _needs(operator, *facts)
    left, right = c.operands([node.left, node.right], atoms=bool(needs))
    with c.captured() as lines:
        fast = c.code(quick, A=left, B=right)
        if operator in "+-*":
            fast = _wrapped(c, fast, *unwrapped(operator, *facts))
    if not needs:
        c.lines += lines
        return fast
    suitable = c.all_of([c.code(need, A=left, B=right) for need in needs])
    slow = c.code(general, A=left, B=right)
    if not lines:
        return c.code("FAST if SUITABLE else SLOW", FAST=fast, SUITABLE=suitable, SLOW=slow)
    c.emit("if SUITABLE: LINES\nelse: RESULT = SLOW", SUITABLE=suitable, LINES=lines, RESULT=fast, SLOW=slow)
    return fast


def comparison(c: Operands, node: tree.Binary) -> Code:
    """Gives a Python bool."""
    operator, facts = node.operator, (c.facts.of(node.left), c.facts.of(node.right))
    kinds = {fact.kind for fact in facts} - {None} or {int}
    general = {"==": "equal(A, B)", "!=": "not equal(A, B)"}.get(operator, f"compare(A, B) {operator} 0")
    if operator in ("==", "!=") and kinds == {str}:
        same_length = " and ".join([*_type_checks(str, *facts), "len(A) == len(B)"])
        template = f"{'not ' * (operator == '!=')}({same_length} and (A == B or equal(A, B)))"
    elif len(kinds) > 1 or (kind := kinds.pop()) not in (int, float, Obj, Err):
        template = general
    elif needs := _type_checks(kind, *facts):
        template = f"A {operator} B if {' and '.join(needs)} else {general}"
    else:
        template = f"A {operator} B"
    left, right = c.operands([node.left, node.right], atoms=template.count("A") > 1)
    return c.code(template, A=left, B=right)


def _of_floats(c: Operands, node: tree.Binary, needs: list[str]) -> Code:
    """Only a number that has overflowed gives something true when it is taken from itself."""
    quick, general = OPERATORS[node.operator]
    left, right = c.operands([node.left, node.right], atoms=True)
    suitable, result = " and ".join([*needs, f"not (R := {quick}) - R"]), c.temporary()
    c.emit(f"if not ({suitable}): R = {general}", A=left, B=right, R=result)
    return result


def _type_checks(kind: type | None, left: Fact, right: Fact) -> list[str]:
    assert kind is not None
    return [f"type({side}) is {kind.__name__}" for side, fact in (("A", left), ("B", right)) if fact.kind is None]


def _needs(operator: str, left: Fact, right: Fact) -> list[str]:
    """What has still to be checked, as the program runs, before the quick way may be taken."""
    needs = _type_checks(int, left, right)
    if operator in "/%" and right.low <= 0:
        needs.append("B > 0")
    if operator == "/" and left.low < 0:
        needs.append("A >= 0")
    return needs


def _wrapped(c: Operands, value: Code, low: int, high: int) -> Code:
    tests = [f"R > {SMALL} and R > {MAX_INT}"] * (high > MAX_INT) + [f"R < {-SMALL} and R < {MIN_INT}"] * (
        low < MIN_INT
    )
    if not tests:
        return value
    result = c.stored(value)
    c.emit(f"if {' or '.join(tests)}: R = wrap(R)", R=result)
    return result
