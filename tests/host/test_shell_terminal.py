"""In a terminal, commands get one."""

import os
import select
import termios

import pytest

from tests.host.rig import Rig


@pytest.fixture
def rig(tmp_path, person):
    with Rig(tmp_path, {"TERM": "xterm"}, terminal=person, endless_seconds=0.01) as rig:
        before = person.modes()
        yield rig
        assert (person.modes(), person.lent) == (before, False)


def test_a_password_is_not_echoed(rig, person):
    running = rig.start("""bash -c 'read -sp Password: word </dev/tty; echo ${#word}'""")
    rig.until_shown("Password:")
    person.type("hunter2\r")
    rig.finish(running)
    assert rig.text == "Password:7\n"
    assert not select.select([person.keys], [], [], 0)[0]


def test_a_command_never_starts_before_its_terminal_has_the_size(rig, person):
    for rows in range(30, 60):
        person.resize(rows, 100)
        assert rig.say("stty size") == f"{rows} 100\n"


def test_a_command_that_starts_while_the_terminal_is_recalled_has_a_size(rig, person):
    person.recalled = True
    assert rig.say("stty size") == "24 80\n"


def test_the_input_can_be_left_empty(rig):
    assert rig.say("[ -t 1 ] && ! [ -t 0 ] && cat && echo ended", terminal=False) == "ended\n"


def test_ctrl_c_is_a_signal_unless_the_program_wants_the_key(rig, person):
    running = rig.start("echo cooked; read; stty raw -echo; echo raw; od -An -N1 -tx1; stty sane")
    rig.until_shown("cooked")
    assert person.modes()[3] & termios.ISIG
    person.type("\r")
    rig.until_shown("raw")
    assert not person.modes()[3] & termios.ISIG
    person.type("\x03")
    rig.finish(running)
    assert "03" in rig.text


def test_an_interrupted_program_leaves_no_odd_modes(rig):
    usual = rig.say("stty -g")
    rig.interrupt("stty raw -echo; echo ready; sleep 1000")
    assert rig.say("stty -g") == usual


def test_keys_typed_ahead_of_a_quick_command_are_left_for_the_front_end(rig, person, monkeypatch):
    monkeypatch.setattr("stepwell.host.shell.terminal.keyboard.TICK_SECONDS", 1000)
    person.type("yes\r")
    rig.say("true")
    assert os.read(person.descriptor, 100) == b"yes\n"


def test_keys_that_no_command_read_never_answer_a_later_one(rig, person, tmp_path):
    running = rig.start("until [ -e go ]; do sleep 0.01; done")
    person.type("yes\r")
    rig.until_shown("yes")
    (tmp_path / "go").touch()
    rig.finish(running)
    termios.tcflush(person.descriptor, termios.TCIFLUSH)  # the front end has read what was given back
    assert rig.run("read -t 0").failed


def test_a_background_command_never_gets_the_terminal(rig, person):
    running = rig.start("read line || echo empty; sleep 1000", background=True)
    rig.until_shown("empty")
    assert not person.lent
    rig.cancel(running)


def test_an_endless_command_is_left_to_the_person(rig):
    assert rig.run("sleep 0.1", endless=True).note == ""
