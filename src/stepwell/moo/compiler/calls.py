"""Calls of verbs and of builtins. A builtin that never waits is called without the generator that `call_builtin` is."""

from typing import Any

from stepwell.moo.compiler.emitter import Code
from stepwell.moo.compiler.operands import Operands
from stepwell.moo.compiler.survey import inline_builtin
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.syntax import tree
from stepwell.moo.values import MooList, MooMap, Obj

# Builtins that Python has too, by the type of their one argument. None is any type.
INTRINSICS: dict[tuple[str, type | None], str] = {
    **{("length", kind): "len(A)" for kind in (str, tuple, MooList, MooMap)},
    ("tostr", int): "str(A)",
    ("tofloat", int): "float(A)",
    ("typeof", None): "type_codes[type(A)]",
}
# What makes a function's result a MOO value, by its annotation.
FINISHES: dict[type | None, str] = {int: "{}", float: "{}", Obj: "{}", bool: "1 if {} else 0", None: "{} or 0"}
FINISHES |= dict.fromkeys((str, MooList, MooMap), "limits.checked({})")
FIND_CACHED = "SUBJECT is CACHE.subject and CACHE.verb.run or find_cached(act, SUBJECT, CACHE)"
CALL_VERB = """
act.line = LINE
RESULT = CODE(task, act, SUBJECT, NAME, ARGUMENTS)
if type(RESULT) is generator:
    site = SITE
    RESULT = yield from RESULT
"""
CALL_BUILTIN = """
act.line = LINE
site = SITE
RESULT = yield from call_builtin(act, NAME, ARGUMENTS)
"""
CALL_WORLDLY = """
act.line = LINE
if NAME not in protected and SUITABLE: RESULT = QUICK
else:
    site = SITE
    RESULT = yield from call_builtin(act, NAME, (ARGUMENTS,))
"""


def call_verb(c: Operands, node: tree.VerbCall) -> Code:
    subject, name, *codes = atoms = c.operands([node.subject, node.name, *node.arguments], atoms=True)
    for atom in atoms if codes else ():  # an unset argument is reported ahead of a missing verb
        c.check_is_set(atom)
    if isinstance(node.name, tree.Literal) and type(node.name.value) is str:
        code = c.code(FIND_CACHED, SUBJECT=subject, CACHE=c.constant(c.unit.caches.for_call(node.name.value)))
    else:
        code = c.code("find_call(act, SUBJECT, NAME)", SUBJECT=subject, NAME=name)
    arguments = _arguments(c, node.arguments, codes)
    return _waiting(c, node, CALL_VERB, CODE=code, SUBJECT=subject, NAME=name, ARGUMENTS=arguments)


def call_builtin(c: Operands, node: tree.BuiltinCall) -> Code:
    builtin = inline_builtin(node, c.unit.inline)
    if builtin is not None and node is not c.unit.resume_at:  # if it is, a verb stood in for the builtin
        if node.arguments:
            c.tick()
        return _pure(c, builtin, node) if builtin.is_pure else _worldly(c, builtin, node)
    arguments = _arguments(c, node.arguments, c.operands(node.arguments))
    if node.name == "pass" and "pass" in c.unit.inline:
        parts = {"CODE": c.code("find_inherited(act)"), "SUBJECT": c.code("act.this"), "NAME": c.code("act.name")}
        return _waiting(c, node, CALL_VERB, ARGUMENTS=c.stored(arguments), **parts)
    return _waiting(c, node, CALL_BUILTIN, NAME=node.name, ARGUMENTS=arguments)


def _arguments(c: Operands, items: tree.Items, codes: list[Code]) -> Code:
    """A tuple where that will do, which is several times quicker to make than a list."""
    splices = any(isinstance(item, tree.Splice) for item in items)
    if splices and len(items) > 1:
        return c.list_of(items, codes)
    if items:
        c.tick()
    return codes[0] if splices else c.code("(ITEMS,)", ITEMS=codes)


def _waiting(c: Operands, node: tree.Expression, template: str, **parts: Any) -> Code:
    result = c.temporary()
    c.may_wait(node, template, result, **parts)
    c.meter = None  # the task may have been given new ticks, or have asked how many it has
    return result


def _pure(c: Operands, builtin: Builtin, node: tree.BuiltinCall) -> Code:
    if len(node.arguments) == 1 and not isinstance(only := node.arguments[0], tree.Splice):
        kind = c.facts.of(only).kind
        if intrinsic := INTRINSICS.get((builtin.name, kind)) or INTRINSICS.get((builtin.name, None)):
            return c.code(intrinsic, A=c.value(only))
    doubts = _doubts(c, builtin, node)
    codes = c.operands(node.arguments, atoms=bool(doubts))
    _check_types(c, builtin, doubts, codes)
    return _call(c, builtin, "limits", codes)


def _worldly(c: Operands, builtin: Builtin, node: tree.BuiltinCall) -> Code:
    """One that can see the world. While its caller waits it may become protected, and then takes the long way."""
    codes, doubts = c.operands(node.arguments, atoms=True), _doubts(c, builtin, node)
    quick = _call(c, builtin, "act", codes)
    if c.waits:
        checks = [c.code("type(A) in TYPES", A=codes[place], TYPES=allowed) for place, allowed in doubts.items()]
        parts = {"SUITABLE": c.all_of(checks), "QUICK": quick, "ARGUMENTS": codes}
        return _waiting(c, node, CALL_WORLDLY, NAME=builtin.name, **parts)
    _check_types(c, builtin, doubts, codes)
    c.emit("act.line = LINE", LINE=c.line)
    c.meter = None
    return c.stored(quick)


def _doubts(c: Operands, builtin: Builtin, node: tree.BuiltinCall) -> dict[int, Code]:
    """The types that are allowed, for each argument that may have another."""
    places = enumerate(zip(builtin.types, node.arguments, strict=False))
    return {n: c.constant(allowed) for n, (allowed, item) in places if allowed and c.facts.of(item).kind not in allowed}


def _check_types(c: Operands, builtin: Builtin, doubts: dict[int, Code], codes: list[Code]) -> None:
    for place, allowed in doubts.items():
        parts = {"A": codes[place], "TYPES": allowed, "MISMATCH": c.constant(builtin.mismatch)}
        c.emit("if type(A) not in TYPES: raise MISMATCH(PLACE, A)", PLACE=place, **parts)


def _call(c: Operands, builtin: Builtin, context: str, codes: list[Code]) -> Code:
    call = f"F({context}, ARGUMENTS)" if builtin.context else "F(ARGUMENTS)"
    template = FINISHES.get(builtin.result, "limits.checked(adopt({}))").format(call)
    return c.code(template, F=c.constant(builtin.function), ARGUMENTS=codes)
