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
