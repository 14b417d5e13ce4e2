"""Through real ssh, su and chroot. What every bash does, wherever it is, is in the tests of the shell."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from stepwell.engine.signals import Failure
from stepwell.host.shell.remote import piped, session
from tests.host.rig import Rig, is_alive
from tests.host.sshd import BANNER, PASSPHRASE
from tests.support import need

SLEEPER = "sh -c 'echo $$ ready; exec sleep 1000'"


def first_number(rig):
    return re.search(r"\d+", rig.text)[0]


def test_steps_run_there_with_a_state_of_their_own(rig, sshd):
    logins = sshd.logins()
    rig.say("x=here")
    assert rig.enter(sshd.opener) == ""
    assert rig.say("echo $FAR $PROFILED ${x-unset}; x=there; cd /usr") == "yes yes unset\n"
    assert rig.run("echo $x $PWD; echo noise >&2", capture=True).output == "there /usr\n"
    far, rig.shell = rig.shell, rig.shell.outer
    assert rig.say("echo $x ${FAR-}") == "here\n"
    rig.shell = far
    job = rig.say("sleep 1000 & echo $!")
    rig.leave()
    rig.until(lambda: not is_alive(job))
    assert sshd.logins() == logins + 1


def test_values_travel_on_the_input_however_long(rig, sshd):
    secret = "hunter2-" + os.urandom(8).hex()
    rig.enter(sshd.opener, {"token": secret})
    listing = rig.say("echo ${#token} ${#long}; ps -A -ww -o args; env", {"token": secret, "long": "é" * 5000})
    assert listing.split()[:2] in (["24", "5000"], ["24", "10000"])
    assert secret not in listing


def test_ctrl_c_and_timeouts_reach_the_far_command(rig, sshd):
    rig.enter(sshd.opener)
    shell = rig.say("echo $$")
    rig.interrupt(SLEEPER)
    assert not is_alive(first_number(rig))
    assert rig.run("sleep 1000", timeout=0.1).note == "timed out after 0.1 s"
    assert rig.say("echo $$") == shell


def test_a_killed_connection_hangs_up_the_command_and_is_made_again(rig, sshd):
    rig.enter(sshd.opener)
    rig.say("x=kept; f() { echo $x $PWD $FAR; }; cd /usr")
    running = rig.start(SLEEPER)
    rig.until_shown("ready")
    sshd.kill_connections()
    with pytest.raises(Failure, match=r"connection to ssh .* was lost.*It said: .*closed") as lost:
        rig.finish(running)
    assert lost.value.may_have_run
    rig.until(lambda: not is_alive(first_number(rig)))
    assert rig.say("f") == "kept /usr yes\n"


def test_a_link_that_has_gone_silent_is_given_up_with_a_warning(rig, sshd, monkeypatch):
    monkeypatch.setattr(session, "LISTING_SECONDS", 0.2)
    rig.enter(f"sh -c 'echo $$ >client; exec \"$@\"' - {sshd.opener}")
    running = rig.start(SLEEPER)
    rig.until_shown("ready")
    os.kill(int((rig.settings.directory / "client").read_text()), signal.SIGSTOP)
    rig.cancel(running)
    assert "may still be running" in rig.text
    assert rig.say("echo $FAR") == "yes\n"


def test_targets_nest(rig, sshd):
    logins = sshd.logins()
    rig.enter(sshd.opener)
    rig.say("level=1; export NEXT=inner")
    rig.enter(f"{sshd.opener.replace('ssh ', 'ssh -t ', 1)} env AT=$NEXT bash")
    rig.enter("env DEEPEST=yes sh")
    rig.interrupt(SLEEPER)
    assert not is_alive(first_number(rig))
    assert rig.say("echo $AT $DEEPEST ${level-}; level=3") == "inner yes\n"
    deepest = rig.shell
    rig.leave()
    assert rig.say("echo $AT ${DEEPEST-}") == "inner\n"
    rig.leave()
    assert rig.say("echo $level ${AT-}") == "1\n"
    assert sshd.logins() == logins + 2
    rig.restart()
    rig.shell = deepest
    assert rig.say("echo $AT $DEEPEST $level") == "inner yes 3\n"


@pytest.mark.parametrize("around", ["", "sh", "POSIX"])
@pytest.mark.parametrize(
    ("opener", "said"),
    [
        ("missing-program db1", "not found"),
        ("true", r"no shell \(status 0\)"),
        ("sh -c 'echo No route to host >&2; exit 255'", "No route to host"),
    ],
)
def test_when_no_shell_answers_nothing_runs_anywhere(rig, tmp_path, around, opener, said):
    if around:
        rig.enter(posix_opener(tmp_path, "dash") if around == "POSIX" else around)
    rig.say("x=outer")
    rig.aim(opener)
    for _ in range(2):
        with pytest.raises(Failure, match=said) as refusal:
            rig.run("echo >stray")
        assert refusal.value.may_have_run
    rig.leave()
    assert rig.say("echo $x") == "outer\n"
    assert not (tmp_path / "stray").exists()


def test_a_command_sent_as_the_inner_link_drops_never_runs_in_the_outer_shell(rig, tmp_path):
    rig.enter("sh")
    rig.enter("env INNER=yes sh")
    for _ in range(5):
        os.killpg(os.getpgid(int(rig.say("echo $PPID"))), signal.SIGKILL)
        with suppress(Failure):
            rig.run('[ "$INNER" ] || touch stray')
    assert not (tmp_path / "stray").exists()


def test_an_opener_that_never_answers(tmp_path):
    with Rig(tmp_path, opening_seconds=0.5) as rig, pytest.raises(Failure, match=r"within 0\.5 s. It said: switch>"):
        rig.enter("sh -c 'printf \"switch> \"; exec sleep 1000'")


def test_opening_can_be_interrupted_and_says_what_it_waits_for(rig, monkeypatch):
    monkeypatch.setattr(piped, "QUIET_SECONDS", 0.01)
    rig.aim("sh -c 'echo $$: approve this on your phone >&2; exec sleep 1000'")
    rig.interrupt(":", once="phone")
    assert not is_alive(first_number(rig))


def test_a_passphrase_is_asked_once_on_the_terminal(tmp_path, sshd, person):
    with Rig(tmp_path, terminal=person) as rig:
        rig.aim(sshd.locked_opener)
        running = rig.start(":")
        rig.until_shown("Enter passphrase")
        person.type(PASSPHRASE + "\r")
        rig.finish(running)
        assert PASSPHRASE not in rig.text
        assert rig.say("echo $FAR") == "yes\n"


def test_with_no_terminal_ssh_says_why_it_cannot_log_in(rig, sshd):
    with pytest.raises(Failure, match=f"(?s){BANNER}.*Permission denied"):
        rig.enter(sshd.locked_opener)


def posix_opener(folder, shell):
    """Gives a shell that finds no bash."""
    (tools := folder / "posix").mkdir()
    (tools / "sh").symlink_to(need(shell))
    for name in ("cat", "grep", "sleep", "id", "true"):
        (tools / name).symlink_to(shutil.which(name))
    return f"env PATH={tools} sh"


@pytest.fixture(params=["dash", "busybox"])
def posix(request, rig, tmp_path):
    rig.enter(posix_opener(tmp_path, request.param))
    return rig


def test_a_posix_shell_carries_and_restores_its_state(posix):
    awkward = "it's\n\"$a\" \\ é\nforged='1'"
    assert posix.say("echo ${BASH_VERSION-none}") == "none\n"
    posix.say("copy=$lent; export e=1; alias hi='echo hi'; cd /usr; set -u; f() { echo f; }", {"lent": awkward})
    assert posix.run("f; cat <<EOF\n$copy\nEOF", capture=True).output == f"f\n{awkward}\n"
    posix.restart()
    assert posix.say("hi; sh -c 'echo $e $PWD'; printf %s \"$copy\"") == f"hi\n1 /usr\n{awkward}"
    assert posix.run("echo $lent").failed


def test_a_posix_shell_fails_exits_and_is_interrupted(posix):
    shell, job = posix.say("sleep 1000 & echo $$ $!").split()
    assert posix.run("false")[:2] == (1, True)
    assert posix.run("if then").failed
    assert posix.run("echo a | grep b", pipeline=("echo", "grep")).note == "grep matched nothing"
    assert posix.say("[ -f missing ] && echo no") == ""
    assert posix.say("(exit 3) || echo $?") == "3\n"
    result = posix.run("f() { exit 4; }; for i in 1 2; do f; echo no; done")
    assert (result.status, result.exited, posix.text) == (4, True, "")
    posix.interrupt(f"while :; do {SLEEPER}; done")
    assert not is_alive(first_number(posix))
    assert posix.say("echo $$; trap 'echo bye' EXIT") == f"{shell}\n"
    assert is_alive(job)
    posix.leave()
    assert posix.text.endswith("bye\n")
    posix.until(lambda: not is_alive(job))


def bare_root(folder, shell):
    """Holds that one program and its libraries: no /dev, /proc or /tmp."""
    libraries = subprocess.run([need("ldd"), need(shell)], capture_output=True, text=True).stdout
    for source in re.findall(r"/\S+", libraries):
        (folder / source[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / source[1:])
    (folder / "bin").mkdir(exist_ok=True)
    shutil.copy(need(shell), folder / "bin" / ("bash" if shell == "bash" else "sh"))
    return folder


@pytest.mark.skipif(os.geteuid() != 0, reason="su and chroot need root")
@pytest.mark.parametrize(("shell", "path"), [("bash", "/bin/bash"), ("dash", "/bin/sh"), ("busybox", "/bin/sh")])
def test_real_su_and_chroot_behind_ssh(rig, sshd, tmp_path, shell, path):
    root = bare_root(tmp_path / "root", shell)
    (root / "inside").write_text("in the chroot\n")
    rig.enter(sshd.opener)
    rig.enter(f"{need('su')} -s /bin/sh nobody")
    assert rig.say("id -un") == "nobody\n"
    rig.leave()
    rig.enter("su -")
    rig.enter(f"chroot {root} {path}")
    assert rig.run("read line </inside; false").failed
    assert rig.run('echo "$line"', capture=True).output == "in the chroot\n"
    rig.leave()
    assert rig.say("ls -d /proc") == "/proc\n"
