"""What a store does, on SQLite and on PostgreSQL alike."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from stepwell.engine.notices import Request
from stepwell.engine.text import BadInput
from stepwell.store import Store, StoreError, migrations
from stepwell.store.accounts import Accounts
from stepwell.store.outputs import read_output
from tests.runs.rig import HELD, NEVER, book, crash, held, latest, log, open_gate, rendered, run, timeline, until
from tests.support import stepwell

pytestmark = pytest.mark.usefixtures("either_store")


@pytest.fixture
def store():
    with closing(Store()) as store:
        yield store


def created(store, name="Book", owner="oncall"):
    info, ownership = store.create(name, "/srv/book.md", "runbook", "/srv", owner)
    ownership.release()
    return info


def test_runs_are_listed_newest_first_and_found_by_the_start_of_their_ids(store):
    runs = [created(store, name) for name in ("plain", "100% '?' \udcff\0", "ünï")]
    assert [each.name for each in store.runs(9)] == ["ünï", "100% '?' \\udcff\\x00", "plain"]
    assert [each.id for each in store.runs(1, runs[2].number)] == [runs[1].id]
    assert store.find(runs[0].id[:8]).id == runs[0].id
    with pytest.raises(BadInput, match="there is no run %"):
        store.find("%")


def test_a_run_has_one_owner_and_without_one_it_has_crashed(store):
    info, ownership = store.create("Book", "", "runbook", "/srv", "oncall")
    with closing(store.reopened()) as other:
        assert other.find().status == "running"
        with pytest.raises(BadInput, match="still running"):
            other.own(info.id)
        ownership.release()
        assert other.find().status == "crashed"
        other.own(info.id).release()


def test_a_checkpoint_is_the_last_whole_one_and_the_changes_since(store):
    info, ownership = store.create("Book", "", "runbook", "/srv", "oncall")
    rows = [(1, True, "a"), (2, False, "b"), (4, False, "c"), (4, True, "d"), (4, False, "e"), (6, False, "f")]
    for row in rows:
        store.append(info, ownership, [], [(info.number, *row)], "running", "", True)
    ownership.release()
    assert [store.checkpoint(info, seq) for seq in (0, 3, 9)] == [(0, []), (2, ["a", "b"]), (6, ["d", "e", "f"])]


def test_memory_is_replaced_and_forgotten(store):
    for name, value in (("b", 1), ("B", "\0\udcff"), ("a", None), ("b", [2])):
        store.remember("book.md", name, value)
    assert list(store.recall("book.md").items()) == [("B", "\0\udcff"), ("a", None), ("b", [2])]
    assert (store.forget("book.md", "a"), store.forget("book.md"), store.remembering()) == (1, 2, [])


def test_a_reset_run_hands_down_its_owner_shares_and_breakpoints(store):
    accounts, old, new = Accounts(store), created(store), created(store, owner="resetter")
    accounts.share(old, "dba", "watch")
    accounts.share(old, "dba", "drive")
    accounts.keep_breakpoints(old, [("main:step_1", "")])
    accounts.hand_down(old, new)
    assert (store.find().owner, accounts.shares(new), accounts.successor(old)) == ("oncall", {"dba": "drive"}, new.id)
    assert accounts.breakpoints(new) == [("main:step_1", "")]


def test_output_of_any_length_and_bytes_is_read_back_whole_from_any_offset(store):
    printed = "".join(f"{number}é\n" for number in range(1, 400_001))
    assert run("printf 'a\\0b\\377'", "seq -f %.0fé 400000").returncode == 0
    info = latest()
    commands = [each.event for each in store.records(info, kinds=[Request]) if each.event.effect.touches_world]
    odd, long = (each.id for each in commands)
    assert read_output(store, info, odd) == ("a\0b\ufffd", 4, 4)
    pages, offset, size = [], 0, 1
    while offset < size:
        text, offset, size = read_output(store, info, long, offset, 100_001)
        pages.append(text)
    assert "".join(pages) == printed
    assert read_output(store, info, long, 10**30) == ("", size, size)
    assert stepwell("replay").stdout.endswith(printed)


def test_a_pruned_run_leaves_nothing_and_its_number_is_not_used_again(store):
    run("seq 100000")
    pruned = latest()
    assert stepwell("runs", "prune", pruned.id).returncode == 0
    assert [store.database.rows(f"SELECT 1 FROM {table}") for table in ("runs", "events", "checkpoints")] == [[]] * 3
    assert [store.database.read_output(pruned.id, request, 0, 1)[1] for request in range(9)] == [0] * 9
    assert created(store).number > pruned.number


def test_after_a_crash_nothing_is_repeated_and_the_command_in_flight_is_a_question(start, monkeypatch):
    monkeypatch.setenv("STEPWELL_LEASE_SECONDS", "1")
    crash(start("run", book("echo first >>log; kept=yes", HELD, "echo $kept >>log"), *NEVER))
    open_gate()
    until(lambda: latest().status == "crashed", 0.1)
    monkeypatch.delenv("STEPWELL_LEASE_SECONDS")
    until(lambda: "may have run" in stepwell("resume").stderr)  # once the command itself has ended
    assert (stepwell("resume", "--interrupted", "skip").returncode, log()) == (0, ["first", "held", "yes"])
    assert "first" in rendered("md")


def test_a_live_run_is_neither_resumed_nor_pruned(start):
    process = held(start("run", book(HELD), *NEVER))
    for refused in (stepwell("resume"), stepwell("runs", "prune", latest().id)):
        assert (refused.returncode, "still running" in refused.stderr) == (2, True)
    open_gate()
    assert (process.wait(), json.loads(stepwell("runs", "--json").stdout)[0]["status"]) == (0, "completed")


def test_a_dry_run_reads_memory_and_stores_nothing(store):
    assert "Would ask" in stepwell("run", book("echo $COLOUR"), "--dry-run").stderr
    store.remember("book.md", "COLOUR", "green")
    assert ("Would ask" in stepwell("run", "book.md", "--dry-run").stderr, store.runs(1)) == (False, [])


def test_migrations_apply_in_order_once_and_wholly_or_not_at_all(store, monkeypatch):
    created(store)
    later = (*migrations.MIGRATIONS, ("CREATE TABLE later (name TEXT)",), ("INSERT INTO later SELECT name FROM runs",))
    monkeypatch.setattr(migrations, "MIGRATIONS", (*later, ("no statement",)))
    with pytest.raises(StoreError):
        Store()
    monkeypatch.setattr(migrations, "MIGRATIONS", later)
    for _ in range(2):
        with closing(Store()) as migrated:
            assert migrated.database.rows("SELECT * FROM later") == [("Book",)]
    refused = run("echo ran >>log")
    assert (refused.returncode, "written by a newer stepwell" in refused.stderr, Path("log").exists()) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE events SET body = substr(body, 1, 9) WHERE run = 2 AND kind = 'Settled'",
        "UPDATE events SET body = '[1]' WHERE run = 2 AND kind = 'Settled'",
        "DELETE FROM events WHERE run = 2 AND kind = 'Notices' AND seq < 12",
    ],
    ids=["cut", "other", "missing"],
)
def test_one_damaged_run_leaves_the_others_readable(damage):
    run("echo earlier")
    earlier = latest().id
    run("true", "echo ran >>log; false")
    with closing(Store()) as store, store.database.writing() as connection:
        connection.execute(damage)
    for command in ("resume", "report", "replay"):
        refused = stepwell(command)
        assert (refused.returncode, "is damaged" in refused.stderr, log()) == (2, True, ["ran"]), refused.stderr
    assert timeline(earlier)["run"]["status"] == "completed"


def test_twenty_runs_at_once_on_a_new_store_all_finish_and_lose_no_memory(start):
    steps = [
        "Set **mine** to `int(n)`.",
        "Remember **mine**.",
        "echo $n >>log; until [ $(wc -l <log) = 20 -o -e gate ]; do sleep 0.3; done",
    ]
    steps += [f"If `mine == {n}`:\n\n- Set **slot{n}** to `mine`.\n- Remember **slot{n}**." for n in range(20)]
    name = book(*steps, *["true"] * 5)
    processes = [start("run", name, *NEVER, "--var", f"n={n}") for n in range(20)]
    assert [process.wait() for process in processes] == [0] * 20
    with closing(Store()) as store:
        assert [run.status for run in store.runs(30)] == ["completed"] * 20
        memory = store.recall(name)
    assert memory.pop("mine") in range(20)
    assert memory == {f"slot{n}": n for n in range(20)}
