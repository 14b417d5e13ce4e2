"""What the debugger promises of every language, in MOO."""

import textwrap

import pytest

VERB = """
    add_verb(#1, {player, "rxd", "twice"}, {"this", "none", "this"});
    set_verb_code(#1, "twice", {"x = args[1];", "return x * 2;"});
    for i in [1..3]
      notify(player, tostr(#1:twice(i)));
    endfor
"""
FAILING = 'kept = {1, 2};\nnotify(player, tostr(kept[index]));\nnotify(player, "after");\n'


def test_a_conditional_breakpoint_on_a_verb_back_and_reset(debug):
    session = debug(VERB, "main.moo")
    session.do("set_breakpoint", "#1:twice", "args[0] == 2")
    assert (session.proceed(), session.printed) == ("#1:twice:1", ["2"])
    session.do("step_back")
    assert (session.line, session.value("i")) == (4, 2)
    assert session.go("reset") == "main:start"
    assert (session.proceed(), session.value("args")) == ("#1:twice:1", [2])


def test_an_endless_loop_is_paused_and_steered_out_of(debug):
    session = debug('go = 1;\nwhile (go)\n  notify(player, "x");\n  suspend(0);\nendwhile\n', "main.moo")
    session.do("step", "continue")
    session.until(lambda: session.printed)
    session.go("pause")
    session.do("set_variable", "go", 0)
    assert session.proceed() == "completed"


@pytest.mark.parametrize(("name", "form"), [("main.moo", "{}"), ("book.md", "```moo\n{}```\n")])
def test_the_variables_of_failed_code_can_be_read_and_a_retry_starts_it_afresh(debug, name, form):
    session = debug(form.format(FAILING), name, {"index": 7})
    session.proceed()
    frame = session.state["stack"][-1]
    assert (frame["line"], frame["variables"]["kept"]["value"]) == (session.state["error_state"]["line"], [1, 2])
    assert session.value("len(kept) + index", frame["id"]) == 9
    session.do("set_variable", "index", 2)
    assert session.value("index") == 2
    session.go("answer", "retry")
    assert session.state["current_step"]["text"] == "kept = {1, 2};"
    assert (session.proceed(), session.printed) == ("completed", ["2", "after"])


def test_a_fence_is_stopped_in_by_a_verbs_name_and_left_by_a_jump(debug):
    session = debug(f"```moo{textwrap.dedent(VERB)}```\n\nRun `echo after`.\n")
    assert session.run_to("#1:twice") == "#1:twice:1"
    assert (session.go("jump", "main:step_2"), len(session.state["stack"])) == ("main:step_2", 1)
    assert (session.over(), session.printed) == ("completed", ["after"])
