"""`stepwell shell`, through a real pseudo-terminal."""

import os
from pathlib import Path

import pexpect
import pytest

from tests.commands.rig import script
from tests.support import STEPWELL, stepwell

PROMPT = "stepwell>"
ASKING = "\x1b[?2004h"  # the editor turns bracketed paste on once, each time that it starts on a line


class Shell(pexpect.spawn):
    def __init__(self, *arguments):
        super().__init__(STEPWELL[0], [*STEPWELL[1:], "shell", *arguments], encoding="utf-8", timeout=60)
        self.delaybeforesend = None

    def ready(self):
        """What was shown before the next prompt."""
        self.expect_exact(ASKING)
        return self.before

    def enter(self, keys):
        self.send(keys + "\r")
        return self.ready()

    def leave(self):
        self.sendeof()
        self.expect(pexpect.EOF)
        self.close()
        return self.exitstatus


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    return tmp_path / "home"


@pytest.fixture
def shell():
    with Shell() as started:
        started.ready()
        yield started


def test_an_error_drops_what_was_pending_and_the_shell_goes_on(shell):
    script("x.neuro", r"\set[a=kept]", r"\no", r"\set[a=leftover]")
    assert "x.neuro:2: unknown command: no" in shell.enter(r"\silent \x.neuro")
    assert "kept 1\r\n" in shell.enter(r"\echo ${a} ${@status}")
    assert "Execution stack is empty" in shell.enter(r"\show-stack")
    assert shell.leave() == 0


@pytest.mark.parametrize("line", [r"\try \slow.neuro", r"\try \while[condition=1] \echo[display_only=1] go${none}ing"])
def test_ctrl_c_stops_the_command_and_not_the_shell(shell, line):
    script("slow.neuro", r"\echo going", r"\bash sleep 600", r"\set[a=leftover]")
    shell.send(line + "\r")
    shell.expect_exact("going\r\n")
    shell.sendintr()
    assert "interrupted" in shell.ready()
    shell.send("half a line\x03")
    shell.ready()
    assert "a = \r\n" in shell.enter(r"\get a")


def test_dots_continue_a_line(shell):
    assert "Setting b = 2" in shell.enter("\\set[a=1, ...\r  b=2]")


def test_tab_completes(shell):
    script("notes/today.txt", "the notes")
    shell.enter(r"\set[hostname=db1]")
    for keys, completed in [("\\try \\echo-js\t", "on"), ("[inde\t", "nt="), ('0] ["${hostn\t', "ame}")]:
        shell.send(keys)
        shell.expect_exact(completed)
    assert '["db1"]\r\n' in shell.enter('"]')
    shell.send("\\cat notes/tod\t")
    shell.expect_exact("ay.txt")
    assert "the notes" in shell.enter("")


def test_commands_are_coloured_by_whether_they_exist(shell):
    shell.send(r"\try \nothing")
    shell.expect(r"\x1b\[0;34;1m.*\x1b\[0;31m")


def test_history_outlives_the_shell_and_holds_no_secret(monkeypatch, own_home):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    with Shell() as first:
        first.ready()
        first.enter(r"\echo hunter2-hunter2")
        first.enter(r"\set[a=remembered]")
        first.leave()
    with Shell() as second:
        second.ready()
        second.expect_exact(PROMPT)
        assert "Setting a = remembered" in second.enter("\x1b[A")
    assert "hunter2" not in (own_home / "shell-history").read_text()


def test_a_task_goes_on_while_a_line_is_typed(shell):
    os.mkfifo("pipe")
    shell.enter(r"\fork[name=reader] \bash cat pipe")
    assert "running  reader" in shell.enter(r"\tasks")
    shell.send(r"\set[a=half")
    shell.expect_exact("half")
    Path("pipe").write_text("from behind")
    shell.expect_exact("from behind")
    shell.ready()
    assert "Setting a = half and half" in shell.enter(" and half]")


def test_a_runbook_asks_for_consent_at_the_prompt(shell):
    script("book.md", "# Book", "## Make", "```sh", "touch made", "```")
    for answer, made in (("\x04", False), ("y\r", True)):
        shell.send("\\runbook[section=Make] book.md\r")
        shell.expect_exact("quit:")
        shell.ready()
        shell.send(answer)
        shell.ready()
        assert Path("made").exists() == made


def test_exit_gives_its_status(shell):
    shell.send("\\exit[code=4]\r")
    shell.expect(pexpect.EOF)
    shell.close()
    assert shell.exitstatus == 4


def test_a_folders_start_up_file_runs_once_approved_and_until_it_changes():
    def greeting(answer=None, *arguments):
        with Shell(*arguments) as shell:
            if answer:
                shell.expect_exact("Run it?")
                assert r"\echo" in shell.before
                shell.sendline(answer)
            return shell.ready()

    script(".neurorc", r"\echo from the${none} folder")
    script("home/.neurorc", r"\echo from${none} home")
    assert "from home" in greeting("n")
    assert "from the folder" in greeting("y")
    assert "from the folder" in greeting()
    assert "from the folder" in greeting("y", "--confirm-rc")
    script(".neurorc", r"\echo changed")
    assert "from home" in greeting("n")


def piped(*arguments, lines=r"\get #neurorc_executed"):
    return stepwell("shell", *arguments, input=lines)


def test_which_start_up_file_runs(monkeypatch):
    for name in ("home/.neurorc", ".neurorc", "flag", "variable"):
        script(name, rf"\echo {name}", r"\no")
    unapproved = piped()
    assert unapproved.stdout == "home/.neurorc\n#neurorc_executed = true\n"
    assert "not approved" in unapproved.stderr
    assert "unknown command: no" in unapproved.stderr
    monkeypatch.setenv("NEURO_RC_FILE", "variable")
    assert piped().stdout.startswith("variable")
    assert piped("--rc-file", "flag").stdout.startswith("flag")
    missing = piped("--rc-file", "missing")
    assert "missing: no such file" in missing.stderr
    skipped = piped("--no-rc")
    monkeypatch.setenv("NEURO_RC", "0")
    assert missing.stdout == skipped.stdout == piped().stdout == "#neurorc_executed = \n"


def test_lines_can_be_piped_in():
    result = piped(lines="\ufeff\\echo a ...\r\n  b\r\n\\no\n\n%% note\n\\echo c")
    assert (result.stdout, result.returncode) == ("a b\nc\n", 0)
