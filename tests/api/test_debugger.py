import subprocess
import sys

import pytest

import stepwell
from tests import support
from tests.debugging.books import FAILING, LOOP, SECTIONS, SLOW


def test_stepping_breakpoints_and_variables(book):
    with stepwell.Debugger(book(SECTIONS)) as debugger:
        assert (debugger.status, debugger.place) == ("paused", "main:start")
        debugger.set_breakpoint(6)
        debugger.continue_()
        debugger.step_into()
        debugger.set_variable("who", "db2")
        assert (debugger.place, debugger.execute("!echo $who")) == ("helper:step_1", "db2\n")
        debugger.step_out()
        assert debugger.evaluate("[got]") == ["db2!"]
        debugger.jump("second:step_2")
        debugger.step_over()
        assert debugger.status == "completed"
    assert debugger.output.split() == ["a", "db2", "db2", "e"]
    with pytest.raises(stepwell.Error, match="closed"):
        debugger.step_over()


def test_stepping_back_and_reset(book):
    with stepwell.Debugger(book(LOOP)) as debugger:
        debugger.set_breakpoint("loop:step_2", "n == 3")
        debugger.continue_()
        debugger.step_back()
        assert debugger.evaluate("n") == 2
        debugger.reset()
        debugger.remove_breakpoint("loop:step_2")
        debugger.continue_()
        assert debugger.output.split() == ["1", "2", "3", "end"]


def test_questions_and_failures_wait_for_an_answer(book):
    with stepwell.Debugger(book("1. Run `rm none`.\n2. Run `echo after`.\n")) as debugger:
        debugger.continue_()
        assert debugger.state["question"]["risk"] == "destroy"
        with pytest.raises(stepwell.Error, match="waiting for an answer"):
            debugger.continue_()
        debugger.answer("yes")
        assert (debugger.status, debugger.state["error_state"]["kind"]) == ("error", "tool")
        debugger.answer("skip")
        debugger.kill(1)
        assert debugger.state["ended"]["status"] == "failed"


def test_an_expression_is_never_code_and_code_never_gets_consent(book):
    other = book("Run `rm other.md`.", "other.md")
    with stepwell.Debugger(book(FAILING)) as debugger:
        debugger.continue_()
        for method, text, complaint in [
            (debugger.evaluate, "!rm other.md", "not an expression"),
            (debugger.evaluate, "unknown", "unknown"),
            (debugger.execute, "rm other.md", "start a shell command with !"),
            (debugger.execute, "!echo why; false", "exit status 1\nwhy"),
            (debugger.execute, r"\runbook other.md", "a person must answer"),
        ]:
            with pytest.raises(stepwell.Error, match=complaint):
                method(text)
        assert (debugger.status, other.exists()) == ("error", True)


def test_values_are_copies(book):
    with stepwell.Debugger(book(LOOP)) as debugger:
        debugger.set_variable("ports", ports := [80])
        for held in (ports, debugger.evaluate("ports"), debugger.state["stack"][0]["variables"]["ports"]["value"]):
            held.append(443)
        assert debugger.evaluate("ports") == [80]


def test_a_time_limit_pauses_beside_the_command(book):
    with stepwell.Debugger(book(SLOW)) as debugger:
        while not debugger.output:
            debugger.continue_(timeout=0.1)
        assert (debugger.status, debugger.place) == ("paused", "work:step_1")
        debugger.interrupt()
        assert debugger.state["error_state"]["may_have_run"]


def test_a_debugger_that_was_never_closed_loses_nothing(book):
    book(SECTIONS)
    code = "import stepwell; d = stepwell.Debugger('book.md'); d.step_over(); d.step_over(); d.set_variable('x', 1)"
    done = subprocess.run([sys.executable, "-W", "error", "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "interrupted" in support.stepwell("runs").stdout
    assert support.stepwell("resume").stdout.split() == ["db1", "b", "c", "d", "e"]
