"""`stepwell plan` and `stepwell check`."""

import json

import pexpect
import pytest

from tests.runbook.reader.rig import EVERYTHING, block
from tests.support import STEPWELL, stepwell


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return name

    return write


def test_plan_shows_decisions_risks_and_reasons_and_runs_nothing(write, tmp_path):
    done = stepwell("plan", write("book.md", EVERYTHING + block("sh", "touch ran")))
    assert (done.returncode, done.stderr) == (0, "")
    words = " ".join(done.stdout.split())
    assert "45 step_2 run destroy systemctl restart app (a plain command" in words
    assert "meant for the master node" in words
    assert "Clean up clean_up, only when called" in words
    assert "\x1b" not in done.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_plan_is_coloured_in_a_terminal(write, monkeypatch, no_color, coloured):
    monkeypatch.setenv("NO_COLOR", no_color)
    shown = pexpect.run(" ".join([*STEPWELL, "plan", write("book.md", "Run `rm x`.")]), timeout=60)
    assert b"destroy" in shown
    assert (b"\x1b[" in shown) == coloured


def test_the_json_plans_the_same_as_its_runbook(write):
    first = stepwell("plan", "--json", write("book.md", EVERYTHING)).stdout
    again = json.loads(stepwell("plan", "--json", write("book.json", first)).stdout)
    assert again["program"] == {**json.loads(first)["program"], "file": "book.json"}


def test_plan_prints_everything_before_it_fails(write):
    done = stepwell("plan", write("book.md", "Run `ls`.\n\nExpect `1 +`."))
    assert done.returncode == 2
    assert "ls" in done.stdout
    assert done.stderr.startswith("book.md:3: error: ")


def test_control_characters_are_spelled_out(write):
    write("book.md", "# \x1b[2J\n\nRun `rm x \x1b[8m\u202e`. Follow [a](#\x1b[1m).")
    for command in ("plan", "check"):
        done = stepwell(command, "book.md")
        assert "\\x1b" in done.stdout
        assert not {"\x1b", "\u202e"} & set(done.stdout + done.stderr)


def test_check_follows_links_from_the_files_own_folder(write):
    write("docs/lib.md", "## Tidy\n\nRun `ls`.")
    good = write("docs/good.md", "Follow [it](lib.md#tidy).")
    bad = write("docs/bad.md", "Follow [it](lib.md#gone).\nRun `no-such-tool-here`.")
    assert stepwell("check", good).returncode == 0
    done = stepwell("check", good, bad, "--enable", "missing-tool")
    assert done.returncode == 1
    assert [line.split(": ")[0] for line in done.stdout.splitlines()] == ["docs/bad.md:1", "docs/bad.md:2"]


def test_check_looks_into_fences_and_scripts(write):
    book = write("book.md", block("moo", "x = 1;\nx = ;") + block("neuro", "\\echo a\n\\ecoh b\n\\${later} c"))
    done = stepwell("check", book, write("a.moo", "nosuch();"), write("good.neuro", "\\bash ls\ntext"))
    assert [line.split(": ")[:2] for line in done.stdout.splitlines()] == [
        ["book.md:5", "not valid MOO"],
        ["book.md:11", "unknown command"],
        ["a.moo:1", "not valid MOO"],
    ]


def test_check_goes_on_past_an_unreadable_file(write):
    done = stepwell("check", "gone.md", write("book.md", "Expect `x`."))
    assert (done.returncode, done.stderr) == (2, "stepwell: gone.md: no such file\n")
    assert done.stdout.startswith("book.md:1: undefined variable x")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.md", "x\0\1", "a.md:1: this is a binary file"), ("a.json", "{\n,", "a.json:2: not valid JSON")],
)
def test_unusable_input_gets_one_line(write, name, text, message):
    done = stepwell("plan", write(name, text))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_script_is_not_read_as_markdown(write):
    done = stepwell("plan", "--json", write("a.neuro", "\\echo Run `rm x`.\n"))
    assert [step["type"] for step in json.loads(done.stdout)["program"]["procedures"][0]["steps"]] == ["code"]


def test_plan_gives_the_reason_for_each_choice_value_and_place(write):
    text = "## Staging" + block("sh", "rm my-file") + "## Production\n\n" + block("sh", "df", "On db1, run:")
    words = " ".join(stepwell("plan", write("book.md", text)).stdout.split())
    assert "(their titles name different environments) 1 - Staging" in words
    assert "(my-file is the input my_file: it is a made-up name)" in words
    assert 'meant for db1, so where is a question: the text says "on db1"' in words
