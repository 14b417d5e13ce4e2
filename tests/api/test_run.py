import asyncio
import io
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import stepwell
from tests import support
from tests.debugging.books import FAILING, SECTIONS

RISKY = "## A\n\n1. Run `echo looked`.\n2. Run `touch made kept`.\n3. Run `rm made`.\n"


def test_importing_loads_nothing_else():
    code = "import sys; known = {*sys.modules}; import stepwell; print(*{*sys.modules} - known, *stepwell.__all__)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed == "stepwell Debugger Error Program Result Settings load note report resume run\n"
    assert all(getattr(stepwell, name) and name in dir(stepwell) for name in stepwell.__all__)


def test_a_run_gives_its_output_and_variables_and_is_stored(book):
    echo = io.StringIO()
    result = stepwell.run(book(SECTIONS), echo=echo)
    assert (result.status, result.exit_status, bool(result)) == ("completed", 0, True)
    assert result.output == echo.getvalue() == "a\ndb1\nb\nc\nd\ne\n"
    assert result.variables["got"] == "db1!"
    assert support.stepwell("replay", result.id).stdout == result.output


@pytest.mark.parametrize(
    ("settings", "status", "files"),
    [
        ({}, "waiting", []),
        ({"confirm": None}, "waiting", []),
        ({"confirm": "destroy"}, "waiting", ["kept", "made"]),
        ({"confirm": "never"}, "completed", ["kept"]),
        ({"confirm": "never", "read_only": True}, "completed", []),
        ({"answers": {"a:step_2": True, 5: False}}, "completed", ["kept", "made"]),
        ({"only": "a:step_1"}, "completed", []),
    ],
)
def test_consent_is_as_on_the_command_line(book, tmp_path, settings, status, files):
    result = stepwell.run(book(RISKY), **settings)
    assert (result.status, result.ok, result.output) == (status, status == "completed", "looked\n")
    assert sorted(path.name for path in tmp_path.glob("[km]*")) == files


@pytest.mark.parametrize(
    "settings",
    [
        {"confirm": "nevr"},
        {"confirm": False},
        {"answers": {"a:step_2": "no"}},
        {"answers": {"a:step_9": True}},
        {"on_error": "ignore"},
        {"only": []},
        {"only": "nowhere"},
        {"start": ""},
        {"inputs": {"x": object()}},
        {"inputs": "x=1"},
        {"step_timeout": "5"},
        {"cwd": "nowhere"},
        {"echo": True},
    ],
)
def test_a_slip_in_a_setting_runs_nothing(book, own_home, settings):
    with pytest.raises(stepwell.Error):
        stepwell.run(book(RISKY), **settings)
    assert not own_home.exists()


def test_an_unknown_setting_and_a_missing_file(book):
    with pytest.raises(TypeError, match="'readonly' is not a setting"):
        stepwell.run(book(RISKY), readonly=True)
    with pytest.raises(stepwell.Error, match=r"none\.md"):
        stepwell.load("none.md")


def test_a_failure_is_a_result_that_the_command_line_resumes(book):
    result = stepwell.run(book(FAILING), inputs={"kept": 1})
    assert (result.status, bool(result), result.variables["kept"]) == ("failed", False, 1)
    assert result.message.endswith("book.md:5: exit status 1")
    book("mended\n", "wanted.txt")
    assert support.stepwell("resume", result.id).stdout == "mended\nafter\ntidy\n"


def test_inputs_stay_data_and_secrets_stay_hidden(book, tmp_path):
    inputs = {"name": "$(touch made)", "folder": Path("a b"), "db_password": "hunter22"}
    result = stepwell.run(book('Run `echo <name> "$folder" "$db_password"`.'), inputs=inputs)
    assert result.output == "$(touch made) a b [secret:db_password]\n"
    assert "hunter22" not in repr(result.variables)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", 'Say "got $n".'), ("a.neuro", "\\echo got ${n}"), ("a.moo", 'notify(player, tostr("got ", n));')],
)
def test_a_program_runs_as_it_was_loaded_any_number_of_times_at_once(book, name, text):
    program = stepwell.load(book(text, name).name)
    assert json.loads(support.stepwell("plan", "--json", name).stdout) == program.plan
    book("", name)
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda n: stepwell.run(program, inputs={"n": n}), range(3))
    assert [result.output for result in results] == ["got 0\n", "got 1\n", "got 2\n"]


def test_it_works_under_the_callers_own_loop_and_in_another_directory(book, tmp_path):
    async def main():
        return stepwell.run(stepwell.load(book("Run `pwd; printf '\\377'`.")), cwd=tmp_path.parent)

    assert asyncio.run(main()).output == f"{tmp_path.parent}\n\ufffd"


def test_ctrl_c_stops_the_command_and_leaves_the_run_to_be_resumed(book):
    book("Run `echo began; sleep 600`.")
    code = "import stepwell, sys; stepwell.run('book.md', echo=sys.stdout)"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"began\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate()[1].endswith(b"KeyboardInterrupt\n")
    assert "may have run; it is no longer running" in support.stepwell("resume").stderr


def test_a_run_is_resumed_with_its_options_and_reported_on(book):
    waiting = stepwell.run(
        book("1. Run `touch made`.\n2. Run `rm -r made`.\n3. Run `echo $who`."), inputs={"who": "me"}
    )
    assert [each["reason"] for each in waiting.not_done] == ["not reached"]
    assert stepwell.resume(confirm="destroy").status == "waiting"
    done = stepwell.resume(waiting.id[:6], answers={"main:step_2": False})
    assert (done.id, done.ok, done.output) == (waiting.id, True, "me\n")
    assert done.not_done == [{"line": 2, "what": "rm -r made", "reason": "skipped"}]
    assert "touch made" in stepwell.report()
    for wrong in ({}, {"only": "main"}):
        with pytest.raises(stepwell.Error):
            stepwell.resume(**wrong)


def test_several_hosts(book):
    hosts = [f"env SIDE={side} bash" for side in ("good", "bad", "late")]
    result = stepwell.run(book("Run `printenv SIDE | grep -q good`."), on=hosts, parallel=1, max_failures=1)
    assert (result.ok, list(result.hosts.values())) == (False, ["success", "failed", "not started"])
    for wrong in ({"on": []}, {"hosts": []}, {"hosts": ["-oProxyCommand=x"]}, {"hosts": "db1"}, {"parallel": 0}):
        with pytest.raises(stepwell.Error):
            stepwell.run("book.md", **wrong)
