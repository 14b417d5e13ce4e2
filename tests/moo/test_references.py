"""Waifs and anonymous objects."""

import pytest

from tests.moo.rig import define, dumped, loaded

SET_UP = (
    'add_property($root, ":x", 1, {player, "rc"}); add_property($root, "kept", {}, {player, "rw"}); $root.a = 1;'
    + define("new", "set_task_perms(caller_perms()); return new_waif();")
    + define(":who", "return {verb, typeof(this), this:inner()};")
    + define(":inner", "return callers()[1][2];")
)
INDEXES = define(":_index", "return args[1] ? this.x[args[1]] | suspend(0);") + define(
    ":_set_index", "this.x[args[1]] = args[2]; return this;"
)
RECYCLES = define("recycle :recycle", "$root.kept = {@$root.kept, typeof(this)};")
ANSWERS = {
    "w = $root:new(); v = w; v.x = 2; return {w.x, $root.:x, $root:new().x, w == v, w == $root:new()};": (
        "{2, 1, 1, 1, 0}"
    ),
    "w = $root:new(); return {w, tostr(w), valid(w), !w, isa(w, $root)};": (
        '{[[class = #1, owner = #2]], "[[waif]]", 0, 1, 1}'
    ),
    "return $root:new():who();": '{"who", 13, ":who"}',
    "w = $root:new(); w.x = {[1 -> w]};": "raised E_RECMOVE",
    'w = $root:new(); w.x = 2; set_property_info($root, ":x", {player, "r", ":y"}); return w.y;': "2",
    'w = $root:new(); w.x = 2; delete_property($root, ":x"); add_property($root, ":x", 3, {player, ""}); return w.x;': (
        "3"
    ),
    "c = create($root); w = c:new(); recycle(c); recreate(c, $root); return {w.class, `w.x ! ANY'};": "{#-1, E_INVIND}",
    "a = $root:new(); b = create($root, 1); m = [a -> 1, b -> 2]; return {m[a], m[b], `m[$root:new()] ! ANY'};": (
        "{1, 2, E_RANGE}"
    ),
    INDEXES + 'w = $root:new(); w.x = []; w["k"] = {1}; w["k"][1] = 5; return {w["k"], w.x};': '{{5}, ["k" -> {5}]}',
    INDEXES + "return $root:new()[0];": "raised E_INVARG",
    "return $root:new()[1];": "raised E_TYPE",
    "o = create($root, 1); return {o, typeof(o), children($root), max_object(), ancestors(o, 1)[2]};": (
        "{*anonymous*, 12, {#2, #3}, #3, #1}"
    ),
    'c = create($root); o = create(c, 1); add_property(c, "n", 4, {player, ""}); n = o.n; recycle(c); '
    "return {n, parent(o), `o.n ! ANY'};": "{4, #1, E_PROPNF}",
    "o = create($root, 1); recycle(o); return {valid(o), `o.name ! ANY', `o:new() ! ANY'};": "{0, E_INVIND, E_INVIND}",
    "return generate_json({$root:new()});": "raised E_INVARG",
}


@pytest.fixture(autouse=True)
def classes(wizard):
    wizard.eval(SET_UP)


@pytest.mark.parametrize("code", ANSWERS, ids=range(len(ANSWERS)))
def test_in_the_language(wizard, code):
    assert wizard.eval(code) == ANSWERS[code]


def test_a_waifs_property_is_its_owners_to_set(wizard, programmer):
    wizard.eval("$root.kept = $root:new();")
    assert programmer.eval("return {$root:new().x = 2, `$root.kept.x = 2 ! ANY', $root.kept.x};") == "{2, E_PERM, 1}"


def test_a_stack_gives_an_anonymous_object_only_to_its_owner(wizard, programmer):
    peek = define("peek", "return valid(callers()[1][1]);", holder="player")
    wizard.eval(define("visit", "return args[1]:peek();") + peek + "$root.kept = create($root, 1);")
    assert programmer.eval(peek + "return {$root.kept:visit(player), $root.kept:visit(#2)};") == "{0, 1}"


def test_what_nothing_holds_is_told_once(wizard):
    wizard.eval(RECYCLES + "$root.:x = $root:new(); fork (0) o = create($root, 1); suspend(0); endfork")
    assert wizard.eval('return {$root.kept, waif_stats()["total"]};') == "{{12}, 1}"
    wizard.eval("$root.:x = 0; recycle(create($root, 1));")
    assert wizard.eval('return {$root.kept, waif_stats()["total"]};') == "{{12, 12, 13}, 0}"


def test_a_cycle_is_found_by_run_gc(wizard):
    wizard.eval(RECYCLES + "o = create($root, 1); o.kept = {o};")
    wizard.eval('run_gc(); add_property($root, "more", 0, {player, ""});')
    assert wizard.eval("return $root.kept;") == "{12}"


def test_they_keep_their_identity_through_a_dump(moo, wizard):
    wizard.eval("""w = $root:new(); o = create($root, 1); w.x = o; o.kept = {o, create($root, 1), $root:new()};
        gone = create($root, 1); recycle(gone); $root.kept = {w, w, o, [w -> 1, o -> 2], gone};
        chain = w; for i in [1..400] link = $root:new(); link.x = chain; chain = link; endfor $root.:x = chain;""")
    raw = dumped(moo.realm.snapshot())
    assert dumped(loaded(raw)) == raw
    look = "{w, v, o, m, gone} = $root.kept; return {w == v, w.x == o, o.kept[1] == o, m[w], m[o], valid(gone)};"
    assert moo.restarted().connect().eval(look) == "{1, 1, 1, 1, 2, 0}"


def test_one_that_was_about_to_be_recycled_is_after_the_restart(moo, wizard):
    wizard.eval(RECYCLES + "$root.:x = $root:new();")
    moo.realm.world.assign(moo.realm.world.objects[1], ":x", 0)
    assert moo.restarted().connect().eval("return $root.kept;") == "{13}"
