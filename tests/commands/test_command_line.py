"""Scripts through the real command, alone and with the other languages."""

import subprocess
from pathlib import Path

import pytest

from tests.commands.rig import script
from tests.support import need, stepwell

BOOK = (
    "# Book",
    "## Greet",
    "```sh",
    'echo "hello $who"',
    "```",
    'Return `"greeted " + who`.',
    "## Other",
    'Say "the other section".',
)


def test_batch_prints_only_what_the_script_prints():
    script("x.neuro", r"\echo a", r"\no", r"\echo b")
    result = stepwell("batch", "x.neuro")
    assert (result.stdout, result.returncode) == ("a\n", 1), result.stderr
    assert "x.neuro:2: unknown command: no" in result.stderr
    assert stepwell("batch", "book.md").returncode == 2


def test_a_failed_script_resumes_as_it_was_and_repeats_nothing():
    script("x.neuro", r"\bash echo once >>log", r"\session-new talk", r"\lib.neuro")
    script("lib.neuro", r"\bash test -e ready", r"\echo done with ${#session_name}")
    assert stepwell("run", "x.neuro").returncode == 1
    script("ready")
    script("lib.neuro", r"\echo edited")
    result = stepwell("resume")
    assert (result.stdout, result.returncode, Path("log").read_text()) == ("done with talk\n", 0, "once\n")


def test_a_fence_shares_the_runbooks_variables():
    fence = ("```neuro { save=result }", r"\silent \set[inner=${outer}!]", r"\echo saved", "```")
    script("book.md", "# Book", 'Set **outer** to `"${x}"`.', "", *fence, "```sh", 'echo "$inner $result"', "```")
    assert stepwell("run", "book.md", "--yes").stdout == "saved\n${x}! saved\n"


def test_bash_in_a_fence_needs_consent():
    script("book.md", "# Book", "```neuro", r"\try \bash touch made", "```")
    assert stepwell("run", "book.md").returncode == 3
    assert not Path("made").exists()


def test_bash_in_a_fence_does_not_run_here_what_is_meant_for_elsewhere():
    script("book.md", "# Book", "```neuro", r"\bash touch made", "```")
    result = stepwell("run", "book.md", "--yes", "--on", "bash")
    assert "acts on this machine" in result.stderr
    assert not Path("made").exists()


def test_a_script_calls_one_section_with_inputs():
    script("book.md", *BOOK)
    result = stepwell("run", "-c", "\\runbook[section=Greet, who=Ada] book.md\n\\echo ${_output} [${who}]")
    assert result.stdout == "hello Ada\ngreeted Ada []\n"


def test_run_takes_a_runbook_too():
    script("book.md", "# Book", 'Say "in the book".', "", "Stop.")
    result = stepwell("run", "-c", "\\run book.md\n\\try \\run none.md\n\\echo ${_status}")
    assert result.stdout == "in the book\n1\n"


def test_moo_at_the_prompt_takes_no_data_for_code():
    result = stepwell("shell", "--no-rc", "--var", "a=1", input=";6 * 7\n\\moo ${a}")
    assert "42" in result.stdout
    assert "data cannot become MOO code" in result.stderr


def test_boil_restores_what_a_command_needs():
    script("needed.txt", "contents")
    for arguments in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm start"):
        subprocess.run([need("git"), *arguments.split()], check=True)
    Path("needed.txt").unlink()
    assert stepwell("run", "-c", r"\boil cat needed.txt").returncode == 0
    assert Path("needed.txt").read_text() == "contents"


def test_a_secret_is_compared_by_its_value(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "correct-horse")
    checks = [rf"\assert-equal[expect={each}, actual=${{#os.DB_PASSWORD}}]" for each in ("correct-horse", "other")]
    result = stepwell("run", "-c", "\n".join([r"\get-env DB_PASSWORD", *checks]))
    assert [line[0] for line in result.stdout.splitlines() if "Assertion" in line] == ["✓", "✗"]
    assert "correct-horse" not in result.stdout


@pytest.mark.parametrize("setting", ["BASH_ENV $(touch made)", "BASH_FUNC_ls%% () { touch made; }"])
def test_a_fence_cannot_hide_a_command_in_the_environment(setting):
    script("book.md", "# Book", "```neuro", rf"\set-env {setting}", r"\bash ls", "```")
    assert (stepwell("run", "book.md").returncode, Path("made").exists()) == (3, False)


def test_a_harmless_environment_needs_no_consent():
    script("book.md", "# Book", "```neuro", r"\set-env[WHO=a b]", r"\bash echo $WHO", "```")
    assert stepwell("run", "book.md").stdout.endswith("\na b\n")
