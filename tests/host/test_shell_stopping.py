"""Ctrl-C, time limits, and the end of a run."""

import asyncio
import random
import signal
import subprocess
import sys

import pytest

from stepwell.engine.signals import Failure
from stepwell.host.process_table import clock_ticks, look_up
from stepwell.host.processes import still_running
from stepwell.host.shell import stopping
from tests.host.rig import Rig, is_alive

SLEEPER = "sh -c 'echo $$ >pid; echo ready; exec sleep 1000'"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(stopping, "ESCALATION", ((signal.SIGINT, 0.2), (signal.SIGTERM, 0.2), (signal.SIGKILL, 1.5)))


@pytest.mark.parametrize(
    "command",
    [
        f"{SLEEPER}; touch after",
        f"while :; do {SLEEPER} | cat; done",
        f"x=$({SLEEPER} >&2); touch after",
        f"{SLEEPER} & wait; touch after",
        f"timeout 1000 {SLEEPER}; touch after",
        """sh -c 'trap "" INT TERM; echo $$ >pid; echo ready; exec sleep 1000'; touch after""",
        """sh -c 'trap "exit 0" INT; echo $$ >pid; echo ready; while :; do sleep 0.01; done'; touch after""",
    ],
)
def test_an_interrupt_stops_the_command_and_spares_earlier_jobs(bash, tmp_path, command, impatient):
    job, shell = bash.say("sleep 1000 | cat & echo $! $$").split()
    bash.interrupt(command)
    assert not is_alive((tmp_path / "pid").read_text())
    assert bash.say("echo $$") == f"{shell}\n"
    assert is_alive(job)
    assert not (tmp_path / "after").exists()


def test_daemons_and_logging_of_earlier_commands_are_spared(rig, tmp_path):
    daemon = rig.say("(sleep 1000 & echo $!)")
    rig.until(lambda: clock_ticks() > look_up(int(daemon)).birth)  # births are known only to the tick
    rig.say("exec > >(tee log)")
    rig.interrupt("echo ready; sleep 1000")
    rig.say("echo logged")
    rig.until(lambda: "logged" in (tmp_path / "log").read_text())
    assert is_alive(daemon)


def test_a_program_may_clean_up_after_one_interrupt(bash):
    bash.interrupt(f"""{sys.executable} -c '
import time
try: print("ready", flush=True); time.sleep(1000)
finally: time.sleep(0.2); print("cleaned up")' 2>/dev/null""")
    bash.until_shown("cleaned up")


def test_changes_of_an_interrupted_command_come_with_the_next_result(bash):
    bash.interrupt("x=1; cd /usr; echo ready; while :; do :; done")
    changes = bash.run("y=2").changes
    assert (sorted(changes.variables), changes.directory) == (["x", "y"], "/usr")


def test_a_shell_that_will_not_be_interrupted_is_replaced(bash, impatient):
    bash.say("x=kept")
    bash.interrupt("trap '' INT; echo ready; while :; do :; done")
    assert bash.say("echo $x") == "kept\n"


def test_interrupts_at_any_moment_leave_the_shell_in_step(bash):
    moments = random.Random(1)
    for number in range(8 if bash.settings.attended and bash.shell.opener else 25):
        running = bash.start(moments.choice(["true", "sleep 0.002", "false", "exit 1", "while :; do :; done"]))
        bash.wait(asyncio.sleep(moments.random() * 0.003))
        running.cancel()
        bash.wait(asyncio.wait([running]))
        assert bash.say(f"echo {number}").strip() == str(number)


def test_interrupts_work_where_the_caller_ignores_them(rig):
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        assert rig.run("false; echo no").failed
    finally:
        signal.signal(signal.SIGINT, usual)
    assert rig.text == ""


def test_time_limits(tmp_path):
    with Rig(tmp_path, step_timeout=0.2, endless_seconds=0.1) as rig:
        assert rig.run("sleep 1000")[:3] == (124, True, "timed out after 0.2 s")
        assert rig.run("sleep 1000", timeout=0.05).note == "timed out after 0.05 s"
        assert not rig.run("sleep 0.3", background=True, endless=True).failed
        result = rig.run("tail -f /dev/null", endless=True)
        assert (result.failed, result.note[:17]) == (False, "ended after 0.1 s")


def test_an_interactive_command_is_refused_without_a_terminal(rig):
    with pytest.raises(Failure, match="no terminal") as refusal:
        rig.run("top", interactive=True)
    assert not refusal.value.may_have_run


def test_the_end_runs_the_exit_trap_and_stops_what_is_left(bash):
    jobs = bash.say("sleep 1000 & echo $!; sleep 1000 & echo $!; kill -STOP $!").split()[:2]
    bash.say(f"set -eu; trap 'kill -0 {jobs[0]} && echo cleaning up' EXIT")
    bash.wait(bash.shells.release(1))
    assert bash.text.count("cleaning up\n") == 1
    bash.until(lambda: not any(map(is_alive, jobs)))


def test_jobs_outlive_a_dead_shell_but_not_the_run(rig):
    job = rig.say("sleep 1000 & echo $!")
    with pytest.raises(Failure):
        rig.run("kill -9 $$")
    rig.say("true")
    assert is_alive(job)
    rig.restart()
    assert not is_alive(job)


CRASHING = """
import os, sys
from tests.host.rig import Rig
rig = Rig(sys.argv[1])
job = rig.say("until [ -e end ]; do sleep 0.01; done >/dev/null 2>&1 &")
rig.start("echo ready; until [ -e go ]; do sleep 0.01; done")
rig.until_shown("ready")
print(rig.tokens[-1], flush=True)
os._exit(0)
"""


def test_after_a_crash_it_is_known_whether_the_command_still_runs(rig, tmp_path, pytestconfig):
    crashed = [sys.executable, "-c", CRASHING, tmp_path]
    token = subprocess.check_output(crashed, text=True, cwd=pytestconfig.rootpath).strip()
    try:
        assert still_running(token)
        assert not still_running(f"{token.split(':')[0]}:1")  # the same id, in an earlier life
        (tmp_path / "go").touch()
        rig.until(lambda: not still_running(token))
    finally:
        (tmp_path / "go").touch()
        (tmp_path / "end").touch()
