"""The editor, on a real terminal."""

import re
from pathlib import Path

import pexpect
import pytest

from tests.commands.rig import run, script
from tests.support import STEPWELL, stepwell

EDITOR = 'echo "showing $(cat "$1")"; read -r -p "add: " line; echo "$line" >>"$1"; [ "$line" != fail ]'


@pytest.fixture(autouse=True)
def editor(monkeypatch, own_folder, tmp_path):
    script("my editor", EDITOR)
    monkeypatch.setenv("VISUAL", "bash 'my editor'")
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def on_terminal(arguments, *exchanges):
    with pexpect.spawn(STEPWELL[0], [*STEPWELL[1:], *arguments], encoding="utf-8", timeout=60) as terminal:
        for prompt, typed in exchanges:
            terminal.expect_exact(prompt)
            terminal.sendline(typed)
        terminal.expect(pexpect.EOF)
        return terminal.before


def test_what_is_saved_is_stored_as_data():
    on_terminal(["run", "-c", "\\editor first\n\\write[file=out] ${_output}"], ("add: ", "${@home}"))
    assert Path("out").read_text() == "first\n${@home}"
    assert not list(Path().glob("stepwell-*"))


def test_a_message_is_edited_at_the_prompt():
    script("rc.neuro", r"\session-new a", r"\session-add-usermsg first", r"\echo ready")
    exchanges = (
        ("ready", r"\session-edit-with-editor[idx=1]"),
        ("add: ", "second"),
        ("Edited message 1", r"\write[file=out] ${1}"),
        ("Wrote", r"\exit"),
    )
    on_terminal(["shell", "--rc-file", "rc.neuro"], *exchanges)
    assert Path("out").read_text() == "first\nsecond"


def test_a_secret_is_not_shown_and_survives(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    lines = "\\get-env DB_PASSWORD\n\\editor ${#os.DB_PASSWORD}\n\\write[file=out] ${_output}"
    on_terminal(["run", "-c", lines], ("showing [secret:DB_PASSWORD]", "more"))
    assert Path("out").read_text() == "hunter2-hunter2\nmore"


def test_what_was_saved_is_kept_if_the_editor_fails():
    shown = on_terminal(["run", "-c", "\\try \\editor first\n\\get _error"], ("add: ", "fail"))
    kept = re.search(r"ended with status 1; what you saved is kept in (\S+\.md)", shown)
    assert Path(kept[1]).read_text() == "first\nfail\n"


def test_with_no_terminal_it_says_so():
    result = stepwell("run", "-c", r"\editor")
    assert (result.returncode, "the editor needs a terminal" in result.stderr) == (1, True)


def test_a_background_task_does_not_get_the_terminal():
    assert "a background task does not get" in run(r"\fork \editor", r"\wait").error


def test_a_runbooks_choice_of_editor_needs_consent():
    script("book.md", "# Book", "```neuro", r"\set[_editor=rm -rf data]", r"\editor", "```")
    result = stepwell("run", "book.md")
    assert (result.returncode, "rm -rf data" in result.stderr) == (3, True)
