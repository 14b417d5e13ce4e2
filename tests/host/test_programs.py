"""A program that stays on its terminal while steps come and go."""

import sys

import pytest

from stepwell.engine.effects.shell_text import ShellText
from tests.host.rig import Rig, is_alive


@pytest.fixture(params=["here", "here, for a person", "over ssh", "over ssh, for a person"])
def rig(request, tmp_path, person):
    with Rig(tmp_path, terminal=person if "person" in request.param else None) as rig:
        if "ssh" in request.param:
            rig.enter(request.getfixturevalue("sshd").opener)
        yield rig


def start(rig, command):
    output = bytearray()

    async def starting():
        program = await rig.shells.start_program(rig.shell, ShellText.of(command), {"lent": "too"}, rig.context())
        program.on_output = output.extend
        return program

    return rig.wait(starting()), output


def test_it_has_a_terminal_and_the_shells_state_and_steps_go_on_beside_it(rig):
    rig.say("x=kept; cd /usr")
    program, output = start(rig, f"{sys.executable} -IS - $x $lent $PWD")
    assert rig.wait(program.until(lambda: b">>> " in output))
    program.write(b"import sys, time; print(*sys.argv[1:]); list(map(time.sleep, [0.01] * 10**5))\r")
    assert rig.wait(program.until(lambda: b"kept too /usr\r\n" in output))
    assert rig.say("echo $x") == "kept\n"
    program.interrupt()
    assert rig.wait(program.until(lambda: b"KeyboardInterrupt\r\n>>> " in output))
    program.write(b"sys.exit(3)\r")
    rig.wait(program.until(lambda: False))
    assert (program.ended, program.status) == (True, 3)
    rig.wait(program.close())
    assert rig.say("echo $x") == "kept\n"


def test_what_it_leaves_unread_never_runs_and_it_ends_with_its_task(rig, tmp_path):
    program, output = start(rig, "sh -c 'echo ready; read line'")
    rig.wait(program.until(lambda: b"ready" in output))
    program.write(b"\r" + f"touch {tmp_path}/stray\r".encode() * 200)
    rig.wait(program.until(lambda: False))
    rig.wait(program.close())
    program, output = start(rig, "sh -c 'echo $$ ready; exec sleep 1000'")
    rig.wait(program.until(lambda: b"ready" in output))
    rig.wait(rig.shells.release(1))
    assert program.ended
    assert not is_alive(output.split()[-2])
    assert not (tmp_path / "stray").exists()


def test_the_person_types_to_it_on_the_one_connection(tmp_path, person, sshd):
    with Rig(tmp_path, terminal=person) as rig:
        logins = sshd.logins()
        rig.enter(sshd.opener)
        program, output = start(rig, "bash -c 'echo ready; read -s word; echo got ${#word}; read'")
        rig.wait(program.until(lambda: b"ready" in output))
        person.type("hunter2\r")
        assert rig.wait(program.hand_over(rig.context(), lambda: b"got 7" in output))
        assert rig.kept.endswith(b"got 7\n")
        person.type("\x1d")
        assert not rig.wait(program.hand_over(rig.context(), lambda: False))
        assert not program.ended
        rig.wait(program.close())
        assert rig.say("echo $FAR") == "yes\n"
        assert sshd.logins() == logins + 1
