"""The whole product against a real sshd, unattended and in a real pseudo-terminal."""

import os
import re
import signal
import subprocess
import time

import pexpect
import pytest

from tests.host.rig import PATIENCE, is_alive
from tests.host.sshd import BANNER, PASSPHRASE, PROFILE_NOISE
from tests.support import STEPWELL, stepwell


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def book(*blocks):
        (tmp_path / "book.md").write_text("# Book\n\n" + "".join(f"```bash\n{block}\n```\n\n" for block in blocks))
        return ["run", "book.md", "--confirm", "never"]

    return book


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def waits_the_first_time(folder):
    """A command, and the file in which it leaves its id before it waits."""
    pid = folder / "pid"
    return f"test -e {pid} || sh -c 'echo $$ >{pid}.new; mv {pid}.new {pid}; exec sleep 1000'", pid


def start(arguments):
    return subprocess.Popen(
        [*STEPWELL, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_a_runbook_goes_there_and_comes_back(book, sshd):
    done = stepwell(*book("x=here", sshd.opener, "x=there; cd /usr", "echo $x $PWD; printenv FAR", "exit", "echo $x"))
    assert (done.returncode, done.stdout) == (0, "there /usr\nyes\nhere\n"), done.stderr
    assert BANNER not in done.stderr
    assert PROFILE_NOISE not in done.stderr


def test_a_placeholder_stays_one_word_there(book, sshd, tmp_path):
    value = f"a b; $(touch {tmp_path}/x) 'c' \"d\""
    run = book("printf '[%s]\\n' <name> \"<name>\" '<name>'")
    done = stepwell(*run, "--on", sshd.opener, "--var", f"name={value}")
    assert done.stdout == f"[{value}]\n" * 3, done.stderr
    assert not (tmp_path / "x").exists()


def test_a_block_is_saved_whole(book, sshd, tmp_path):
    (tmp_path / "save.md").write_text('```bash {"save":"both"}\necho a\necho b\n```\n\n```bash\necho "[$both]"\n```\n')
    done = stepwell("run", "save.md", "--confirm", "never", "--on", sshd.opener)
    assert done.stdout == "a\nb\n[a\nb]\n", done.stderr


def test_after_a_killed_connection_resume_reconnects_with_the_state(book, sshd, tmp_path):
    waiting, pid = waits_the_first_time(tmp_path)
    run = start(book(sshd.opener, "x=kept; cd /usr", waiting, "echo $x $PWD; printenv FAR"))
    until(pid.exists)
    sshd.kill_connections()
    shown, said = run.communicate(timeout=PATIENCE)
    assert (run.returncode, shown) == (1, "")
    assert "was lost" in said
    assert "may have run" in said
    done = stepwell("resume", "--interrupted", "retry")
    assert (done.returncode, done.stdout) == (0, "kept /usr\nyes\n"), done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_stepwell_ends_the_far_command_does_too(book, sshd, tmp_path, number):
    waiting, pid = waits_the_first_time(tmp_path)
    run = start(book(sshd.opener, "x=kept", waiting, "echo $x; printenv FAR"))
    until(pid.exists)
    run.send_signal(number)
    run.communicate(timeout=PATIENCE)
    until(lambda: not is_alive(pid.read_text()))
    done = stepwell("resume", "--interrupted", "retry")
    assert (done.returncode, done.stdout) == (0, "kept\nyes\n"), done.stderr


def test_in_a_terminal_the_passphrase_is_asked_once_and_ctrl_c_reaches_the_far_side(book, sshd, own_home):
    run = book(sshd.locked_opener, "sh -c 'echo pid=$$.; exec sleep 1000'", "printenv FAR | tr a-z A-Z")
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
    with pexpect.spawn(STEPWELL[0], [*STEPWELL[1:], *run], env=environment, encoding="utf-8") as child:
        child.expect("Enter passphrase")
        child.sendline(PASSPHRASE)
        child.expect(r"pid=(\d+)\.")
        assert PASSPHRASE not in child.before
        pid = child.match[1]
        child.sendintr()
        child.expect(re.compile("retry.*abort", re.I))
        assert not is_alive(pid)
        child.sendline("s")
        child.expect("YES")
        child.expect(pexpect.EOF)
    assert not any(PASSPHRASE.encode() in file.read_bytes() for file in own_home.rglob("*") if file.is_file())
