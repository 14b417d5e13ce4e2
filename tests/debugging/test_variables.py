import json

import pytest

from stepwell.debugger import Refused
from stepwell.engine.text import BadInput
from tests.debugging.books import SECTIONS, SLOW


def test_a_variable_is_changed_in_the_frame_that_is_named(debug):
    session = debug(SECTIONS)
    session.run_to("helper")
    outer = session.state["stack"][1]["id"]
    session.do("set_variable", "who", "outer", outer)
    session.do("set_variable", "who", "db2")
    assert (session.value("who"), session.value("who", outer)) == ("db2", "outer")
    session.out()
    assert (session.printed[-1], session.value("who")) == ("db2", "outer")
    with pytest.raises(BadInput, match="no frame 99"):
        session.do("set_variable", "who", "x", 99)


def test_a_value_that_is_typed_in_stays_data(debug, tmp_path):
    session = debug(SECTIONS)
    session.run_to("helper")
    session.do("set_variable", "who", "$(touch made)")
    session.over()
    assert session.printed[-2:] == ["$(touch", "made)"]
    assert not (tmp_path / "made").exists()


def test_the_shells_own_variables_can_be_read_and_changed(debug):
    session = debug("# B\n\n## A\n\n```bash\ncolour=red\n```\n\nRun `echo $colour`.\n")
    session.over(2)
    assert session.state["stack"][0]["variables"]["colour"]["shell"]
    assert session.value("colour") == "red"
    session.do("set_variable", "colour", "blue")
    session.proceed()
    assert session.printed == ["blue"]


def test_a_shell_command_runs_in_the_runs_own_shell(debug):
    session = debug("# B\n\n## A\n\nRun `echo $made; basename $PWD`.\n")
    session.over()
    assert session.do("evaluate", "!mkdir sub; cd sub; made=here; echo hi").output == "hi\n"
    assert session.do("evaluate", "!(exit 3)").error == "exit status 3"
    assert "is not set" in session.do("evaluate", "missing + 1").error
    assert (session.proceed(), session.printed) == ("completed", ["hi", "here", "sub"])


def test_edits_and_evaluations_are_journaled_with_who_made_them(debug):
    session = debug(SECTIONS)
    session.do("set_variable", "x", [1, 2], actor="ana")
    assert session.do("evaluate", "len(x)", actor="bo").value == 2
    history = [(each["action"], each.get("text"), each["actor"]) for each in session.state["execution_history"]]
    assert history[1:] == [("variable_set", "x = [1, 2]", "ana"), ("evaluated", "len(x)", "bo")]
    assert session.at == "main:start"


def test_nothing_is_changed_in_a_running_run(debug):
    session = debug(SLOW)
    session.do("step", "continue")
    for method, *arguments in (("set_variable", "x", 1), ("evaluate", "1"), ("step", "step_over"), ("step_back",)):
        with pytest.raises(Refused, match="running"):
            session.do(method, *arguments)


def test_variables_can_still_be_read_after_the_end(debug):
    session = debug(SECTIONS)
    session.proceed()
    assert session.value("got") == "db1!"
    with pytest.raises(Refused, match="has ended"):
        session.do("evaluate", "!true")


def test_the_state_gives_sizes_and_cuts_what_is_long(debug):
    session = debug("# B\n\n## A\n\n1. Run `printf '%05000d' 0` and save as **big**.\n2. Run `true`.\n")
    session.over(2)
    big, (output,) = session.state["stack"][-1]["variables"]["big"], session.state["heap"]["tool_outputs"].values()
    assert (big["size"], big["truncated"], len(big["value"])) == (5000, True, 4000)
    assert (output["size"], output["truncated"], output["exit_code"]) == (5000, True, 0)


def test_a_secret_is_used_but_never_shown(debug):
    session = debug("# B\n\n## A\n\nRun `echo ${#api_token} $api_token`.\n")
    session.do("set_variable", "api_token", "hunter2hunter2")
    shown = [session.value("api_token"), session.proceed(), session.value("api_token"), session.state, session.output]
    assert session.printed[0] == "14"
    assert "hunter2" not in json.dumps(shown)
