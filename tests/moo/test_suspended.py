"""A task that waits goes on after a restart as if there had been none."""

import random
import re
from pathlib import Path

import pytest

from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.world.starter import ROOT
from tests.moo.rig import Moo, define, dumped, loaded
from tests.moo.test_fuzzing import grown

SET_UP = (
    'add_property(#0, "log", {}, {player, "rw"}); add_property($root, "p", {1}, {player, "rw"});'
    + define("nap", "suspend(10); return args ? args[1] | 0;")
    + define("say", "$log = {@$log, args}; return args ? args[1] | 0;")
)
PROGRAMS_TRIED = 4
PROGRAMS = {
    "x = 1; return {x, $root:say(2), $root:nap(3), x = 4, $root:nap(5), x};": "{1, 2, 3, 4, 5, 4}",
    "x = {1}; return {@x, $root:nap(2), @(x = {7}), $root:nap(3)};": "{1, 2, 7, 3}",
    'return [$root:nap("k") -> $root:nap(1) + $root:nap(2)];': '["k" -> 3]',
    'return "abcdef"[$root:nap(2)..$ - $root:nap(1)];': '"bcde"',
    "x = {{1, 2}}; x[$root:nap(1)][$root:nap($)] = $root:nap(9); return x;": "{{1, 9}}",
    "$root:nap($root).p[$root:nap(1)] = $root:nap(5); return $root.p;": "{5}",
    "x = {}; for i in [1..3] x = {@x, $root:nap(i)}; endfor return x;": "{1, 2, 3}",
    "x = {}; for i in [#1..#3] i = toint(i); suspend(10); x = {@x, i}; endfor return x;": "{1, 2, 3}",
    'x = {}; for v, k in (["a" -> 1, "b" -> 2]) suspend(10); x = {@x, k, v}; endfor return x;': '{"a", 1, "b", 2}',
    'x = ""; for c in ("abc") for n in ({1, 2}) x = tostr(x, $root:nap(c), n); endfor endfor return x;': (
        '"a1a2b1b2c1c2"'
    ),
    "for i in [-9223372036854775807..9223372036854775807] if ($root:nap(i % 3) == 1) return i; endif endfor": (
        "-9223372036854775805"
    ),
    "n = 0; while ($root:nap(n) < 2) n = n + 1; endwhile return n;": "2",
    "if ($root:nap(0)) return 1; elseif ($root:nap(0) || $root:nap(1)) return $root:nap(2); endif": "2",
    "{a, ?b = $root:nap(2), ?c = $root:nap(3)} = {1}; return {a, b, c};": "{1, 2, 3}",
    "return `$root:nap(1) / 0 ! $root:nap(E_DIV) => $root:nap(7)';": "7",
    "try suspend(10); {}[1]; except (E_DIV) return 1; except e (E_RANGE) suspend(10); return e[1]; endtry": "E_RANGE",
    "try return 5; finally suspend(10); endtry": "5",
    "for i in [1..3] try continue; finally suspend(10); endtry return 0; endfor return i;": "3",
    "for i in [1..3] while (1) try break i; finally suspend(10); endtry endwhile endfor return i;": "1",
    'try try raise("a", "b", {1}); finally suspend(10); endtry except e (ANY) return {@e[1..3], e[4][1][6]}; endtry': (
        '{"a", "b", {1}, 3}'
    ),
    "x = 0;" + "for i in [1..1] " * 30 + "x = 1 + $root:nap(2); " + "endfor " * 30 + "return x;": "3",
    'return eval("return call_function(\\"suspend\\", 10) + 1;");': "{1, 1}",
    'set_task_local({8}); set_task_perms(#2); argstr = "x"; suspend(10); return {task_local(), argstr};': '{{8}, "x"}',
    'x = "a" + chr(10); o = create($root, 1); o.p = o; suspend(10); return {length(x), o.p == o};': "{2, 1}",
}


def run_through_restarts(moo, restart=True):
    """Gives the last server, and how many there were."""
    for count in range(1, 500):
        moo.settle()
        if not moo.realm.waiting():
            return moo, count
        moo = moo.restarted() if restart else moo
        assert not moo.lost
        moo.wait(10)
        assert not [line for line in moo.log if "internal error" in line]
    pytest.fail("it does not end")


def outcome(moo):
    return moo.connect().eval("return $log;")


@pytest.mark.parametrize("code", PROGRAMS, ids=range(len(PROGRAMS)))
def test_it_goes_on_from_anywhere(moo, wizard, code):
    wizard.eval(SET_UP + define("subject", code) + "$log = $root:subject();")
    moo, servers = run_through_restarts(moo)
    assert (outcome(moo), servers > 1) == (PROGRAMS[code], True)


def test_nothing_is_worked_out_twice(moo, wizard):
    wizard.eval(SET_UP + "$root:say($root:say(1) + $root:nap($root:say(2)) * $root:say(3));")
    assert outcome(run_through_restarts(moo)[0]) == "{{1}, {2}, {3}, {7}}"


@pytest.mark.parametrize("flags", ["xd", "x"])
def test_any_program_ends_alike_with_restarts_and_without(moo, wizard, flags):
    wizard.eval(SET_UP + define("echo", "suspend(10); $root:say(@args); return args;") + define("subject", "", flags))
    start, chance, restarts = dumped(moo.realm.snapshot()), random.Random(flags), 0
    for _ in range(PROGRAMS_TRIED):
        parts = (f"try {grown(chance, 'S', 3)} except e (ANY) $root:say(e[1]); endtry" for _ in range(3))
        source = re.sub(r"(?<![#-])\b[12]\b(?!\.\d)", r"$root:nap(\g<0>)", " ".join(parts)).replace(
            "suspend(0)", "suspend(10)"
        )
        source = 'a = {1, "x", {2}}; b = 2; c = [1 -> 2];' + re.sub(r"(end)fork|fork \w+", r"\1if", source)
        results = []
        for restart in (False, True):
            moo = Moo(loaded(start))
            if moo.realm.world[ROOT].verbs[-1].program(source + " return {a, b};", BUILTINS):
                break
            moo.connect().eval("try $root:say($root:subject()); except e (ANY) $root:say(e); endtry")
            moo, servers = run_through_restarts(moo, restart)
            results.append(outcome(moo))
            restarts += (servers - 1) * restart
        assert results[:1] == results[1:], source
    assert restarts > 10


def test_builtins_that_call_verbs_are_finished(moo, wizard):
    hooks = define("accept enterfunc exitfunc initialize recycle", "suspend(10); $root:say(verb, this); return 1;")
    plan = "a = create($root); b = create($root); move(b, a); recycle(a); $root:say(valid(a), b.location);"
    wizard.eval(SET_UP + hooks + plan)
    assert outcome(run_through_restarts(moo)[0]) == (
        '{{"initialize", #4}, {"initialize", #5}, {"accept", #4}, {"enterfunc", #4}, {"recycle", #4}, '
        '{"exitfunc", #4}, {0, #-1}}'
    )


def test_a_verb_that_stands_in_for_a_builtin_is_finished_though_it_no_longer_does(moo, wizard):
    wizard.eval(SET_UP + define("bf_valid", "suspend(10); return 5;", holder="#0"))
    wizard.eval('add_property($server_options, "protect_valid", 1, {player, "r"}); load_server_options();')
    wizard.eval("$root:say(1 + valid(#1));")
    wizard.eval("$server_options.protect_valid = 0;")
    assert outcome(run_through_restarts(moo)[0]) == "{{6}}"


def test_it_keeps_its_id_time_stack_and_the_code_that_it_began_with(moo, wizard):
    wizard.eval(SET_UP + define("subject", "x = {args}; y = suspend(100); $root:say(x, y, task_id());"))
    number = wizard.eval("fork t (0) $root:subject(3); endfork return t;")
    wizard.eval('set_verb_code($root, "subject", {});')
    look = f"return {{queued_tasks(1), task_stack({number}, 1, 1)}};"
    before, later = wizard.eval(look), moo.restarted(after=60)
    assert (again := later.connect()).eval(look) == before
    later.wait(39)
    assert outcome(later) == "{}"
    later.wait(2)
    assert (outcome(later), again.open) == (f"{{{{{{{{3}}}}, 0, {number}}}}}", False)


def test_it_can_be_resumed_or_killed_from_the_very_start(moo, wizard):
    wizard.eval(SET_UP + define("server_started", "resume($log[1], 7); kill_task($log[2]);", holder="#0"))
    waits = "try $root.p = suspend(); finally $root:say(); endtry"
    wizard.eval(f"fork a (0) {waits} endfork fork b (0) {waits} endfork $log = {{a, b}};")
    assert moo.restarted().connect().eval("return {$root.p, $log[3..$], queued_tasks()};") == "{7, {{}}, {}}"


def test_one_that_was_resumed_and_has_not_run_keeps_its_value(moo, wizard):
    number = wizard.eval(SET_UP + "fork t (0) $log = suspend(); endfork return t;")
    wizard.eval(f"dump_database(); resume({number}, {{4}});")
    assert outcome(Moo(loaded(moo.dumps[-1]))) == "{4}"


@pytest.mark.parametrize("waits", ["read(player)", 'exec({"x"})'])
def test_one_that_waits_for_the_outside_is_interrupted(moo, wizard, waits):
    wizard.eval(SET_UP + f"$log = `{waits} ! E_INTRPT';")
    assert outcome(run_through_restarts(moo)[0]) == "E_INTRPT"


def test_one_whose_record_is_damaged_is_named_and_the_world_loads(moo, wizard):
    number = wizard.eval("fork t (0) suspend(); endfork return t;")
    later = Moo(loaded(dumped(moo.realm.snapshot()).replace(b"\nsuspend();\n", b"\nreturn;\n")))
    assert [name.split(",")[0] for name in later.lost] == [f"task {number}"]
    assert later.connect().eval("return queued_tasks();") == "{}"


def test_tasks_saved_in_the_first_form_go_on():
    """The file holds one task for each of the programs as they first were. It is never written again."""
    raw = (Path(__file__).parent / "dumps" / "suspended-1.db").read_bytes()
    moo, _ = run_through_restarts(Moo(loaded(raw)), restart=False)
    assert moo.connect().eval("return {length($results), $results == $expected};") == "{24, 1}"
