import asyncio

import pytest

from stepwell.engine.text import BadInput
from tests.debugging.books import LOOP, SECTIONS
from tests.debugging.rig import write


@pytest.mark.parametrize(
    ("spec", "line", "printed"),
    [
        ("main", 5, ""),
        ("helper", 20, "a"),
        ("Second", 12, "a db1 b"),
        ("first:step_3", 7, "a db1"),
        ("7", 7, "a db1"),
        ("book.md:7", 7, "a db1"),
        ("9", 12, "a db1 b"),
        ("13", 13, "a db1 b c"),
        ("15", 16, "a db1 b c d"),
    ],
)
def test_a_breakpoint_stops_once_before_its_place(debug, spec, line, printed):
    session = debug(SECTIONS)
    session.do("set_breakpoint", spec)
    session.proceed()
    assert (session.line, session.state["reason"], session.printed) == (line, "breakpoint", printed.split())
    assert session.proceed() == "completed"


def test_a_breakpoint_stops_a_step_over_a_call(debug):
    session = debug(SECTIONS)
    session.do("set_breakpoint", "helper:step_2")
    assert session.over(3) == "helper:step_2"


def test_a_breakpoint_can_be_removed_by_another_name_for_its_place(debug):
    session = debug(SECTIONS)
    session.do("set_breakpoint", "7")
    session.do("remove_breakpoint", "first:step_3")
    assert (session.state["breakpoints"], session.proceed()) == ([], "completed")


@pytest.mark.parametrize("spec", ["nowhere", "first:step_9", "999", "0", "", "gone.md:3"])
def test_a_place_that_does_not_exist_is_refused(debug, spec):
    with pytest.raises(BadInput):
        debug(SECTIONS).do("set_breakpoint", spec)


def test_a_condition_picks_the_round(debug):
    session = debug(LOOP)
    session.do("set_breakpoint", "loop:step_2", "n == 2")
    session.proceed()
    assert session.printed == ["1"]
    assert session.proceed() == "completed"


def test_a_faulty_condition_never_lets_the_run_past(debug):
    session = debug(LOOP)
    with pytest.raises(BadInput, match="compare with =="):
        session.do("set_breakpoint", "loop:step_2", "n = 2")
    session.do("set_breakpoint", "loop:step_2", "m == 2")
    assert (session.proceed(), session.printed) == ("loop:step_2", [])
    assert "m is not set" in session.remarks


def test_steps_with_one_address_in_two_files_are_told_apart(debug, tmp_path):
    write(tmp_path / "other.md", "1. Run `echo x`.\n2. Run `echo y`.\n\nThen:\n\n```bash\necho z\n```\n")
    session = debug("1. Follow [Other](other.md).\n2. Run `echo home`.\n")
    session.do("set_breakpoint", "main:step_2")
    session.do("set_breakpoint", "other.md:5")
    session.proceed()
    assert session.printed == ["x", "y"]
    session.proceed()
    assert session.printed == ["x", "y", "z"]


def test_a_called_file_may_have_the_name_of_its_caller(debug, tmp_path):
    (tmp_path / "db").mkdir()
    write(tmp_path / "db/book.md", "# Db\n\n## Restart\n\n1. Run `echo x`.\n2. Run `echo y`.\n")
    session = debug("1. Follow [Db](db/book.md).\n")
    session.do("set_breakpoint", "db/book.md:6")
    session.proceed()
    assert session.printed == ["x"]


def test_a_costly_condition_picks_the_round_and_leaves_a_step_a_step(debug):
    session = debug(LOOP)
    session.do("set_breakpoint", "loop:step_2", "matches(n, '^2')")
    assert (session.run_to("loop:step_1"), session.into(), session.state["reason"]) == (
        "loop:step_1",
        "loop:step_2",
        "step",
    )
    session.proceed()
    assert (session.printed, session.state["reason"]) == (["1"], "breakpoint")
    assert (session.proceed(), session.printed) == ("completed", ["1", "2", "3", "end"])


def test_a_costly_condition_that_fails_stops_the_run(debug):
    session = debug(LOOP)
    session.do("set_breakpoint", "loop:step_2", "matches(n, '(')")
    assert (session.proceed(), session.printed) == ("loop:step_2", [])
    assert "the pattern is not valid" in session.remarks


def weighing(session, place):
    """Continues until a condition there is being evaluated, which comes out false once the returned event is set."""
    asked, verdict = [], asyncio.Event()

    async def slowly(function, *arguments):
        asked.append(function)
        await verdict.wait()
        return function(*arguments)

    session.debugger.run.dispatcher.compute = slowly
    session.do("set_breakpoint", place, "matches('a', 'b')")
    session.do("step", "continue")
    session.until(lambda: asked)
    return verdict


def test_a_pause_is_heard_while_a_condition_is_weighed_and_its_verdict_then_moves_nothing(debug):
    verdict = weighing(session := debug(LOOP), "loop:step_2")
    assert (session.state["status"], session.go("pause")) == ("running", "loop:step_2")
    verdict.set()
    session.call(asyncio.sleep, 0.1)
    assert (session.state["status"], session.printed) == ("paused", [])
    assert (session.proceed(), session.printed) == ("completed", ["1", "2", "3", "end"])


BESIDE = """
    1. Start [Side](#side) in the background as **side**.
    2. Run `touch begun; sleep 1000`.

    ## Side

    1. Run `until [ -e begun ]; do sleep 0.01; done`.
    2. Run `echo side`.
"""


def test_an_interrupt_stops_the_command_and_not_the_task_whose_condition_is_weighed(debug):
    verdict = weighing(session := debug(BESIDE), "side:step_2")
    session.do("interrupt")
    verdict.set()
    session.do("stopped")
    assert (session.state["error_state"]["step"], session.state["error_state"]["may_have_run"]) == ("main:step_3", True)


def test_a_kill_while_a_condition_is_weighed_passes_no_later_breakpoint(debug):
    session = debug("1. Always:\n   1. Run `echo clean`.\n2. Run `echo work`.\n")
    session.do("set_breakpoint", "2")
    verdict = weighing(session, "3")
    session.do("kill", 1)
    verdict.set()
    session.do("stopped")
    assert (session.line, session.state["reason"], session.printed) == (2, "breakpoint", [])
