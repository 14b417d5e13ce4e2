"""--junit, read by an XML parser as a CI system would."""

from pathlib import Path
from xml.etree import ElementTree

from tests.runs.rig import HELD, NEVER, book, held, log, run, write
from tests.support import stepwell

JUNIT = ("--junit", "out/steps.xml")


def verdicts():
    suite = ElementTree.parse("out/steps.xml").find("testsuite")
    found = [next((part.tag for part in case if part.tag != "system-out"), "pass") for case in suite]
    assert [int(suite.get(total)) for total in ("tests", "failures", "errors", "skipped")] == [
        len(found),
        *map(found.count, ("failure", "error", "skipped")),
    ]
    return found


def test_each_step_is_a_case_and_output_stays_text():
    flags = (*JUNIT, "--answer", "main:step_2=no")
    done = run(r"printf '</system-out>]]>&\0\1\xff\033[31m\xef\xbf\xbe'", "touch x", "false", flags=flags)
    assert (done.returncode, verdicts()) == (1, ["pass", "skipped", "failure"])
    first, _, last = ElementTree.parse("out/steps.xml").iter("testcase")
    assert first.findtext("system-out").startswith("</system-out>]]>&")
    assert (last.get("file"), last.get("line"), last[0].get("message")) == ("book.md", "12", "exit status 1")


def test_a_run_that_waits_is_no_pass_and_its_resume_writes_the_whole_run():
    assert stepwell("run", book("echo one", "touch x"), *JUNIT).returncode == 3
    assert verdicts() == ["pass", "error"]
    assert stepwell("resume", "--yes", *JUNIT).returncode == 0
    assert verdicts() == ["pass", "pass"]


def test_an_interrupted_run_is_written_too(start):
    process = held(start("run", book("true", HELD), *NEVER, *JUNIT))
    process.terminate()
    assert (process.wait(), verdicts()) == (130, ["pass", "error"])


def test_a_script_that_exits_with_a_status_is_no_pass():
    assert stepwell("run", write("a.neuro", "\\echo one\n\\exit[code=4]"), *JUNIT).returncode == 4
    assert verdicts() == ["pass", "pass", "error"]


def test_a_file_that_cannot_be_written_is_refused_before_anything_runs():
    Path("out").touch()
    done = run("echo ran >>log", flags=JUNIT)
    assert (done.returncode, log()) == (2, [])
    assert "out/steps.xml: cannot write the report" in done.stderr


def test_losing_the_file_meanwhile_fails_the_command_and_not_the_run():
    done = run("rm -r out", flags=JUNIT)
    assert done.returncode == 1
    assert "Completed" in done.stderr
    assert "cannot write the report" in done.stderr
