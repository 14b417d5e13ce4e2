"""Keys, size and stopping, on a terminal here and on each kind of target."""

import signal
import sys
import termios

import pytest

from stepwell.engine.signals import Failure
from stepwell.host.shell import stopping
from stepwell.host.shell.remote import on_terminal
from tests.host.rig import Person, Rig, is_alive
from tests.host.sshd import BANNER, PROFILE_NOISE
from tests.support import need

PYTHON = f"{sys.executable} -IS"
TOOLS = ("cat", "dd", "od", "sleep", "stty", "id", "less", "seq")


def posix_opener(folder, shell):
    """Gives a shell that finds no bash. BusyBox brings its own tools."""
    (folder / "sh").symlink_to(need(shell))
    for name in TOOLS:
        (folder / name).symlink_to(need("busybox") if shell == "busybox" and name != "less" else need(name))
    return f"env PATH={folder} sh"


@pytest.fixture(scope="module", params=["here", "ssh within ssh", "dash", "busybox"])
def shared(request, tmp_path_factory, sshd):
    """One login serves all these tests, and none of them may cost another."""
    folder = tmp_path_factory.mktemp("keys")
    posix = request.param in ("dash", "busybox")
    openers = [posix_opener(folder, request.param)] if posix else [sshd.opener] * request.param.count("ssh")
    with Person() as person, Rig(folder, {"TERM": "xterm"}, terminal=person) as rig:
        for opener in openers:
            with pytest.MonkeyPatch.context() as patch:
                if posix:  # where /bin/bash is, it would run our own script
                    patch.setattr(on_terminal, "KNOCK", on_terminal.KNOCK.replace("/bin/bash", "/no/bash"))
                rig.enter(opener)
            assert BANNER not in rig.text
            assert PROFILE_NOISE not in rig.text
        yield rig


@pytest.fixture
def rig(shared, person):
    shell, modes = shared.say("echo $$"), person.modes()
    yield shared
    shared.give_up()
    assert (person.modes(), person.lent) == (modes, False)
    assert shared.say("echo $$") == shell


@pytest.fixture
def person(shared):
    return shared.settings.terminal


def test_a_command_asks_and_the_window_is_followed(rig, person):
    running = rig.start(
        """[ -t 0 -a -t 1 -a -t 2 ] && { printf 'Name? '; read name </dev/tty; echo "Hi $name"
        until [ "$(stty size)" = '30 100' ]; do sleep 0.01; done; }"""
    )
    rig.until_shown("Name? ")
    person.type("Adx\x7fa\r")
    rig.until_shown("Hi Ada\n")
    person.resize(30, 100)
    assert rig.finish(running).changes.variables["name"].value == "Ada"
    person.resize(24, 80)


def test_echo_stays_off_from_one_command_to_the_next(rig, person):
    rig.say("stty -echo")
    running = rig.start("echo ready; read word; stty echo; echo ${#word}")
    rig.until_shown("ready")
    person.type("hunter2\r")
    rig.finish(running)
    assert rig.text == "ready\n7\n"


def test_long_values_go_there_unseen_and_saved_output_comes_back_exact(rig):
    value = "é'\"\\ \x03\x04\x1f~.\r\n" * 600 + "."
    assert rig.say("echo ${long:+set}", {"long": value}) == "set\n"
    result = rig.run(r"""printf '%s\0\377\r\n' "$long"; echo noise >&2""", {"long": value}, capture=True)
    assert result.output == value + "\0\udcff\r\n"
    assert rig.run("copy=$long", {"long": value}).changes.variables["copy"].value == value
    rig.say("unset copy")


def test_a_chatty_job_disturbs_neither_state_nor_saved_output(rig):
    rig.say("while :; do echo noise; done & job=$!")
    for number in range(3):
        result = rig.run(f"x={number}; seq 500", capture=True)
        assert (result.output.split(), list(result.changes.variables)) == ([str(n) for n in range(1, 501)], ["x"])
    rig.say("kill $job; wait $job || :")


def test_keys_that_no_command_read_are_never_run(rig, person, tmp_path):
    running = rig.start(f"echo ready; until [ -e {tmp_path}/go ]; do sleep 0.01; done", interactive=True)
    rig.until_shown("ready")
    person.type(f"echo >{tmp_path}/stray\r\x04\x04echo >{tmp_path}/stray; ")
    rig.until_shown("stray; ")
    (tmp_path / "go").touch()
    rig.finish(running)
    assert rig.say("echo next").endswith("next\n")
    assert not (tmp_path / "stray").exists()


@pytest.mark.parametrize("known", [True, False])
def test_ctrl_c_is_an_interactive_programs_own_key(rig, person, known):
    running = rig.start(f"{PYTHON} -qi -c 'import readline'", interactive=known)
    rig.until_shown(">>> ")
    rig.until(lambda: not person.modes()[3] & termios.ISIG)
    person.type("import time; print(6 * 7); time.sleep(1000)\r")
    rig.until_shown("42")
    person.type("\x03")
    rig.until_shown("KeyboardInterrupt\r\n>>> ")
    person.type("\x04")
    assert not rig.finish(running).failed
    assert b"time.sleep(1000)\n42\n" in rig.kept
    assert b"\nKeyboardInterrupt\n" in rig.kept


def test_a_pager_is_kept_as_text(rig, person):
    running = rig.start("seq 1000 | less", pipeline=("seq", "less"))
    rig.until_shown("23")
    person.type("G")
    rig.until_shown("1000")
    person.type("q")
    assert not rig.finish(running).failed
    assert rig.kept.split()[:23] == [b"%d" % n for n in range(1, 24)]
    assert b"999\n1000\n" in rig.kept
    assert b"\x1b" not in rig.kept


def test_the_return_key_ends_a_program_that_takes_every_other(rig, person, monkeypatch):
    monkeypatch.setattr(stopping, "ESCALATION", ((signal.SIGINT, 0.5), (signal.SIGTERM, 5), (signal.SIGKILL, 5)))
    usual = rig.say("stty -g")
    stubborn = r"""sh -c 'trap "" INT; stty raw -echo; printf "\033[?1049h$$ ready"; exec sleep 1000'; echo after"""
    running = rig.start(stubborn)
    rig.until_shown("ready")
    person.type("\x03\x1a\x1d")
    with pytest.raises(Failure, match=r"^interrupted$") as failure:
        rig.finish(running)
    assert failure.value.interrupted
    assert not is_alive(rig.kept.split()[0])
    assert "after" not in rig.text
    assert "\x1b[?1049l" in rig.text
    assert rig.say("stty -g") == usual


def test_ctrl_c_ends_a_follower_well(rig, person):
    running = rig.start("sh -c 'echo $$ ready; sleep 1000'", endless=True)
    rig.until_shown("ready")
    person.type("\x03")
    assert rig.finish(running)[:3] == (0, False, "ended with Ctrl-C")
    assert not is_alive(rig.text.split()[0])


def test_ctrl_c_is_a_failure_if_it_may_have_cut_a_change_short(rig, person):
    running = rig.start("sh -c 'echo ready; exec sleep 1000' && deploy && tail -f log", endless=True)
    rig.until_shown("ready")
    person.type("\x03")
    with pytest.raises(Failure, match="interrupted"):
        rig.finish(running)


def test_ctrl_z_suspends_and_fg_goes_on(rig, person):
    running = rig.start("sh -c 'echo ready; read line; echo got $line'")
    rig.until_shown("ready")
    person.type("\x1a")
    assert rig.finish(running)[:2] == (148, True)
    running = rig.start("fg")
    person.type("this\r")
    assert not rig.finish(running).failed
    assert "got this" in rig.text


def test_a_program_that_would_page_does_not(rig):
    assert rig.say("seq 1000 | ${PAGER:-less}").endswith("1000\n")
