"""resume --reload: an edited file is taken up from the current step on."""

from pathlib import Path

import pytest

from tests.runs.rig import HELD, NEVER, book, crash, log, open_gate, run, timeline, write
from tests.support import stepwell

ONE, TWO, THREE = (f"echo {word} >>log" for word in ("one", "two", "three"))


def script(*lines):
    return write("a.neuro", "\n".join(line if line[0] in "\\%" else f"\\bash {line}" for line in lines))


def reload(*flags):
    return stepwell("resume", "--reload", *flags)


def test_a_run_keeps_its_own_program_until_it_is_reloaded():
    assert run(ONE, "ehco two >>log", THREE).returncode == 1
    book("echo zero >>log", ONE, TWO, "echo new >>log", THREE)
    assert (stepwell("resume").returncode, log()) == (1, ["one"])
    assert (reload().returncode, log()) == (0, ["one", "two", "new", "three"])
    assert "reloaded" in [entry.get("action") for entry in timeline()["timeline"]]


def test_a_block_goes_on_after_its_last_finished_command_and_a_loop_in_its_round():
    loop = "For each **n** in `[1, 2, 3]`:\n\n- Follow [Round](#round)."
    run(loop, "## Round", 'echo "a$n" >>log\ntest $n != 2\necho "b$n" >>log')
    book(loop, "## Round", 'echo "a$n" >>log\ntest $n != 0\necho "c$n" >>log')
    assert (reload().returncode, log()) == (0, ["a1", "b1", "a2", "c2", "a3", "c3"])


@pytest.mark.parametrize(("second", "flags"), [("false", ["--max-failures", "1"]), ("rm -f nothing", [])])
def test_each_unfinished_host_takes_up_the_edit(second, flags):
    hosts = ("--on", "env ON=a bash", "--on", "env ON=b bash", "--parallel", "1", *flags)
    first, mended = (f'echo "{word} $(printenv ON)" >>log' for word in ("first", "mended"))
    assert stepwell("run", book(first, second), "--yes", *hosts).returncode in (1, 3)
    book(first, mended)
    assert (reload().returncode, log()) == (0, ["first a", "mended a", "first b", "mended b"])


def test_an_edited_step_needs_consent_of_its_own():
    stepwell("run", book("false"))
    book("rm -f nothing")
    done = reload()
    assert (done.returncode, "rated destroy" in done.stderr) == (3, True)


@pytest.mark.parametrize(
    ("make", "said"), [(book, "the step at line 8, where the run stands"), (script, "line 2, where the run stands")]
)
def test_it_is_refused_where_the_place_is_gone_and_the_run_is_none_the_worse(make, said):
    stepwell("run", make(ONE, "test -e mended", THREE), *NEVER)
    before = timeline()
    name = make(ONE, THREE)
    done = reload()
    assert (done.returncode, said in done.stderr, timeline()) == (2, True, before)
    Path(name).unlink()
    assert "no such file" in reload().stderr
    Path("mended").touch()
    assert (stepwell("resume").returncode, log()) == (0, ["one", "three"])


@pytest.mark.parametrize("make", [book, script])
def test_an_edit_does_not_settle_a_command_that_may_have_run(make, start):
    crash(start("run", make(ONE, HELD, THREE), *NEVER))
    open_gate()
    make(ONE, HELD, TWO)
    done = reload()
    assert (done.returncode, "resume --reload with --interrupted" in done.stderr) == (3, True)
    assert (reload("--interrupted", "skip").returncode, log()) == (0, ["one", "held", "two"])


def test_a_script_is_reloaded_again_and_again_with_its_variables():
    assert stepwell("run", script(r"\set[word=two]", ONE, "ehco ${word}", "flase", THREE)).returncode == 1
    script("%% a comment", r"\set[word=other]", ONE, "echo ${word} >>log", "flase", THREE)
    done = reload()
    assert (done.returncode, "a.neuro:5:" in done.stderr) == (1, True)
    script("%% a comment", r"\set[word=other]", ONE, "echo ${word} >>log", "true", "echo new >>log", THREE)
    assert (reload().returncode, log()) == (0, ["one", "two", "new", "three"])


@pytest.mark.parametrize("wrapper", [r"\silent \if[condition=1]", r"\while[condition=${more}]"])
def test_a_line_that_failed_inside_a_block_is_retried_as_it_is_now(wrapper):
    write("b.neuro", f"\\bash {TWO}\n\\silent \\set[more=0]")
    stepwell("run", script(r"\set[more=1]", ONE, rf"{wrapper} \bash false", r"\echo heard"))
    script(r"\set[more=1]", ONE, rf"{wrapper} \run b.neuro", r"\echo heard")
    assert (reload().stdout, log()) == ("heard\n", ["one", "two"])


def test_a_called_script_goes_on_where_it_stood():
    write("b.neuro", f"\\bash {ONE}\n\\bash test -e mended\n\\bash {TWO}")
    stepwell("run", script(r"\run b.neuro", "false"))
    Path("mended").touch()
    script(r"\run b.neuro again", THREE)
    assert (reload().returncode, log()) == (0, ["one", "two", "three"])


def test_a_long_script_of_lines_that_are_all_alike():
    count = r"\write[file=log, mode=append, silent=true] x"
    stepwell("run", script(*[count] * 20, "false", *[count] * 300))
    script(*[count] * 20, "true", *[count] * 310)
    assert (reload().returncode, log()) == (0, ["x" * 330])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["a.moo"], "a MOO program cannot be reloaded"), (["-c", r"\bash false"], "did not come from a file")],
)
def test_what_cannot_be_reloaded_says_so(arguments, said):
    write("a.moo", "x = 1 / 0;")
    stepwell("run", *arguments)
    done = reload()
    assert (done.returncode, said in done.stderr) == (2, True)
