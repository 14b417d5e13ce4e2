"""What the ratings come to when a page is run with no consent given."""

import pytest

from tests.support import stepwell


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").touch()

    def run(command, *options):
        (tmp_path / "page.md").write_text(f"# Look\n\n```sh\n{command}\n```\n")
        return stepwell("run", "page.md", *options)

    return run


def test_a_value_that_turns_out_to_be_an_option_needs_consent(run, tmp_path):
    assert run("find . -name kept <more>", "--var", "more=-print").stdout == "./kept\n"
    assert run("find . -name kept <more>", "--var", "more=-delete").returncode == 3
    assert (tmp_path / "kept").exists()


def test_a_change_of_path_needs_consent(run):
    assert run('export PATH="$PWD:$PATH"').returncode == 3
