import asyncio
import json

import pytest

from stepwell.debugger import Refused
from stepwell.engine.text import BadInput
from tests.debugging.books import LOOP, SECTIONS, SLOW


def test_a_run_starts_paused_with_nothing_done(debug):
    session = debug(SECTIONS)
    for _ in range(20):  # turns of the loop, in each of which the driver would take a slice
        session.call(asyncio.sleep, 0)
    assert [each["action"] for each in session.state["execution_history"]] == ["program_start"]
    assert (session.at, session.state["status"], session.printed) == ("main:start", "paused", [])
    assert json.loads(json.dumps(session.state))["stack"][0]["return_address"] is None


def test_step_over_passes_calls_and_blocks_but_stops_in_the_next_section(debug):
    session = debug(SECTIONS)
    stops = [session.over() for _ in range(6)]
    assert stops == ["first:step_1", "first:step_2", "first:step_3", "second:step_1", "second:step_2", "completed"]
    assert session.printed == ["a", "db1", "b", "c", "d", "e"]
    with pytest.raises(Refused, match="has ended"):
        session.over()


def test_step_into_and_out_of_a_call(debug):
    session = debug(SECTIONS)
    session.over(2)
    assert session.into() == "helper:step_1"
    frames = [(frame["procedure"], frame["return_address"]) for frame in session.state["stack"]]
    assert frames == [("main", None), ("first", "main:start"), ("helper", "first:step_2")]
    assert session.out() == "first:step_3"
    assert session.value("got") == "db1!"
    assert session.out() == "second:step_1"


def test_step_into_a_block_takes_its_commands_singly_and_out_leaves_the_block(debug):
    session = debug(SECTIONS)
    session.run_to("second")
    session.into()
    assert session.state["current_step"]["text"] == "echo c"
    session.over()
    assert (session.state["current_step"]["text"], session.printed[-1]) == ("echo d", "c")
    assert session.out() == "second:step_2"


def test_each_round_of_a_loop_is_a_stop_and_shows_its_position(debug):
    session = debug(LOOP)
    session.over(3)
    assert session.printed == ["1"]
    assert session.state["heap"]["temp_objects"] == {
        "loop_1": {"step": "loop:step_1", "variable": "n", "round": 2, "of": 3}
    }
    assert session.over(2) == "loop:step_3"
    assert session.state["heap"]["temp_objects"] == {}


def test_pause_leaves_a_command_running_and_starts_no_other(debug):
    session = debug(SLOW)
    session.do("step", "continue")
    session.until(lambda: session.printed)
    assert session.state["status"] == "running"
    assert (session.go("pause"), session.state["reason"]) == ("work:step_1", "pause")
    assert session.do("evaluate", "!touch go").error == ""
    session.until(lambda: not session.debugger.run.machine.requests)
    with pytest.raises(Refused, match="no command"):
        session.do("interrupt")
    assert session.printed == ["began", "ended"]
    assert session.over() == "work:step_2"


def test_interrupt_stops_the_command_and_says_that_it_may_have_run(debug):
    session = debug(SLOW)
    session.do("step", "continue")
    session.until(lambda: session.printed)
    session.go("pause")
    with pytest.raises(Refused, match="under way"):
        session.do("jump", "work:step_2")
    session.go("interrupt")
    assert session.state["error_state"]["may_have_run"]
    assert session.go("answer", "skip") == "work:step_2"


def test_a_step_waits_until_an_interrupted_typed_command_has_left_the_shell(debug):
    slow_to_stop = "!sh -c 'trap \"sleep 0.3; exit 1\" INT; echo began; while :; do sleep 0.02; done'"
    session = debug("# Book\n\n1. Run `export OWN=mine`.\n2. Run `echo $OWN`.")
    session.over(2)
    typed = session.call(lambda: asyncio.create_task(session.debugger.evaluate(slow_to_stop)))
    session.until(lambda: session.printed)
    session.do("interrupt")
    session.until(typed.done)
    assert (session.proceed(), session.printed[-1]) == ("completed", "mine")


def test_pause_in_an_endless_loop(debug):
    session = debug("\\set[go=true]\n\\while[condition=${go}] \\set[x=1]\n\\echo out", "spin.neuro")
    session.do("step", "continue")
    session.until(lambda: session.debugger.run.machine.fuel > 200)
    session.go("pause")
    assert session.line == 2
    session.do("set_variable", "go", "false")
    assert (session.proceed(), session.printed[-1]) == ("completed", "out")


def test_reset_is_a_fresh_run_with_the_same_breakpoints_inputs_and_memory(debug):
    text = "# B\n\n## Count\n\n1. Set **n** to `n + step if defined(n) else 1`.\n2. Remember **n**.\n3. Run `true`.\n"
    session = debug(text, variables={"step": 10})
    session.do("set_breakpoint", "count:step_3")
    session.proceed()
    first, stops = session.state["run"], []
    session.debugger.on_stop.append(lambda: stops.append(session.debugger.reason))
    assert session.go("reset") == "main:start"
    assert (stops, session.state["heap"]["tool_outputs"]) == (["entry"], {})
    assert session.state["run"] != first
    assert session.proceed() == "count:step_3"
    assert session.state["memory"]["persistent_vars"] == {"n": 11}


def test_jump_runs_nothing_in_between_in_either_direction(debug):
    session = debug(SECTIONS)
    session.over()
    assert session.go("jump", "second:step_2") == "second:step_2"
    assert session.go("jump", "first:step_3") == "first:step_3"
    with pytest.raises(BadInput, match="no section or step"):
        session.do("jump", "nowhere")
    assert (session.proceed(), session.printed) == ("completed", ["b", "c", "d", "e"])


def test_jump_from_the_very_start(debug):
    session = debug(SECTIONS)
    assert (session.go("jump", "second"), session.printed) == ("second:step_1", [])


def test_a_jump_from_the_start_that_cannot_land_runs_nothing(debug):
    session = debug("# B\n\n## A\n\n1. Run `echo a`.\n2. For each **n** in `[1]`:\n   1. Run `echo $n`.\n")
    assert (session.go("jump", "a:step_3"), session.printed) == ("a:step_1", [])
    assert "middle of a loop" in session.remarks


def test_step_back_shows_the_earlier_state_and_undoes_nothing(debug):
    session = debug(LOOP)
    session.run_to("loop:step_3")
    session.do("evaluate", "\\echo typed")
    session.do("step_back")
    assert session.go("step_back") == "loop:step_2"
    assert session.state["stack"][-1]["variables"]["n"]["value"] == session.value("n") == 2
    assert "has been undone" in session.state["viewing"]["note"]
    for method, *arguments in (("set_variable", "n", 9), ("evaluate", "!echo no")):
        with pytest.raises(Refused, match="view of the past"):
            session.do(method, *arguments)
    session.over()
    assert session.value("n") == 3
    assert (session.over(), session.state["viewing"]) == ("loop:step_3", None)
    assert session.printed == ["1", "2", "3", "typed"]


def test_step_back_stops_at_the_beginning_and_works_after_the_end(debug):
    session = debug(LOOP)
    with pytest.raises(Refused, match="no earlier step"):
        session.do("step_back")
    session.proceed()
    session.do("step_back")
    assert session.line == 7


def test_two_callers_never_perform_a_step_twice(debug):
    session = debug(SECTIONS)
    session.over()

    async def step():
        session.debugger.step("step_over")
        await session.debugger.stopped()

    async def twice(request):
        return await asyncio.gather(request(), request(), return_exceptions=True)

    assert [type(each) for each in session.call(twice, step)] == [type(None), Refused]
    assert (session.at, session.printed) == ("first:step_2", ["a"])
    assert [type(each) for each in session.call(twice, session.debugger.reset)] == [type(None), Refused]
    assert len(session.store.runs(10)) == 2


def test_on_several_hosts_one_move_runs_one_step_on_one_of_them(debug):
    session = debug("Run `echo 1${H:-}`.\n\nRun `echo 2${H:-}`.\n", hosts=("env H=a bash", "env H=b bash"))
    for moves in range(4):
        assert session.over().startswith("main:step_")
        assert len(session.printed) <= moves
    assert (session.over(), sorted(session.printed)) == ("completed", ["1a", "1b", "2a", "2b"])


def test_a_frame_stands_at_its_call_and_not_in_an_earlier_section(debug):
    session = debug(SECTIONS)
    session.run_to("helper")
    assert [frame["line"] for frame in session.state["stack"]] == [0, 6, 20]
    session.run_to("second")
    assert [frame["line"] for frame in session.state["stack"]] == [0, 12]


def test_history_gives_each_command_of_a_block_its_own_result_in_order(debug):
    session = debug("```bash\necho one\nfalse\necho three\n```\n")
    session.proceed()
    session.go("answer", "skip")
    commands = [entry for entry in session.state["execution_history"] if entry.get("inner")]
    assert [(entry["text"], entry["result"]) for entry in commands] == [("echo one", "success"), ("false", "failed")]
