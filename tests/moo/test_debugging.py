"""A wizard's debugger on a live world."""

import json

import pytest

from stepwell.service.moo.debugging.commands import LiveDebugger
from tests.moo.live import Server
from tests.moo.rig import define

VERBS = define("double", "n = args[1]; return n * 2;") + define(
    "rub",
    '"Rub the lamp."; x = 20; y = this:double(x); notify(player, tostr("It glows ", y + 2));',
    arguments='{"none", "none", "none"}',
)


@pytest.fixture(autouse=True)
def lamp(moo, wizard):
    moo.realm.make_debugger = LiveDebugger
    wizard.eval(VERBS)


def debug(wizard, text):
    return [line.removeprefix("[debug] ") for line in wizard.type(f".debug {text}")]


def stop_at(wizard, programmer, place):
    assert debug(wizard, f"b {place} for #4")[0].startswith("Breakpoint")
    assert programmer.type("rub") == []
    return wizard.heard()[0]


def test_one_players_task_is_stepped_while_others_play(wizard, programmer):
    assert stop_at(wizard, programmer, "$root:rub").endswith("of  (#4) stopped at #1:rub, line 2:  x = 20;")
    assert wizard.type("rub") == ["It glows 42"]
    assert programmer.type(";return 1;") == []
    assert debug(wizard, "n") == ["#1:rub, line 3:  y = this:double(x);"]
    assert debug(wizard, "s") == ["#1:double, line 1:  n = args[1];"]
    assert debug(wizard, "bt") == ["-> #1:double, line 1 (this == #4)", "   #1:rub, line 3 (this == #4)"]
    assert debug(wizard, "r")[0].startswith("#1:rub, line 4:")
    assert debug(wizard, "v") == ["player = #4", "this = #4", "x = 20", "y = 40"]
    assert debug(wizard, "set y = x - 15") == ["y = 5"]
    assert debug(wizard, "n")[0].endswith("has ended.")
    assert programmer.heard() == ["It glows 7", "1"]


def test_next_passes_over_a_call_and_an_outer_verb_can_be_looked_at(wizard, programmer):
    stop_at(wizard, programmer, "#1:rub:3")
    assert debug(wizard, "n")[0].startswith("#1:rub, line 4")
    debug(wizard, "c")
    assert (programmer.heard(), debug(wizard, "clear")) == (["It glows 42"], ["Cleared."])
    stop_at(wizard, programmer, "#1:double:2")
    assert [debug(wizard, "p x"), debug(wizard, "p {n, args}")] == [
        ["Cannot do that: Variable not found: x"],
        ["=> {20, {20}}"],
    ]
    debug(wizard, "up")
    assert (debug(wizard, "p x"), debug(wizard, "l")[2]) == (["=> 20"], "->   3  y = this:double(x);")
    stack = json.loads(debug(wizard, "state")[0])["tasks"][0]["stack"]
    assert [(frame["procedure"], frame["line"]) for frame in stack] == [("#1:rub", 3), ("#1:double", 2)]


def test_by_default_only_the_wizards_own_tasks_stop(wizard, programmer):
    debug(wizard, "b #1:double if args[1] > 100")
    assert (programmer.eval("return #1:double(200);"), wizard.eval("return #1:double(1);")) == ("400", "2")
    assert "stopped at #1:double" in wizard.eval("return #1:double(200);")
    assert debug(wizard, "c")[1] == "400"


def test_only_a_wizard_may(wizard, programmer):
    assert programmer.type(".debug b #1:rub for all") == ["I couldn't understand that."]
    wizard.eval("#4.wizard = 1;")
    assert debug(programmer, "b #1:rub for all") == ["Breakpoint #1:rub:2 for everyone"]
    wizard.eval("#4.wizard = 0;")
    assert wizard.type("rub") == ["It glows 42"]


@pytest.mark.parametrize("leave", [lambda wizard: debug(wizard, "q"), lambda wizard: wizard.connection.ended()])
def test_no_task_is_left_stopped(wizard, programmer, leave):
    stop_at(wizard, programmer, "#1:rub")
    leave(wizard)
    assert programmer.heard() == programmer.type("rub") == ["It glows 42"]


def test_a_killed_task_gives_its_player_back_their_turn(wizard, programmer):
    stop_at(wizard, programmer, "#1:rub")
    debug(wizard, "kill")
    assert (programmer.eval("return 1;"), debug(wizard, "n")) == ("1", ["Cannot do that: no task is stopped"])


def test_a_breakpoint_follows_its_verb_through_new_code(wizard, programmer):
    debug(wizard, "b #1:rub for #4")
    wizard.eval('set_verb_code(#1, "rub", {"\\"a\\";", "\\"b\\";", "return 1;"});')
    programmer.type("rub")
    assert wizard.heard()[0].endswith("line 3:  return 1;")


def test_stopping_costs_the_task_no_ticks(wizard, programmer):
    wizard.eval(define("left", "x = 1; return ticks_left();"))
    free = programmer.eval("return #1:left();")
    debug(wizard, 'b #1:left:2 for #4 if #1:double(x) + length("a")')
    programmer.eval("return #1:left();")
    debug(wizard, "c")
    assert programmer.heard() == [free]


def test_a_stopped_task_goes_on_after_a_restart_with_its_edits(moo, wizard, programmer):
    wizard.eval(define("loop", "for i in [1..2] x = i; $root.name = $root.name + tostr(x); endfor") + '#1.name = "";')
    debug(wizard, "b #1:loop:3 for #4")
    programmer.eval("#1:loop();")
    debug(wizard, "set x = 7")
    assert moo.restarted().connect().eval("return #1.name;") == '"72"'


@pytest.mark.parametrize(
    "text",
    ["b x", "b #9:rub", "b #1:nope", "b #1:rub:9", "b #1:rub for Nobody", "b #1:rub if )", "p 1", "task 3", "c 1"],
)
def test_a_mistake_is_named(wizard, text):
    assert debug(wizard, text)[0].startswith("Cannot do that: ")


def test_on_the_real_server(tmp_path):
    with Server(tmp_path) as server:
        wizard = server.connect()
        player = server.add_player(wizard)
        wizard.eval(VERBS)
        wizard.send(".debug b #1:rub for #4")
        wizard.line()
        player.send("rub")
        assert "stopped at #1:rub, line 2" in wizard.line()
        assert wizard.eval("return 1;") == "1"
        wizard.close()
        assert player.line() == "It glows 42"
