"""`stepwell boil` as people type it."""

import json
import signal
import subprocess
import time

import pytest

from stepwell.boil import Attempt, CommandRunner
from stepwell.boil.trials.runner import KEPT_BYTES
from tests.boil.rig import CHECK, Project, python_project
from tests.support import STEPWELL, stepwell


@pytest.fixture
def project(tmp_path):
    made = python_project(tmp_path)
    made.delete("lib.py", "unused.py")
    return made


def test_a_session_from_repair_to_finish(project):
    done = project.boil(*CHECK)
    assert done.returncode == 0
    assert "The repair is minimal" in done.stderr and "No module named 'lib'" in done.stderr
    assert "function dead" in done.stderr.partition("Still deleted")[2]
    assert "boil 1: restore lib.py" in project.git("log", "boiling")
    assert project.git("show", "boiling:lib.py") == project.read("lib.py")
    debug = json.loads(project.read(".boil/iter1.debug.json"))
    assert debug["clues_detected"][0]["type"] == "missing_module"
    assert debug["plans_generated"][0]["target"] == "lib.py"
    assert debug["plans_executed"] == [{"action": "restore_full", "target": "lib.py", "success": True}]
    assert ".boil" not in project.git("status", "--short")
    assert "state:   repaired" in project.boil("--check").stdout
    assert project.boil("--finish").returncode == 0
    assert project.has("lib.py") and not project.has(".boil") and "boiling" not in project.git("for-each-ref")
    assert "No repair is in progress" in project.boil("--abort").stderr


def test_n_stops_and_running_again_resumes(tmp_path):
    project = Project(tmp_path, {"a": "", "b": "", "c": "", "check.sh": "stat a && stat b\n"})
    project.delete("a", "b", "c")
    done = project.boil("-n", "1", "sh", "check.sh")
    assert done.returncode == 1 and "Run it again" in done.stderr
    assert project.has("a") and not project.has("b")
    assert project.boil("--dry-run", "sh", "check.sh").stdout.endswith("Not in this plan (0 lines in 1 file):\n  c\n")
    assert project.boil("-n", "1", "sh", "check.sh").returncode == 0
    assert project.has("b") and project.has(".boil/iter2.debug.json") and not project.has("c")


def test_options_after_the_first_word_belong_to_the_command(project):
    assert (
        project.boil(
            "--fast", "sh", "-c", '[ "$*" = "-n --abort --help" ] && cat lib.py', "sh", "-n", "--abort", "--help"
        ).returncode
        == 0
    )
    assert project.has("lib.py")


def test_dry_run_shows_the_plan(project):
    before = project.files()
    done = project.boil("--dry-run", *CHECK)
    assert done.returncode == 0 and "lib.py" in done.stdout.partition("Would restore")[2]
    assert project.files() == before


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("n\n", 1), ("", 1)])
def test_confirm_asks_before_writing(project, answer, status):
    done = project.boil("--fast", "--confirm", *CHECK, input=answer)
    assert done.returncode == status and "Would restore" in done.stderr
    assert project.has("lib.py") == project.has(".boil") == (status == 0)


TAKES_TURNS = 'if [ -e "$0" ]; then rm "$0"; else touch "$0"; exit 1; fi'


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give either a command"),
        (["--abort", "true"], 2, "give either a command"),
        (["--ref", "nowhere", "false"], 2, "unknown ref 'nowhere'"),
        (["--ref=--all", "false"], 2, "unknown ref '--all'"),
        (["no-such-program"], 2, "command not found: no-such-program"),
        (["--dry-run", "no-such-program"], 2, "command not found: no-such-program"),
        (["make test"], 2, "use sh -c"),
        (["./check.py"], 2, "cannot be run: ./check.py"),
        (["true"], 0, "already passes"),
        (["sh", "-c", "echo broken; exit 3"], 1, "fails with status 3 at HEAD too"),
        (["--timeout", "0.2", "sleep", "600"], 1, "raise --timeout"),
        (["sh", "-c", TAKES_TURNS, "{turn}"], 1, "is flaky"),
        (["--fast", "sh", "-c", TAKES_TURNS, "{turn}"], 1, "is flaky"),
        (["sh", "-c", f"{TAKES_TURNS}; cat lib.py", "{turn}"], 1, "is flaky"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(project, tmp_path, arguments, status, message):
    before = project.files(), project.git_state(), project.git("for-each-ref")
    done = project.boil(*(argument.replace("{turn}", str(tmp_path / "turn")) for argument in arguments))
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr
    assert (project.files(), project.git_state(), project.git("for-each-ref")) == before


def test_outside_a_repository_and_before_the_first_commit(tmp_path):
    done = stepwell("boil", "false", cwd=tmp_path)
    assert done.returncode == 2 and "not in a git repository" in done.stderr
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    done = stepwell("boil", "false", cwd=tmp_path)
    assert done.returncode == 2 and "no commits" in done.stderr


def test_damaged_records_are_reported(project):
    project.repair(*CHECK, fast=True)
    project.write({".boil/session.json": "{"})
    done = project.boil("--abort")
    assert done.returncode == 2 and ".boil is damaged" in done.stderr and project.has("lib.py")


def test_ctrl_c_exits_130(project, tmp_path):
    started = tmp_path / "started"
    command = [*STEPWELL, "boil", "sh", "-c", 'touch "$0"; sleep 600', started]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, text=True) as child:
        while not started.exists():
            time.sleep(0.02)
        child.send_signal(signal.SIGINT)
        assert "Interrupted" in child.communicate()[1]
    assert child.returncode == 130


def run(folder, script):
    return CommandRunner(["sh", "-c", script])(Attempt(folder, {}, None, lambda: False))


def test_a_run_ends_although_a_child_holds_its_output_open(tmp_path):
    assert run(tmp_path, "sleep 600 & echo done").output == "done\n"


def test_both_ends_of_a_flood_are_kept(tmp_path):
    output = run(tmp_path, f"echo first; yes | head -c {3 * KEPT_BYTES}; echo last").output
    assert len(output) == 2 * KEPT_BYTES and output.startswith("first") and output.endswith("last\n")
