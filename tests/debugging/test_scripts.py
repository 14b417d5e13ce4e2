import pytest

from stepwell.engine.text import BadInput
from tests.debugging.books import FAILING
from tests.debugging.rig import write

SCRIPT = r"""
    \set[who=db1]
    %% a comment

    \inner.neuro
    \echo ${who}
"""
FENCE = r"""
    # Book

    ## Work

    ```neuro
    \set[who=db1]
    \inner.neuro

    \bash touch made
    ```

    Run `echo $who`.
"""
INNER = "\\echo one\n\\echo two\n"


def test_stepping_through_a_script_and_its_calls(debug, tmp_path):
    write(tmp_path / "inner.neuro", INNER)
    session = debug(SCRIPT, "main.neuro")
    assert session.over(2) == "main.neuro:4"
    assert session.into() == "inner.neuro:1"
    assert [frame["line"] for frame in session.state["stack"]] == [4, 1]
    session.do("set_variable", "who", "db2")
    assert session.out() == "main.neuro:5"
    assert (session.over(), session.printed[-3:]) == ("completed", ["one", "two", "db2"])


def test_breakpoints_in_scripts(debug, tmp_path):
    write(tmp_path / "inner.neuro", INNER)
    session = debug(SCRIPT, "main.neuro")
    for spec in ("2", "inner.neuro", "inner.neuro:2"):
        session.do("set_breakpoint", spec)
    session.do("set_breakpoint", "5", 'who == "other"')
    assert [session.proceed() for _ in range(4)] == ["main.neuro:4", "inner.neuro:1", "inner.neuro:2", "completed"]


def test_a_failing_line_can_be_edited(debug):
    session = debug("\\no-such-command\n\\echo after\n", "main.neuro")
    session.proceed()
    assert (session.go("answer", "edit", "\\echo mended"), session.printed) == ("main.neuro:2", ["mended"])


def test_stepping_in_a_neuro_fence(debug, tmp_path):
    write(tmp_path / "inner.neuro", INNER)
    session = debug(FENCE)
    session.over()
    session.into()
    session.over(2)
    assert (session.line, session.printed[-2:]) == (9, ["one", "two"])
    session.do("evaluate", "\\set[who=db2]")
    assert session.out() == "work:step_2"
    assert (session.over(), session.printed[-1]) == ("completed", "db2")


def test_stepping_over_a_fence_is_consent_to_its_lines(debug, tmp_path):
    write(tmp_path / "inner.neuro", "%% nothing\n")
    assert debug(FENCE, confirm="change").over(2) == "work:step_2"
    assert (tmp_path / "made").exists()


def test_a_breakpoint_on_a_blank_line_of_a_fence_moves_down(debug, tmp_path):
    write(tmp_path / "inner.neuro", INNER)
    session = debug(FENCE)
    session.run_to("8")
    assert session.line == 9


def test_a_jump_in_a_script_goes_either_way_and_is_kept_by_a_resume(debug):
    session = debug("".join(f"\\echo {number}\n" for number in range(1, 601)), "main.neuro")
    assert session.go("jump", "599") == "main.neuro:599"
    session.over()
    assert session.go("jump", "main.neuro:2") == "main.neuro:2"
    session.over()
    session.go("jump", "600")
    assert session.resume() == "main.neuro:600"
    assert (session.proceed(), session.printed) == ("completed", ["599", "2", "600"])


def test_a_jump_closes_the_blocks_and_calls_that_it_leaves(debug, tmp_path):
    write(tmp_path / "inner.neuro", INNER)
    session = debug("\\silent \\try \\inner.neuro\n\\echo heard\n\\no-such-command\n", "main.neuro")
    session.run_to("inner.neuro:2")
    assert (session.go("jump", "1"), len(session.state["stack"])) == ("inner.neuro:1", 2)
    assert (session.go("jump", "main.neuro:2"), len(session.state["stack"])) == ("main.neuro:2", 1)
    session.proceed()
    assert (session.printed, session.state["status"]) == (["heard"], "error")
    assert session.go("jump", "2") == "main.neuro:2"


def test_a_jump_out_of_a_called_runbook_runs_its_clean_ups(debug, tmp_path):
    write(tmp_path / "book.md", FAILING)
    session = debug("\\runbook book.md\n\\echo next\n", "main.neuro")
    session.proceed()
    assert session.go("jump", "main.neuro:2") == "work:step_4"
    assert (session.over(), session.printed[-1]) == ("main.neuro:2", "tidy")


@pytest.mark.parametrize(
    ("name", "text", "place", "complaint"),
    [
        ("main.neuro", SCRIPT, "6", "nothing to run at line 6"),
        ("main.neuro", SCRIPT, "later", "not a line's number"),
        ("main.neuro", SCRIPT, "inner.neuro:1", "not a script that is under way"),
        ("main.moo", "x = 1;\nx = 2;\n", "2", "no jumping in MOO code"),
        ("book.md", "```moo\nx = 1;\nx = 2;\n```\n", "3", "within a block"),
        ("book.md", "```bash\necho a\necho b\n```\n", "3", "within a block"),
    ],
)
def test_a_jump_that_cannot_land_changes_nothing(debug, name, text, place, complaint):
    session = debug(text, name)
    before = session.over()
    with pytest.raises(BadInput, match=complaint):
        session.do("jump", place)
    assert (session.at, session.state["status"]) == (before, "paused")


def test_an_endless_loop_in_a_script_is_paused_shown_and_left(debug):
    session = debug("\\while[condition=yes] \\echo round\n\\echo after\n", "main.neuro")
    session.do("step", "continue")
    session.until(lambda: session.printed)
    session.go("pause")
    session.into()
    assert session.state["heap"]["temp_objects"] == {"loop_1": {"step": "main.neuro:1", "while": "yes"}}
    session.go("jump", "2")
    assert (session.over(), session.printed[-1]) == ("completed", "after")


def test_breakpoints_by_name_cross_between_the_languages(debug, tmp_path):
    write(tmp_path / "inner.neuro", INNER)
    write(tmp_path / "book.md", FENCE)
    session = debug("\\runbook book.md\n", "main.neuro")
    assert session.run_to("work:step_2") == "work:step_2"
    session.do("close")
    assert debug(FENCE).run_to("./inner.neuro") == "inner.neuro:1"
