"""Compiled code takes short cuts, such as remembering where it found a verb. No program may be able to tell."""

import pytest

from tests.moo.rig import define

SET_UP = f"""
a = create($root); b = create($root); m = create(a); o = create(m);
for each in ({{a, b}})
  add_property(each, "p", each, {{player, "rw"}}); {define("v", "return this.name + verb;", holder="each")}
endfor
set_verb_code(b, "v", {{"return 2;"}});
add_property(#0, "o", o, {{player, "r"}});
"""
LOOK = "return {`$o.p ! ANY', `$o:v() ! ANY'};"
CHANGES = {
    "#4.p = 1;": '{1, "v"}',
    "#6.p = 1;": '{1, "v"}',
    '$o.p = 1; $root:look(); clear_property($o, "p");': '{#4, "v"}',
    "chparent(#6, #5);": "{#5, 2}",
    'delete_property(#4, "p"); delete_verb(#4, "v");': "{E_PROPNF, E_VERBNF}",
    'set_property_info(#4, "p", {player, "r", "q"}); set_verb_info(#4, "v", {player, "xd", "w"});': (
        "{E_PROPNF, E_VERBNF}"
    ),
    'set_verb_code(#4, "v", {"return 3;"});': "{#4, 3}",
    define("v", "return 4;", holder="#6"): "{#4, 4}",
    "recycle(#4);": "{E_PROPNF, E_VERBNF}",
    "recycle($o);": "{E_INVIND, E_INVIND}",
    "recycle($o); recreate($o, #5);": "{#5, 2}",
    "recycle(#5); renumber($o);": "{E_INVIND, E_INVIND}",
}


@pytest.mark.parametrize("change", CHANGES, ids=range(len(CHANGES)))
def test_a_change_is_seen_at_once(wizard, change):
    assert wizard.eval(SET_UP + define("look", LOOK) + "$root:look(); return $root:look();") == '{#4, "v"}'
    assert wizard.eval(change + "return $root:look();") == CHANGES[change]


def test_one_programmers_right_is_not_anothers(wizard, programmer):
    use = define("use", "set_task_perms(player); return {`$o.p ! ANY', `$o.p = 1 ! ANY'};")
    wizard.eval('add_property(#0, "o", $root, {player, "r"}); add_property($root, "p", 0, {player, "rw"});' + use)
    assert programmer.eval("$root:use(); return $root:use();") == "{1, 1}"
    wizard.eval('set_property_info($root, "p", {player, ""}); $root:use(); $root:use();')
    assert programmer.eval("return $root:use();") == "{E_PERM, E_PERM}"


def test_a_verb_that_cannot_wait_still_has_its_place_in_a_traceback(wizard):
    wizard.eval(define("leaf", "x = args[1]; return 1 / x;") + define("deep", "x = 1; return this:deep();"))
    assert wizard.eval("try $root:leaf(0); except e (ANY) return e[4][1]; endtry") == '{#1, "leaf", #2, #1, #2, 2}'
    assert wizard.eval("try $root:deep(); except e (ANY) return {e[1], e[4][1][6]}; endtry") == "{E_MAXREC, 2}"


@pytest.mark.parametrize(
    "body", ["x = i * 2;", "if (i % 7) x = i; endif", "if (i == 4000) break; endif", "x = 1 / (i - 9);"]
)
def test_a_loop_that_pays_in_batches_pays_the_same(wizard, body):
    code = "n = LAST; t = ticks_left(); try for i in [FIRST..n] BODY endfor except (ANY) endtry"
    code += " return {t - ticks_left(), i};"
    unknown = code.replace("n = LAST;", "{m, n} = {1, 5000};").replace("FIRST", "m")  # which is not known to count
    known = code.replace("LAST", "5000").replace("FIRST", "1")
    assert wizard.eval(known.replace("BODY", body)) == wizard.eval(unknown.replace("BODY", body))
    assert "ran out of ticks" in wizard.eval("for i in [-2 ^ 63..9223372036854775807] x = i; endfor")
