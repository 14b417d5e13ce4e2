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
