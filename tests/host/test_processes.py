import asyncio
import os

import pytest

from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.signals import Failure
from stepwell.host import process_table
from stepwell.host.processes import MAX_OUTPUT_BYTES, run_process, still_running
from tests.host.rig import is_alive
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


def test_a_child_left_behind_does_not_hold_it_up(rig):
    child = int(rig.wait(start(rig, "sleep 1000 & echo $!")).stdout)
    assert is_alive(child)
    os.kill(child, 9)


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
