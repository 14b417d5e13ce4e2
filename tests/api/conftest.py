import pytest

from tests.debugging.rig import write


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, name="book.md": write(tmp_path / name, text)
