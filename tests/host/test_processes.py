import asyncio
import os
import signal
import subprocess

import pytest

from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.signals import Failure
from stepwell.host import process_table
from stepwell.host.processes import MAX_OUTPUT_BYTES, run_process, still_running
from tests.support import need


def start(rig, script, **options):
    effect = RunProcess(("/bin/sh", "-c", script), **options)
    return rig.loop.create_task(run_process(effect, rig.settings, rig.context()))


def test_input_environment_and_both_outputs(rig, tmp_path):
    script = ShellText(("cat; echo $A $HOME ", "a; b", "; pwd >&2; exit 3"))
    result = rig.wait(start(rig, script, input="é" * 100_000, environment={"A": "1"}, inherit_environment=False))
    assert result == (3, "é" * 100_000 + "1 a; b\n", f"{tmp_path}\n", False)


def test_a_signal_and_invalid_text(rig):
    assert rig.wait(start(rig, r"printf '\377'; kill -9 $$")) == (137, "�", "", False)


def test_a_child_left_behind_does_not_hold_it_up_and_may_go_on_printing(rig, tmp_path):
    rig.wait(start(rig, "{ until [ -e go ]; do sleep 0.01; done; seq 99999 && seq 99999 >&2 && touch printed; } &"))
    (tmp_path / "go").touch()
    rig.until((tmp_path / "printed").exists)


def test_the_status_is_known_where_there_is_no_pidfd(rig, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open")
    assert rig.wait(start(rig, "exit 3")).status == 3
    assert rig.wait(start(rig, "sleep 1000", timeout=0.01)).timed_out


def test_only_the_process_that_was_listed_is_signalled():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        listed = process_table.look_up(child.pid)
        process_table.send(signal.SIGKILL, [listed._replace(birth=listed.birth - 1)])  # an earlier holder of the id
        process_table.send(signal.SIGTERM, [listed])
    assert child.returncode == -signal.SIGTERM


def test_an_id_that_means_more_than_one_process_is_never_signalled(monkeypatch):
    sent = []
    monkeypatch.delattr(os, "pidfd_open")
    monkeypatch.setattr(os, "kill", lambda pid, number: sent.append(pid))
    process_table.send(0, [process_table.Process(pid, 0, 0) for pid in (-7, -1, 0, 1, os.getpid(), 77)])
    assert sent == [77]


@pytest.mark.parametrize("arguments", [("no-such-program",), ("echo", "a\0b")])
def test_a_program_that_cannot_start(rig, arguments):
    with pytest.raises(Failure, match=f"cannot run {arguments[0]}"):
        rig.wait(run_process(RunProcess(arguments), rig.settings, rig.context()))


def test_output_is_bounded(rig):
    assert len(rig.wait(start(rig, f"head -c {MAX_OUTPUT_BYTES} /dev/zero")).stdout) == MAX_OUTPUT_BYTES
    with pytest.raises(Failure, match="16 MB"):
        rig.wait(start(rig, "yes"))


def test_a_timeout_ends_its_processes(rig):
    assert rig.wait(start(rig, "sleep 1000 & sleep 1000", timeout=0.1)).timed_out
    assert not still_running(rig.tokens[0])


@pytest.mark.parametrize("listed_by", ["/proc", "ps"])
def test_so_does_cancelling(rig, tmp_path, monkeypatch, listed_by):
    if listed_by == "ps":
        need("ps")
        monkeypatch.setattr(process_table, "PROC", tmp_path / "no-proc")
    running = start(rig, "sleep 1000 & touch ready; wait")
    rig.until((tmp_path / "ready").exists)
    assert still_running(rig.tokens[0])
    running.cancel()
    rig.wait(asyncio.wait([running]))
    assert not still_running(rig.tokens[0])
