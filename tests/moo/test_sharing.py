"""Lists and maps are updated in place when they can be. No other holder may ever see that."""

import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.moo.values import MooList, MooMap, size_of
from stepwell.moo.values.text import to_literal
from tests.moo.rig import Moo, define

PLACES = ("a", "b", "c", "$root.p")
START = {"a": list(range(10)), "b": {1: [0], 2: 5}, "c": [[1, 2], {1: 1}], "$root.p": [0]}


def as_moo(value):
    if isinstance(value, list):
        return MooList(map(as_moo, value))
    return MooMap((key, as_moo(item)) for key, item in value.items()) if isinstance(value, dict) else value


def keys(value):
    return range(1, len(value) + 1) if isinstance(value, list) else list(value) if isinstance(value, dict) else ()


def part(value, key):
    return value[key - 1] if isinstance(value, list) else value[key]


def updated(value, path, new):
    """The model, which always copies."""
    if not path:
        return new
    key, *rest = path
    inner = updated(part(value, key), rest, new) if rest else new
    return [*value[: key - 1], inner, *value[key:]] if isinstance(value, list) else {**value, key: inner}


def draw_part(data, state):
    code = name = data.draw(st.sampled_from(PLACES))
    value, path = state[name], []
    while keys(value) and data.draw(st.booleans()):
        path.append(data.draw(st.sampled_from(keys(value)[:3])))
        code, value = f"{code}[{path[-1]}]", part(value, path[-1])
    return name, path, code, value


def draw_update(data, state):
    name, path, target, old = draw_part(data, state)
    if data.draw(st.booleans()):
        *_, source, new = draw_part(data, state)
    else:
        source = new = data.draw(st.integers(100, 999))
    way = data.draw(st.sampled_from(["set", "grow", "grow", "splice"]))
    if way == "splice" and isinstance(old, list) and isinstance(new, list):
        source, new = f"{{@{target}, @{source}}}", old + new
    elif way == "grow" and isinstance(old, list):
        source, new = f"{{@{target}, {source}}}", [*old, new]
    elif way == "grow" and isinstance(old, dict):
        path, target = [*path, 3], f"{target}[3]"
    state[name] = updated(state[name], path, new)
    return f"{target} = {source}"


# Each holds the value `@@` in some way while the update `UU` runs, and then adds what it holds to `seen`.
HOLDERS = (
    "UU; seen = {@seen, 0};",
    "held = @@; UU; seen = {@seen, toliteral(held)}; held = 0;",
    "seen = {@seen, toliteral({@@, UU}[1])};",
    "for held in ({@@}) UU; seen = {@seen, toliteral(held)}; endfor held = 0;",
    "set_task_local(@@); UU; seen = {@seen, toliteral(task_local())};",
    'try raise(1, "", @@); except e (ANY) UU; seen = {@seen, toliteral(e[3])}; endtry e = 0;',
    "held = @@; fork (0) $root.q = toliteral(held); endfork held = 0; UU; suspend(0); seen = {@seen, $root.q};",
    "$root:meddle(@@); seen = {@seen, toliteral(@@)}; UU;",
)


@settings(max_examples=150)
@given(st.data())
def test_no_holder_sees_an_update(data):
    state, seen = dict(START), []
    code = "".join(f"{name} = {to_literal(as_moo(value))};" for name, value in state.items()) + "seen = {};"
    for _ in range(data.draw(st.integers(1, 8))):
        holder = data.draw(st.sampled_from(HOLDERS + HOLDERS[:1] * 4))
        *_, held, value = draw_part(data, state)
        seen.append(to_literal(as_moo(value)) if "@@" in holder else 0)
        code += holder.replace("@@", held).replace("UU", draw_update(data, state))
    wizard = Moo().connect()
    wizard.eval('for name in ({"p", "q"}) add_property($root, name, 0, {player, "r"}); endfor')
    wizard.eval(define("meddle", "{x} = args; args = 0; `x[1] = 0 ! ANY'; `x = {@x, 0} ! ANY';"))
    values = [as_moo(state[name]) for name in PLACES]
    sizes = ", ".join(f"value_bytes({name})" for name in PLACES)
    expected = MooList((*values, MooList(seen), *map(size_of, values)))
    assert wizard.eval(f"{code} return {{{', '.join(PLACES)}, seen, {sizes}}};") == to_literal(expected)


def test_a_loop_does_not_see_its_list_change(wizard):
    code = "l = {1, 2, 3}; r = {}; for x in (l) l[3] = 9; l = {@l, 0}; r = {@r, x}; endfor return r;"
    assert wizard.eval(code) == "{1, 2, 3}"


def test_a_sole_holder_is_updated_without_a_copy(moo, wizard):
    """A copy would need as much memory again as the list takes."""
    build = 'l = {0}; for i in [1..19] l = {@l, @l}; endfor l = {@l, 0}; m = ["k" -> l[1..$]]; suspend(1);'
    wizard.eval(build + 'l[1] = 1; l[2] = "x"; m["k"][1] = 2; m[1] = 1; suspend(1);')
    tracemalloc.start()
    try:
        moo.wait(1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**19
    assert [task.top.line for task in moo.realm.waiting()] == [12]
