import asyncio

import pytest

from stepwell.debugger import Refused
from stepwell.engine.text import BadInput
from tests.debugging.books import FAILING, SECTIONS, SLOW
from tests.debugging.rig import write

RISKY = "# B\n\n## A\n\n1. Run `touch one`.\n2. Run `touch two`.\n3. Run `rm -rf one`.\n4. Run `echo end`.\n"
BACKGROUND = """
    # Book

    ## Work

    1. Start `until test -e go; do sleep 0.02; done; exit 4` in the background as **job**.
    2. Run `until test -e done; do sleep 0.02; done`.
    3. Run `echo after`.
"""


def test_stepping_onto_a_step_is_consent_to_it_unless_it_destroys(debug, tmp_path):
    session = debug(RISKY, confirm="change")
    assert session.over(2) == "a:step_2"
    session.proceed()
    assert (session.state["status"], session.state["question"]["command"]) == ("paused", "touch two")
    session.do("set_breakpoint", "a:step_3")
    session.go("answer", "yes")
    session.over()
    assert session.state["question"]["risk"] == "destroy"
    with pytest.raises(Refused, match="waiting for an answer"):
        session.over()
    assert session.go("answer", "skip") == "a:step_4"
    assert (tmp_path / "one").exists()


def test_consent_by_hand_does_not_cover_later_rounds(debug, tmp_path):
    session = debug("# B\n\n## A\n\n1. For each **n** in `[1, 2]`:\n   1. Run `touch f$n`.\n", confirm="change")
    session.over(2)
    session.out()
    assert session.state["question"]["command"] == "touch f2"
    assert (tmp_path / "f1").exists()


def test_consent_by_hand_does_not_reach_into_a_called_runbook(debug, tmp_path):
    write(tmp_path / "other.md", "Run `touch made`.\n")
    session = debug("Follow [Other](other.md).\n", confirm="change")
    session.over(2)
    assert session.state["question"]["command"] == "touch made"


def test_an_input_is_asked_for_and_a_late_answer_is_refused(debug):
    session = debug('# B\n\n## A\n\n1. Run `echo <HOST>`.\n2. Ask "Why?" and save as **why**.\n')
    session.proceed()
    first = session.state["question"]
    assert (first["kind"], session.state["status"]) == ("input", "paused")
    with pytest.raises(BadInput, match="not one of the choices"):
        session.do("answer", "retry")
    session.go("answer", "answer", "db1", first["id"])
    with pytest.raises(Refused, match="no longer open"):
        session.do("answer", "answer", "db2", first["id"])
    assert session.go("answer", "answer", "because") == "completed"
    assert (session.printed, session.value("why")) == (["db1"], "because")


@pytest.mark.parametrize(
    ("step", "kind"), [("Run `false`.", "tool"), ("Set **x** to `[1][3]`.", "variable"), ("Expect `1 > 2`.", "logic")]
)
def test_a_failure_pauses_with_its_kind_and_the_choices(debug, step, kind):
    session = debug(f"# B\n\n## A\n\n{step}\n")
    session.proceed()
    error = session.state["error_state"]
    assert (session.state["status"], error["kind"], error["step"]) == ("error", kind, "a:step_1")
    assert {"retry", "skip", "abort", "manual"} <= {option["action"] for option in error["options"]}


def test_retry_after_mending_the_cause_in_place(debug):
    session = debug(FAILING)
    session.do("set_breakpoint", "work:step_1")
    session.proceed()
    session.proceed()
    session.go("answer", "retry")
    assert session.state["status"] == "error"
    session.do("evaluate", "!echo mended > wanted.txt")
    assert session.go("answer", "retry") == "work:step_2"
    assert session.value("text") == "mended"


@pytest.mark.parametrize(
    ("action", "text", "value"), [("skip", "", None), ("manual", "typed", "typed"), ("edit", "echo other", "other")]
)
def test_recovery_stops_at_the_next_step(debug, action, text, value):
    session = debug(FAILING)
    session.proceed()
    assert session.go("answer", action, text) == "work:step_2"
    assert session.value("text if defined(text) else null") == value


def test_a_retry_in_a_loop_does_not_run_the_next_round(debug):
    session = debug("# B\n\n## A\n\n1. For each **n** in `[1, 2]`:\n   1. Run `cat f && echo $n`.\n")
    session.proceed()
    session.do("evaluate", "!touch f")
    assert (session.go("answer", "retry"), session.printed[-1]) == ("a:step_2", "1")


def test_abort_runs_the_clean_ups_and_keeps_the_error(debug):
    session = debug(FAILING)
    session.over(2)
    assert (session.go("answer", "abort"), session.printed[-1]) == ("failed", "tidy")
    assert (session.state["status"], session.state["error_state"]["step"]) == ("error", "work:step_1")


def test_jump_away_from_a_failure(debug):
    session = debug(FAILING)
    session.proceed()
    assert (session.go("jump", "work:step_2"), session.state["status"]) == ("work:step_2", "paused")


def test_tasks_are_listed_with_their_stacks_and_can_be_killed(debug):
    session = debug(BACKGROUND)
    session.over(2)
    main, job = session.state["tasks"]
    assert (main["stack"][-1]["procedure"], job["name"]) == ("work", "job")
    with pytest.raises(Refused, match="take turns"):
        session.do("step", "step_over", job["id"])
    session.do("kill", job["id"])
    assert [task["name"] for task in session.state["tasks"]] == ["main"]
    with pytest.raises(BadInput, match="no task"):
        session.do("kill", job["id"])
    assert session.go("kill", main["id"]) in ("work:step_2", "failed")
    session.until(lambda: session.at == "failed")


def test_giving_up_a_background_task_does_not_let_the_runbook_go(debug, tmp_path):
    (tmp_path / "go").touch()
    session = debug(BACKGROUND)
    session.over(3)
    assert (session.state["error_state"]["exit_code"], session.state["task"]) == (4, 2)
    assert session.at == "work:step_1"
    (tmp_path / "done").touch()
    assert (session.go("answer", "abort"), session.printed) == ("work:step_4", [])


def test_a_resumed_run_stands_where_it_stood_with_its_edits(debug):
    session = debug(SECTIONS)
    session.run_to("helper")
    session.do("set_variable", "who", "db2")
    session.do("evaluate", "!echo typed")
    assert session.resume() == "helper:step_1"
    session.do("set_breakpoint", "first")
    assert session.proceed() == "completed"
    assert session.printed == ["a", "typed", "db2", "b", "c", "d", "e"]


@pytest.mark.parametrize("aborted", [False, True])
def test_a_resumed_failure_offers_recovery_again(debug, aborted):
    session = debug(FAILING)
    session.proceed()
    if aborted:
        session.go("answer", "abort")
    assert (session.resume(), session.state["status"]) == ("work:step_1", "error")
    assert session.go("answer", "skip") == "work:step_2"


def test_a_command_that_was_cut_off_is_not_repeated_unasked(debug):
    session = debug(SLOW)
    session.do("step", "continue")
    session.until(lambda: session.printed)
    session.resume()
    assert session.state["error_state"]["may_have_run"]
    assert session.printed.count("began") == 1


def test_a_resumed_question_is_asked_again(debug):
    session = debug(RISKY)
    session.proceed()
    session.resume()
    assert session.state["question"]["command"] == "rm -rf one"


def test_code_typed_at_a_failure_can_ask_and_the_failure_then_stands_again(debug, tmp_path):
    write(tmp_path / "other.md", "Run `rm -rf doomed`.\n")
    (tmp_path / "doomed").touch()
    session = debug(FAILING)
    session.proceed()
    failure = session.state["error_state"]
    typed = session.call(lambda: asyncio.ensure_future(session.debugger.evaluate("\\runbook other.md")))
    session.until(lambda: session.state["question"])
    session.do("answer", "yes")
    session.until(typed.done)
    assert (session.state["error_state"]["id"], (tmp_path / "doomed").exists()) == (failure["id"], False)
    assert session.go("answer", "skip") == "work:step_2"
