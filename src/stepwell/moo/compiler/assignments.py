"""Assignment in its three forms: to a place, to a part of what is there, and scattering."""

import ast
import re

from stepwell.moo.compiler.emitter import Code
from stepwell.moo.compiler.operands import Operands, property_key
from stepwell.moo.runtime.frames import Context
from stepwell.moo.syntax import tree
from stepwell.moo.values import SLOT, MooList, MooMap
from stepwell.moo.values.indexing import SOLE
from stepwell.moo.world.objects import BUILT_IN

# The commonest updates of a collection that no one else holds. An integer for an integer leaves its size as it was.
APPEND = f"""
try: size = ITEMS.size + {SLOT}
except AttributeError: size = limits.list + 1
if SUITABLE and size <= limits.list and getrefcount(ITEMS) == {SOLE}:
    ITEMS.append(VALUE)
    ITEMS.size = size
else:
    ITEMS = appended(ITEMS, VALUE, limits)
"""
REPLACE = {
    MooList: ("0 < KEY <= len(BASE) and type(BASE[KEY - 1]) is int", "BASE[KEY - 1] = VALUE"),
    MooMap: ("type(BASE.values.get(KEY)) is int", "BASE.values[KEY] = VALUE"),
}
SET_CACHED = """
if SUBJECT is CACHE.target and act.programmer is CACHE.writer: CACHE.slot.value = VALUE
else: set_cached(act, SUBJECT, NAME, VALUE, CACHE)
"""
IN_ORDER = re.compile(r"!*\?*@?")  # a scattering in which each target's place is known beforehand


def assign(c: Operands, node: tree.Assign) -> Code:
    match node:
        case tree.Assign(tree.Variable(name), tree.ListDisplay((tree.Splice(tree.Variable(same)) as first, *more))) if (
            name == same and c.unit.debug and not c.assigns(tuple(more))
        ):
            return _append(c, name, first, tuple(more))
        case tree.Assign(tree.Variable(name), value):
            set_variable(c, name, c.value(value))
            return c.variable(name)
        case tree.Assign(tree.Property(subject, name), value):
            codes = c.operands([subject, name, value], atoms=True)
            _set_property(c, *codes)
            return codes[-1]
    return _assign_part(c, node)


def set_variable(c: Operands, name: str, value: Code) -> None:
    c.emit("VARIABLE = VALUE", VARIABLE=c.variable(name), VALUE=value)
    variable_changed(c, name)


def variable_changed(c: Operands, name: str | None) -> None:
    if name in Context._fields:
        c.emit("act.hand_on(NAME, VALUE)", NAME=name, VALUE=c.variable(name))


def scatter(c: Operands, node: tree.Scatter) -> Code:
    value = c.keep(node.value, c.stored(c.value(node.value)))
    shape = "".join(target.mark for target in node.targets)
    if IN_ORDER.fullmatch(shape):
        counts = f"{shape.count('!')} <= len(VALUE)" + ("" if "@" in shape else f" <= {len(shape)}")
        is_list = "" if c.facts.of(node.value).kind is tuple else "type(VALUE) is MooList and "
        c.emit(f"if not ({is_list}{counts}): scatter(VALUE, SHAPE)", VALUE=value, SHAPE=shape)
        parts, takes = value, {"!": "PARTS[N]", "?": "PARTS[N]", "@": "MooList(PARTS[N:])"}
    else:
        parts = c.stored(c.code("scatter(VALUE, SHAPE)", VALUE=value, SHAPE=shape))
        takes = dict.fromkeys("!?@", "PARTS[N]")
    # An optional target gets an item if there are more than the required ones and the earlier optional ones take.
    needs = [shape.count("!") + shape.count("?", 0, place) for place in range(len(shape))]
    for place, target in enumerate(node.targets):
        with c.captured() as lines:
            set_variable(c, target.name, c.code(takes[target.mark], PARTS=parts, N=place))
        c.emit("if len(VALUE) > N: LINES" if target.mark == "?" else "LINES", VALUE=value, N=needs[place], LINES=lines)
    for place, target in enumerate(node.targets):
        if target.default is not None:
            with c.captured() as lines:
                set_variable(c, target.name, c.value(target.default))
            c.emit("if len(VALUE) <= N: LINES", VALUE=value, N=needs[place], LINES=lines)
    return value


def _append(c: Operands, name: str, first: tree.Splice, more: tree.Items) -> Code:
    items = c.variable(name)
    c.tick()
    known = c.facts.of_variable(name).kind is MooList
    c.emit("ITEMS" if known else "if type(ITEMS) is not MooList: as_list(ITEMS)", ITEMS=items)
    c.keep(first, items)
    if len(more) == 1 and not isinstance(more[0], tree.Splice):
        value = c.atom(c.value(more[0]))
        suitable = c.all_of(c.integer_checks([(more[0], value)]))
        c.emit(APPEND, ITEMS=items, VALUE=value, SUITABLE=suitable)
    else:
        c.emit("ITEMS = extended(ITEMS, MORE, limits)", ITEMS=items, MORE=c.atom(c.list_of(more)))
    variable_changed(c, name)
    return items


def _set_property(c: Operands, subject: Code, name: Code, value: Code) -> None:
    if (key := property_key(name)) is None or key in BUILT_IN:
        c.emit("set_property(act, SUBJECT, NAME, VALUE)", SUBJECT=subject, NAME=name, VALUE=value)
    else:
        cache = c.constant(c.unit.caches.for_property(key))
        c.emit(SET_CACHED, SUBJECT=subject, NAME=name, VALUE=value, CACHE=cache)


def _assign_part(c: Operands, node: tree.Assign) -> Code:
    path: list[tree.Index | tree.Range] = []
    root = node.target
    while isinstance(root, tree.Index | tree.Range):
        path.insert(0, root)
        root = root.subject
    # A variable is left where it is, if it cannot change meanwhile: a copy of the reference would be a second holder.
    steady = not c.assigns((*path[-1], node.value))
    hold = c.atom if steady else c.stored
    if isinstance(root, tree.Property):
        owner = [c.keep(part, hold(code)) for part, code in zip(root, c.operands(root), strict=True)]
        base = c.keep(root, c.stored(c.get_property(*owner)))
    else:
        base = c.keep(root, hold(c.value(root)))

    keys: list[Code] = []
    inner = base
    for step in path:
        if keys:
            inner = c.code("index(SUBJECT, KEY, act)", SUBJECT=inner, KEY=keys[-1])
            c.emit("INNER", INNER=inner)  # a bad index is reported before the right side is worked out
        with c.indexing(inner):
            keys += [c.keep(key, hold(c.value(key))) for key in step[1:]]
    value = hold(c.value(node.value))
    if isinstance(value, ast.Name) and isinstance(base, ast.Name) and value.id == base.id:
        value = c.stored(value)  # `x[1] = x` is worth the old x
    new = value
    if isinstance(path[-1], tree.Range):
        last, first = keys.pop(), keys.pop()
        new = c.code("with_range(INNER, FIRST, LAST, VALUE, limits)", INNER=inner, FIRST=first, LAST=last, VALUE=value)
        new = c.stored(new)
    if keys:
        new = c.code("with_item(BASE, (KEYS,), VALUE, limits, act)", BASE=base, KEYS=keys, VALUE=new)

    if isinstance(root, tree.Property):
        _set_property(c, owner[0], owner[1], c.atom(new))
    else:
        assert isinstance(root, tree.Variable)
        with c.captured() as general:
            set_variable(c, root.name, new)
        if steady and c.unit.debug and isinstance(node.target, tree.Index) and len(path) == 1:
            checks = c.integer_checks([(node.target.key, keys[0]), (node.value, value)])
            general = _replace_integer(c, root, keys[0], value, checks, general)
        c.lines += general
    return value


def _replace_integer(
    c: Operands, root: tree.Variable, key: Code, value: Code, checks: list[Code], general: list[ast.stmt]
) -> list[ast.stmt]:
    known = c.facts.of(root).kind
    for kind, (suitable, update) in REPLACE.items():
        if known in (kind, None) and root.name not in Context._fields:
            sole = f"type(BASE) is {kind.__name__} and " * (known is None) + f"getrefcount(BASE) == {SOLE}"
            with c.captured() as lines:
                c.emit(
                    f"if CHECKS and {sole} and {suitable}: {update}\nelse: GENERAL",
                    CHECKS=c.all_of(checks),
                    BASE=c.variable(root.name),
                    KEY=key,
                    VALUE=value,
                    GENERAL=general,
                )
            general = lines
    return general
