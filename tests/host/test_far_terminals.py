"""Getting a shell on a target's terminal, and losing it."""

import pytest

from stepwell.engine.signals import Failure
from stepwell.host.shell.remote import login
from stepwell.host.shell.terminal.pty import Pty
from tests.host.rig import Rig, install, is_alive
from tests.support import need


@pytest.fixture
def rig(tmp_path, person):
    with Rig(tmp_path, {"TERM": "xterm"}, terminal=person) as rig:
        yield rig


def test_a_killed_connection_hangs_up_the_command_and_its_jobs_and_is_made_again(rig, sshd, tmp_path):
    rig.enter(sshd.opener)
    shell, job = rig.say("x=kept; cd /usr; sleep 1000 & echo $$ $!").split()
    running = rig.start(f"sh -c 'echo $$ ready; exec sleep 1000' || touch {tmp_path}/after")
    rig.until_shown("ready")
    command = rig.text.split()[0]
    sshd.kill_connections()
    with pytest.raises(Failure, match=r"connection to ssh .* was lost") as lost:
        rig.finish(running)
    assert lost.value.may_have_run
    rig.until(lambda: not any(map(is_alive, (shell, job, command))))
    assert not (tmp_path / "after").exists()
    assert rig.say("echo $x $PWD $FAR") == "kept /usr yes\n"


def test_each_level_is_stopped_and_left_by_itself(rig, sshd):
    logins = sshd.logins()
    for opener in (sshd.opener, "env LEVEL=2 sh", sshd.opener):
        rig.enter(opener)
    assert rig.run("sh -c 'trap \"\" INT; exec sleep 1000'", timeout=0.1).note == "timed out after 0.1 s"
    rig.say("trap 'echo bye' EXIT")
    rig.leave()
    assert rig.text.split() in (["bye"], ["exit", "bye"])
    assert rig.say("echo $LEVEL") == "2\n"
    rig.leave()
    assert rig.say("echo $FAR $LEVEL") == "yes\n"
    assert sshd.logins() == logins + 2


@pytest.mark.parametrize("around", ["", "sh"])
def test_when_no_shell_answers_nothing_runs_anywhere(rig, tmp_path, around):
    if around:
        rig.enter(around)
    shell = rig.say("echo $$")
    rig.aim("sh -c 'echo No route to host; exit 255'")
    with pytest.raises(Failure, match=r"no shell \(status 255\). It said: No route to host"):
        rig.run("echo >stray")
    rig.leave()
    assert rig.say("echo $$") == shell
    assert not (tmp_path / "stray").exists()


@pytest.mark.parametrize("prompt", ["", "db1 ~ "])
def test_a_shell_with_an_odd_prompt_or_none(rig, monkeypatch, prompt):
    monkeypatch.setattr(login, "ODD_PROMPT_SECONDS", 0.1)
    monkeypatch.setattr(login, "NO_PROMPT_SECONDS", 0.2)
    rig.enter(f"env PS1='{prompt}' sh")
    assert rig.say("stty size") == "24 80\n"


def test_nothing_is_typed_into_a_full_screen_program_that_a_profile_starts(rig, tmp_path):
    script = "#!/bin/sh\n[ -t 0 ] || exec sh\nprintf '\\033[?1049h$ '; cat >typed\n"
    install(tmp_path, "gate", script)
    rig.enter("bin/gate")
    assert rig.say("[ -t 1 ] || echo piped") == "piped\n"
    assert (tmp_path / "typed").read_text() == ""


def test_a_shell_that_asks_what_terminal_this_is_gets_an_answer(rig, tmp_path):
    script = "#!/bin/bash\nread -sd c -p $'\\e[?1049h\\e[?1049l\\e[0c' && exec sh\n"  # as fish begins
    install(tmp_path, "gate", script)
    rig.enter("bin/gate")
    assert rig.say("stty size") == "24 80\n"


def test_a_line_that_only_looks_like_a_question_needs_no_answer(rig, tmp_path):
    rig.aim("sh -c 'printf \"Checking for updates: \"; until [ -e go ]; do sleep 0.01; done; echo none; exec sh'")
    running = rig.start("echo in")
    rig.until_shown("updates:")
    (tmp_path / "go").touch()
    rig.finish(running)
    assert rig.text.endswith("in\n")


def test_a_shell_that_does_not_control_its_terminal_does_without(rig):
    rig.enter(f"{need('setsid')} -w sh")
    assert rig.run("sleep 1000", timeout=0.1).note == "timed out after 0.1 s"


def test_a_shell_is_heard_to_refuse_its_terminal_though_its_end_is_reported_first(rig, monkeypatch):
    on_time = Pty.pass_output
    monkeypatch.setattr(Pty, "pass_output", lambda pty, data: rig.loop.call_later(0.05, on_time, pty, data))
    rig.enter(f"{need('setsid')} -w sh")
    assert rig.say("echo in") == "in\n"


def test_with_nobody_there_a_target_that_mixes_its_streams_gets_a_terminal(tmp_path):
    with Rig(tmp_path) as rig:
        rig.enter("sh -c 'exec sh 2>&1'")
        assert rig.run("echo out; echo err >&2; [ ! -t 2 ]", capture=True)[:4] == (0, False, "", "out\n")
        assert rig.run("read line </dev/tty").failed
