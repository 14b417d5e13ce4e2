import textwrap
from pathlib import Path

import pytest

from stepwell.service import checking


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Writes files into a repository, which is the current folder."""
    monkeypatch.chdir(tmp_path)
    Path(".git").mkdir()

    def files(texts):
        for name, text in texts.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(textwrap.dedent(text).lstrip("\n"))

    return files


@pytest.fixture
def found():
    def found(*paths, rules=(), enable=(), ignore=(), jobs=1):
        return [checking.as_text(*each) for each in checking.check_paths(paths, rules, enable, ignore, jobs)]

    return found
