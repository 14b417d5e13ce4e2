"""The faults of a SQLite store."""

import asyncio
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stepwell.runtime.launch import launching
from stepwell.runtime.run import Attendees, Run
from stepwell.store import Store, migrations
from stepwell.store.options import Options
from stepwell.store.sqlite import database as sqlite
from tests import support
from tests.runs.rig import HELD, NEVER, book, latest, log, open_gate, run
from tests.support import stepwell

COUNTING = [f"echo {number} >>log" for number in range(40)]
NUMBERS = [str(number) for number in range(40)]


def connect(home):
    return closing(sqlite3.connect(home / "stepwell.db", isolation_level=None))


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def with_room(size, *arguments):
    """Writes beyond this size fail, as on a disk that is full."""
    return support.stepwell(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))


def execute(name, meanwhile):
    async def main():
        with closing(Store()) as store:
            run = Run.start(store, launching.from_file(Path(name)), Options(confirm="never"), Attendees())
            executing = asyncio.create_task(run.execute())
            while "held" not in log() and not executing.done():
                await asyncio.sleep(0.01)
            meanwhile(store)
            open_gate()
            return await executing

    return asyncio.run(main())


def test_it_is_private_and_in_wal_mode(own_home):
    run("seq 20000")
    assert [path.stat().st_mode & 0o777 for path in (own_home, own_home / "stepwell.db")] == [0o700, 0o600]
    with connect(own_home) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert connection.execute("PRAGMA user_version").fetchone() == (len(migrations.MIGRATIONS),)


def test_a_newer_store_is_refused_untouched(own_home):
    run("false")
    with connect(own_home) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = files(own_home)
    for arguments in (("run", book("echo ran >>log"), *NEVER), ("resume",), ("runs", "prune"), ("report",)):
        refused = stepwell(*arguments)
        assert (refused.returncode, "written by a newer stepwell (format 999" in refused.stderr) == (2, True)
    assert (files(own_home), log()) == (before, [])


def test_a_full_disk_stops_the_run_and_it_goes_on_once_there_is_room():
    run("echo earlier")
    earlier = latest().id
    stopped = with_room(200_000, "run", book(*COUNTING), *NEVER)
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (1, False)
    assert all(part in stopped.stderr for part in ("the disk may be full", "No further command was started"))
    assert 0 < len(log()) < len(COUNTING)
    assert "earlier" in with_room(0, "report", earlier).stdout
    # The last command's outcome could not be stored, so it counts as one that may have run.
    assert (stepwell("resume", "--interrupted", "skip").returncode, log()) == (0, NUMBERS)


def test_with_no_room_at_all_nothing_runs_and_earlier_runs_are_listed():
    run("true")
    refused = with_room(0, "run", book("echo ran >>log"), *NEVER)
    assert (refused.returncode, log(), "full" in refused.stderr) == (2, [], True)
    assert "completed" in with_room(0, "runs").stdout


def test_no_room_for_long_output_lets_that_command_finish_and_starts_no_other():
    stopped = with_room(500_000, "run", book("seq 200000; echo finished >>log", "echo next >>log"), *NEVER)
    assert (stopped.returncode, stopped.stdout.endswith("200000\n"), "next" in log()) == (1, True, False)
    assert stepwell("resume").returncode == 0
    assert log() == ["finished", "next"]


def test_sqlite_running_out_of_pages_is_called_a_full_disk():
    closed = execute(book(HELD, *COUNTING), lambda store: store.database.rows("PRAGMA max_page_count = 1"))
    assert "the disk is full; free some space" in closed.message
    assert len(log()) < len(COUNTING)


def test_a_locked_store_stops_the_run_before_the_next_command(own_home, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_PATIENCE", 0.05)
    Store().close()
    with connect(own_home) as other:
        closed = execute(book(HELD, "echo next >>log"), lambda store: other.execute("BEGIN EXCLUSIVE"))
        assert (closed.exit_status, log()) == (1, ["held"])
        assert "another program holds it locked" in closed.message
        assert "Book" in stepwell("runs").stdout
    assert (stepwell("resume", "--interrupted", "skip").returncode, log()) == (0, ["held", "next"])


@pytest.mark.parametrize("damage", [lambda raw: b"not a database" * 99, lambda raw: raw[:200]], ids=["other", "cut"])
def test_a_corrupt_store_runs_nothing_and_is_left_as_it_is(damage, own_home):
    Store().close()
    (own_home / "stepwell.db").write_bytes(broken := damage((own_home / "stepwell.db").read_bytes()))
    for refused in (run("echo ran >>log"), stepwell("runs")):
        assert (refused.returncode, "it is damaged" in refused.stderr, log()) == (2, True, [])
    assert (own_home / "stepwell.db").read_bytes() == broken
