from pathlib import Path

import pytest

from tests.support import stepwell

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_disk_triage_finds_the_large_file_and_remembers(folder):
    (folder / "old logs").mkdir()
    (folder / "old logs/huge.log").write_bytes(b"x" * 300_000)
    first, second = (stepwell("run", EXAMPLES / "disk-triage.md", "--var", f"limit={n}") for n in (100, -1))
    assert (first.returncode, second.returncode) == (0, 0)
    assert all(words in first.stdout for words in ("old logs/huge.log", "within the limit"))
    assert all(words in second.stdout for words in ("the last time", "over the limit"))


def test_memory_and_ports():
    done = stepwell("run", EXAMPLES / "memory-and-ports.md", "--var", "big=1")
    assert (done.returncode, "Over 1 MB" in done.stdout) == (0, True)


@pytest.mark.parametrize(("page", "status", "words"), [("index.html", 0, "Healthy"), ("gone.html", 1, "previous one")])
def test_serve_folder_releases_or_rolls_back_and_cleans_up(folder, monkeypatch, page, status, words):
    (folder / "index.html").write_text("hello")
    (folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    done = stepwell(
        "run", EXAMPLES / "serve-folder.md", "--confirm", "never", "--var", f"page={page}", "--var", "seconds=0"
    )
    assert (done.returncode, words in done.stdout + done.stderr) == (status, True)
    assert not list((folder / "tmp").iterdir())


@pytest.mark.parametrize(("on_error", "status"), [("repair", 0), ("abort", 1)])
def test_bold_cleanup_passes_only_once_repaired(folder, monkeypatch, on_error, status):
    monkeypatch.setenv("TMPDIR", str(folder))
    done = stepwell("run", EXAMPLES / "bold-cleanup.md", "--confirm", "never", "--on-error", on_error)
    assert (done.returncode, "-def in_guilders" in done.stdout) == (status, not status)
    assert all(words in done.stdout for words in ("It has 2 functions.", "No model answered"))
    assert not list(folder.iterdir())
