"""runs, runs prune, replay and memory."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from stepwell.frontends.cli import main
from stepwell.store import Store
from tests.runs.rig import book, latest, log, run, write
from tests.support import stepwell


def ask(*arguments):
    """In this process, which is quicker."""
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def listed(*flags):
    return [(each["name"], each["status"]) for each in json.loads(ask("runs", "--json", *flags).stdout)]


def stored(name, status, days=0):
    with closing(Store()) as store:
        info, ownership = store.create(name, "", "neuro", "/", "someone")
        change = "UPDATE runs SET status = ?, updated = updated - ? WHERE id = ?"
        store.database.rows(change, (status, days * 86400, info.id))
    ownership.release()
    return info.id


def test_with_no_runs():
    assert (listed(), ask("runs").stderr) == ([], "There are no runs yet.\n")
    for command in ("resume", "replay", "report"):
        assert (ask(command).exit_code, ask(command, "3fa9").stderr) == (2, "stepwell: there is no run 3fa9\n")


def test_runs_are_listed_newest_first_and_one_that_nobody_owns_has_crashed():
    run("Always:\n\n- Run `true`.", "## Work", "true", "false")
    stored("odd\x1b[2J\nname", "running")
    assert listed() == [("odd\x1b[2J\nname", "crashed"), ("Book", "failed")]
    assert listed("--limit", "1") == listed()[:1]
    heading, odd, failed = ask("runs").stdout.splitlines()
    assert (heading.split()[:2], "\x1b" in odd, failed.split()[-1]) == (["RUN", "STATUS"], False, "work:step_2")


def test_a_run_goes_by_the_start_of_its_id():
    ids = [stored("any", "completed") for _ in range(17)]
    shared = next(each[0] for each in ids if sum(other[0] == each[0] for other in ids) > 1)
    assert "more than one run starts with" in ask("runs", "prune", shared).stderr
    assert (ask("runs", "prune", ids[3][:9]).stderr, len(listed())) == ("Removed 1 run.\n", 16)


def test_prune_spares_what_is_recent_or_can_be_resumed():
    for name, status, days in (("old", "completed", 31), ("stuck", "waiting", 31), ("new", "completed", 2)):
        stored(name, status, days)
    assert ("old" in ask("runs", "prune", "--dry-run").stdout, len(listed())) == (True, 3)
    assert "Kept 1 run that can be resumed" in ask("runs", "prune").stderr
    assert listed() == [("new", "completed"), ("stuck", "waiting")]
    ask("runs", "prune", "--unfinished", "--older-than", "3d")
    assert listed() == [("new", "completed")]
    assert (ask("runs", "prune", "--older-than", "30").exit_code, len(listed())) == (2, 1)


def test_prune_takes_all_of_a_run_and_leaves_memory(own_home):
    run("seq 30000", "Set **kept** to `1`.", "Remember **kept**.")
    assert list(own_home.glob("output/*/*"))
    ask("runs", "prune", "--older-than", "0")
    assert [*own_home.glob("output/*"), *own_home.glob("locks/*")] == []
    with closing(Store()) as store:
        assert (store.database.rows("SELECT * FROM events"), store.recall("book.md")) == ([], {"kept": 1})


def test_replay_shows_a_run_to_any_step_and_performs_nothing():
    loop = "For each **n** in `[1, 2, 3]`:\n\n- Run `echo $((n * size)) | tee -a log` and save as **last**."
    done = run("size=10", loop, "## Close", "size=0; echo closed")
    Path("book.md").unlink()
    whole = stepwell("replay")
    assert (whole.stdout, whole.stderr.endswith("  size = 0\n")) == (done.stdout, True)
    part = stepwell("replay", latest().id[:6], "--to", "3", "--visit", "2")
    assert (part.stdout, part.stderr.endswith("  last = 20\n  n = 2\n  size = 10\n")) == ("10\n20\n", True)
    assert stepwell("replay", "--to", "Close").stdout == done.stdout
    assert "never reached a step called 9" in ask("replay", "--to", "9").stderr
    assert "only 3 times" in ask("replay", "--to", "3", "--visit", "4").stderr
    assert log() == ["10", "20", "30"]


@pytest.mark.parametrize(
    ("name", "text"), [("a.neuro", "\\set[a=1]\n\\set[a=2]\n\\set[a=3]"), ("a.moo", "a = 1;\na = 2;\na = 3;")]
)
def test_replay_to_a_line(name, text):
    stepwell("run", write(name, text))
    assert "\n  a = 2\n" in stepwell("replay", "--to", "2").stderr


def test_memory_belongs_to_a_runbook_by_whatever_path_and_gives_way_to_a_flag():
    counting = ("Set **count** to `count + 1 if defined(count) else 1`.", "set_memo: count.", 'Say "$count".')
    Path("link.md").symlink_to(book(*counting))
    book(*counting, name="other.md")
    assert [stepwell("run", name).stdout for name in ("book.md", "link.md", "other.md")] == ["1\n", "2\n", "1\n"]
    assert stepwell("run", "book.md", "--var", "count=8").stdout == "9\n"
    assert ask("memory", "show", "link.md").stdout == "count = 9\n"
    assert json.loads(ask("memory", "show", "--json").stdout) == {
        str(Path(name).resolve()): {"count": count} for name, count in (("book.md", 9), ("other.md", 1))
    }


def test_memory_is_set_and_cleared_by_hand():
    name = book('Say "$limit $hosts".')
    ask("memory", "set", name, "limit", "-5")
    ask("memory", "set", name, "hosts", "--json", '["a"]')
    assert stepwell("run", name).stdout == '-5 ["a"]\n'
    for bad in (("two words", "1"), ("limit", "--json", "[")):
        assert ask("memory", "set", name, *bad).exit_code == 2
    ask("memory", "clear", name, "hosts")
    assert ask("memory").stdout == f"{Path(name).resolve()}\n  limit = -5\n"
    ask("memory", "clear", name)
    assert ask("memory").stderr == "Nothing is remembered.\n"


def test_a_resumed_run_keeps_the_memory_that_it_read_and_does_not_write_it_again():
    name = book("Set **mine** to `1`.", "Remember **mine**.", "echo $limit >>log")
    ask("memory", "set", name, "limit", "old")
    assert stepwell("run", name).returncode == 3
    for variable in ("limit", "mine"):
        ask("memory", "set", name, variable, "new")
    stepwell("resume", "--yes")
    assert (log(), ask("memory", "show", name).stdout) == (["old"], "limit = new\nmine = new\n")
