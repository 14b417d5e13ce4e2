"""Many journals share a commit, which on PostgreSQL is made while the loop goes on."""

import asyncio
from contextlib import closing

import psycopg
import pytest

from stepwell.engine.machine import Machine
from stepwell.engine.notices import Remarked, Request
from stepwell.runtime.journal import INLINE_OUTPUT, Journal
from stepwell.runtime.journal.group_commit import GroupCommit
from stepwell.runtime.languages import Languages
from stepwell.store import Store, StoreUnavailable


def member(store, group):
    info, ownership = store.create("Book", "", "runbook", "/srv", "oncall")
    languages = Languages()
    journal = Journal(store, info, ownership, Machine(languages), languages.catalog)
    journal.join(group)
    return journal, lambda: [int(record.event.text) for record in store.records(info)]


def test_each_event_is_stored_once_and_in_order_however_shared_and_own_writes_mix(either_store):
    async def write(group, journal, stored, every):
        for number in range(60):
            journal.record(Remarked(0, str(number), "note"))
            if number % every == 0:
                await journal.commit()
                assert stored()[-1] == number
            elif number % 7 == 0:
                journal.secure()
            else:
                group.join(journal)
                await asyncio.sleep(0.0005)
        while stored()[-1] != 59:  # the last ones are left to the timer
            await asyncio.sleep(0.01)
        return stored()

    async def scene():
        group = GroupCommit(store)
        return await asyncio.gather(*(write(group, *member(store, group), every) for every in (2, 5, 11, 13)))

    with closing(Store()) as store:
        assert asyncio.run(scene()) == [list(range(60))] * 4


def test_a_slow_commit_holds_back_its_members_and_not_the_loop(on_postgres):
    async def scene():
        journal, stored = member(store, GroupCommit(store))
        other.execute("LOCK events IN SHARE MODE")
        journal.record(Remarked(0, "0", "note"))
        committing = asyncio.create_task(journal.commit())
        while not store.database.rows("SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'events'::regclass"):
            await asyncio.sleep(0.01)
        journal.record(Remarked(0, "1", "note"))
        assert (committing.done(), stored()) == (False, [])
        other.commit()
        await committing
        return stored()

    with closing(Store()) as store, psycopg.connect(on_postgres) as other:
        assert asyncio.run(scene()) == [0, 1]


def test_long_output_that_met_an_absent_database_is_stored_once_it_is_back(either_store):
    monkeypatch = pytest.MonkeyPatch()

    def away(*_):
        monkeypatch.undo()
        raise StoreUnavailable("away")

    async def scene():
        journal, _ = member(store, GroupCommit(store))
        journal.wrote(request := Request(1, 1, None), b"x" * (INLINE_OUTPUT + 1))
        await journal.commit()
        monkeypatch.setattr(store.database, "write_output", away)
        journal.wrote(request, b"last")
        while len(stored := store.database.read_output(journal.ownership.run_id, 1, INLINE_OUTPUT, 100)[0]) == 1:
            await asyncio.sleep(0.01)
        return stored

    with closing(Store()) as store:
        assert asyncio.run(asyncio.wait_for(scene(), 30)) == b"xlast"
