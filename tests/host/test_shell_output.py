import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.engine.effects.shell import RunShell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext
from stepwell.host.processes import MAX_OUTPUT_BYTES
from stepwell.host.shell.marks import Marks

NOISE = "{ until [ -e asked ]; do sleep 0.01; done; echo noise; touch made; } &"
AFTER_NOISE = "touch asked; until [ -e made ]; do sleep 0.01; done"


def test_output_comes_before_the_command_ends(bash, tmp_path):
    running = bash.start("printf 'so far'; until [ -e go ]; do sleep 0.01; done")
    bash.until_shown("so far")
    (tmp_path / "go").touch()
    assert not bash.finish(running).failed


def test_bytes_arrive_as_they_were_printed(bash):
    bash.say(r"printf 'é\377\0\036\r\n\036'; seq 50000")
    assert bash.shown == "é".encode() + b"\xff\0\x1e\r\n\x1e" + b"".join(b"%d\n" % n for n in range(1, 50001))


def test_printing_the_shells_own_state_does_not_confuse_it(bash):
    assert bash.say("set; declare -f; echo end").endswith("end\n")
    assert bash.say("echo next") == "next\n"


def test_saved_output_is_stdout_alone(bash):
    bash.say(NOISE)
    result = bash.run(f"echo a; echo warning >&2; {AFTER_NOISE}; echo; x=1", capture=True)
    assert (result.output, list(result.changes.variables)) == ("a\n\n", ["x"])
    assert "a\n" in bash.text
    assert "warning\n" in bash.text


def test_a_job_that_a_saving_command_left_stays_out_of_later_savings(rig):
    rig.run(NOISE, capture=True)
    assert rig.run(f"{AFTER_NOISE}; echo clean", capture=True).output == "clean\n"
    rig.until_shown("noise")


def test_the_limit_on_saved_output(rig):
    assert len(rig.run(f"head -c {MAX_OUTPUT_BYTES} /dev/zero", capture=True, quiet=True).output) == MAX_OUTPUT_BYTES
    result = rig.run(f"head -c {MAX_OUTPUT_BYTES + 1} /dev/zero", capture=True, quiet=True)
    assert (result.failed, result.output, rig.text) == (True, None, "")
    assert "16 MB" in result.note


def test_a_job_prints_between_commands(bash, tmp_path):
    assert bash.say("{ until [ -e go ]; do sleep 0.01; done; echo late; } &") == ""
    (tmp_path / "go").touch()
    bash.until_shown("late")


def test_commands_have_empty_input_and_none_of_our_descriptors(rig):
    assert rig.say("cat; read line || echo empty") == "empty\n"
    assert rig.say("ls /dev/fd/ | awk '$1 > 9'") == ""


def test_output_that_cannot_be_stored_stops_the_command(rig):
    def full_disk(data):
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        rig.wait(rig.shells.perform(RunShell(ShellText.of("yes"), rig.shell, {}), EffectContext(1, full_disk, print)))
    assert rig.say("echo next").endswith("next\n")


def test_a_script_goes_to_its_interpreter(bash, tmp_path):
    script = "import os, sys\nprint(os.environ['host'], 'it\\'s', sys.argv[0])\nsys.exit(3)"
    result = bash.run(script, {"host": "db1"}, interpreter=sys.executable, capture=True)
    assert (result.status, result.failed, result.output.split()[:2]) == (3, True, ["db1", "it's"])
    assert bash.run(f"test -e {result.output.split()[2]}").failed
    with pytest.raises(Failure, match="plain words"):
        bash.run(ShellText(("print('", "'); evil('", "')")), interpreter=sys.executable)


@given(st.lists(st.binary(max_size=5) | st.sampled_from([b"\x1e", b"\x1ema", b"\x1f"])), st.integers(1, 9))
def test_messages_are_found_however_the_stream_is_cut(pieces, size):
    data, messages = bytearray(), []
    marks = Marks("mark", data.extend, messages.append)
    stream = b"".join(piece + b"\x1emark hi\x1f" for piece in pieces)
    for start in range(0, len(stream), size):
        marks.feed(stream[start : start + size])
    assert (data, messages) == (b"".join(pieces), [b"hi"] * len(pieces))
