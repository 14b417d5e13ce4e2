"""Calls of builtins that never wait, made without the generator that `calls.call_builtin` is."""

from typing import TYPE_CHECKING

from stepwell.moo.builtins.declare import Builtin
from stepwell.moo.compiler.emitter import Code
from stepwell.moo.syntax.tree import Expression
from stepwell.moo.values import MooList, MooMap, Obj

if TYPE_CHECKING:
    from stepwell.moo.compiler.expressions import Expressions

# Builtins that Python has too, by the type of their one argument. None is any type.
INTRINSICS: dict[tuple[str, type | None], str] = {
    ("length", str): "len(A)",
    ("length", MooList): "len(A)",
    ("length", MooMap): "len(A)",
    ("tostr", int): "str(A)",
    ("tofloat", int): "float(A)",
    ("typeof", None): "type_codes[type(A)]",
}
# What makes a function's result a MOO value, by its annotation.
FINISHES = {int: "{}", float: "{}", Obj: "{}", bool: "1 if {} else 0", None: "{} or 0"}
WORLDLY = """
act.line = LINE
if NAME not in protected and SUITABLE: RESULT = QUICK
else: RESULT = yield from call_builtin(act, NAME, MooList((ARGUMENTS,)))
"""


def pure(c: "Expressions", builtin: Builtin, arguments: list[Expression]) -> Code:
    if len(arguments) == 1:
        kind = c.facts.of(arguments[0]).kind
        if intrinsic := INTRINSICS.get((builtin.name, kind)) or INTRINSICS.get((builtin.name, None)):
            return c.code(intrinsic, A=c.value(arguments[0]))
    doubts = _doubts(c, builtin, arguments)
    codes = c.operands(arguments, atoms=bool(doubts))
    for place, allowed in doubts.items():
        parts = {"A": codes[place], "TYPES": allowed, "MISMATCH": c.constant(builtin.mismatch)}
        c.emit("if type(A) not in TYPES: raise MISMATCH(PLACE, A)", PLACE=place, **parts)
    return _call(c, builtin, "limits", codes)


def worldly(c: "Expressions", builtin: Builtin, arguments: list[Expression]) -> Code:
    """One that can see the world. It may be protected at any time, and then takes the long way, as errors do."""
    codes, result = c.operands(arguments, atoms=True), c.temporary()
    doubts = _doubts(c, builtin, arguments).items()
    checks = [c.code("type(A) in TYPES", A=codes[place], TYPES=allowed) for place, allowed in doubts]
    parts = {"SUITABLE": c.all_of(checks), "QUICK": _call(c, builtin, "act", codes), "ARGUMENTS": codes}
    c.emit(WORLDLY, LINE=c.line, NAME=builtin.name, RESULT=result, **parts)
    c.meter = None  # what follows must not be charged before ticks_left() is asked
    return result


def _doubts(c: "Expressions", builtin: Builtin, arguments: list[Expression]) -> dict[int, Code]:
    """The types that are allowed, for each argument that may have another."""
    places = enumerate(zip(builtin.types, arguments, strict=False))
    return {n: c.constant(allowed) for n, (allowed, node) in places if allowed and c.facts.of(node).kind not in allowed}


def _call(c: "Expressions", builtin: Builtin, context: str, codes: list[Code]) -> Code:
    call = f"F({context}, ARGUMENTS)" if builtin.context else "F(ARGUMENTS)"
    template = FINISHES.get(builtin.result, "limits.checked(adopt({}))").format(call)
    return c.code(template, F=c.constant(builtin.function), ARGUMENTS=codes)
