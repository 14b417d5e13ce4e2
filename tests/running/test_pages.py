"""Whole pages, followed through a real pseudo-terminal against a real service."""

import shutil
from pathlib import Path

import pytest

from tests.running.queue_service import STUCK, Queue, serving
from tests.running.test_terminal import answer, status
from tests.support import stepwell

PAGES = Path(__file__).with_name("pages")
pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


@pytest.fixture
def queue(folder, monkeypatch):
    shutil.copy(PAGES / "requeue.md", folder)
    with serving(queue := Queue(folder)) as address:
        monkeypatch.setenv("QUEUE", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield queue


@pytest.fixture
def follow(terminal):
    return lambda name, *flags: terminal((PAGES / name).read_text(), *flags)


def test_a_choice_a_detour_and_a_picked_value(follow, queue):
    child = follow("queue-backlog.md")
    child.expect_exact("A restart drops the job")
    answer(child, "none, or quit: ", "1")
    answer(child, "x2k4q: ", ":follow requeue.md")
    child.expect(r"#1 +4711")
    answer(child, "<job id>: ", "#1")
    child.expect_exact("requeue: ok")
    answer(child, "x2k4q: ", "!curl -s $QUEUE/workers")
    child.expect(rf"#2 +{STUCK}")
    answer(child, "x2k4q: ", "#2")
    answer(child, "quit: ", "y")
    for text in ("backlog: 3", "Watch the backlog", 'Drain the whole queue": not chosen'):
        child.expect_exact(text)
    assert (status(child), queue.workers[STUCK], queue.dropped) == (0, "busy", {})
    assert "followed the link to requeue.md" in stepwell("report").stdout


def test_tab_completes_from_the_output_and_a_y_from_habit_runs_nothing(follow, queue):
    child = follow("requeue.md")
    answer(child, "<job id>: ", "y")
    answer(child, "quit: ", ":note Not that one.")
    child.expect_exact("Noted.")
    child.expect_exact("<job id>: ")
    child.send("47\t")
    answer(child, "4711", "")
    assert (status(child), queue.dropped) == (0, {})
    assert "noted: Not that one." in stepwell("report").stdout


def test_a_mistyped_detour_is_no_value_and_runs_nothing(terminal, folder):
    child = terminal("```sh\ntouch <name>\n```\n")
    answer(child, "<name>: ", ":skp")
    child.expect_exact(":skp does nothing here")
    answer(child, "<name>: ", "\\:made")
    assert (status(child), sorted(path.name for path in folder.iterdir())) == (0, [":made", "book.md"])


def test_a_file_and_a_query(follow, queue, folder):
    (folder / "limits.json").write_text('{"limit": 100}\n')
    child = follow("raise-limit.md", "--yes")
    for text in ("A burst from the nightly import", '-{"limit": 100}', "destroy: change limits.json?"):
        child.expect_exact(text)
    answer(child, "quit: ", "y")
    child.expect_exact("limit: 500")
    child.expect_exact("insert into changes")
    answer(child, "quit: ", "s")
    child.expect_exact("Lower the limit again")
    child.expect_exact("('queue limit 500');: skipped")
    assert (status(child), queue.limit) == (0, 500)
