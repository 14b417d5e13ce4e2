"""What only a PostgreSQL store has: leases, a database that goes away, and a copy from SQLite."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from stepwell.store import LeaseLost, Store, StoreUnavailable
from stepwell.store.postgres import steady
from stepwell.store.postgres.database import CHANNEL
from stepwell.store.users import Users
from tests.postgres import Postgres
from tests.runs.rig import HELD, NEVER, book, held, latest, log, open_gate, run, until
from tests.runs.test_formats import RUNS, install
from tests.support import stepwell


def create(store):
    return store.create("Book", "", "runbook", "/srv", "oncall")


def append(store, info, lease, *seqs):
    rows = [(info.number, seq, 0.0, "", True, "Spilled", "[1,1]") for seq in seqs]
    store.append(info, lease, rows, [(info.number, seq, seq == 1, str(seq)) for seq in seqs], "running", "", True)


def test_an_owner_that_was_overtaken_can_write_nothing_and_start_nothing(on_postgres):
    with closing(Store()) as first, closing(Store()) as second:
        info, old = create(first)
        append(first, info, old, 1)
        with second.database.writing() as connection:
            connection.execute("UPDATE leases SET term = '1 microsecond'")
        new = second.own(info.id)
        for attempt in (lambda: append(first, info, old, 2), lambda: first.database.write_output(old, 1, 0, b"x")):
            with pytest.raises(LeaseLost):
                attempt()
        with pytest.raises(LeaseLost):
            old.require()
        old.release()
        assert (second.end(info), second.find().status, new.token) == (1, "running", old.token + 1)


def test_a_frozen_process_that_comes_back_starts_no_command(on_postgres, start, monkeypatch):
    monkeypatch.setenv("STEPWELL_LEASE_SECONDS", "1")
    process = held(start("run", book(HELD, "echo next >>log"), *NEVER))
    process.send_signal(signal.SIGSTOP)
    open_gate()
    monkeypatch.delenv("STEPWELL_LEASE_SECONDS")
    until(lambda: stepwell("resume", "--interrupted", "skip").returncode == 0)
    process.send_signal(signal.SIGCONT)
    assert (process.wait(), log(), latest().status) == (1, ["held", "next"], "completed")
    assert "another process has taken over" in process.stderr.read()


FROZEN_AT_THE_LAST = """
import os, signal, sys
from stepwell.store import Store

store = Store()
store.database.leases.use_watchdog()
_, lease = store.create("Book", "", "runbook", "/srv", "oncall")
with lease.fence():
    os.kill(os.getpid(), signal.SIGSTOP)
    print("started", flush=True)
"""


@pytest.mark.parametrize(("seconds", "ending"), [("1", (-signal.SIGALRM, "")), ("600", (0, "started\n"))])
def test_a_worker_frozen_after_its_last_check_starts_the_command_only_under_its_lease(on_postgres, seconds, ending):
    environment = os.environ | {"STEPWELL_LEASE_SECONDS": seconds}
    command = [sys.executable, "-c", FROZEN_AT_THE_LAST]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        with closing(Store()) as store:
            until(lambda: seconds != "1" or not store.database.is_owned(store.find().id))
        process.send_signal(signal.SIGCONT)
        assert (process.wait(), process.stdout.read()) == ending


def test_a_lease_is_renewed_while_its_process_does_nothing(on_postgres, monkeypatch):
    monkeypatch.setenv("STEPWELL_LEASE_SECONDS", "1")
    with closing(Store()) as store:
        create(store)
        [taken] = store.database.rows("SELECT renewed FROM leases")
        until(lambda: store.database.rows("SELECT 1 FROM leases WHERE renewed > ?::timestamptz + term", taken), 0.1)
        assert store.database.rows("SELECT token FROM leases") == [(1,)]


def test_an_append_whose_reply_was_lost_may_be_repeated_and_each_is_announced(on_postgres):
    with closing(Store()) as store, psycopg.connect(on_postgres, autocommit=True) as listener:
        listener.execute(f"LISTEN {CHANNEL}")
        info, lease = create(store)
        append(store, info, lease, 1, 2)
        lease.checkpoints = 0  # as it is if no reply came
        append(store, info, lease, 1, 2, 3)
        assert (store.checkpoint(info), len(list(store.records(info)))) == ((3, ["1", "2", "3"]), 3)
        assert next(listener.notifies(stop_after=1)).payload == info.id


def test_a_crash_of_the_database_loses_no_write_and_no_lease():
    with closing(Postgres()) as server, closing(Store(url=server.url())) as store:
        info, lease = create(store)
        append(store, info, lease, 1)
        with store.database.writing() as connection:
            connection.execute("UPDATE leases SET renewed = renewed - interval '1 day', term = '1 hour'")
        with closing(store.reopened()) as idle:
            server.stop("immediate")
            with pytest.raises(StoreUnavailable):
                append(store, info, lease, 2)
            server.start()
            assert (idle.end(info), idle.find().status) == (1, "running")


@pytest.mark.parametrize(
    ("url", "cause"),
    [("postgresql://me:hunter2@127.0.0.1:{port}/none", '"me" does not exist'), ("hunter2", "must look like")],
)
def test_a_wrong_url_runs_nothing_and_its_password_is_not_shown(url, cause, postgres, monkeypatch):
    monkeypatch.setenv("STEPWELL_DATABASE_URL", url.format(port=postgres.port))
    refused = run("echo ran >>log")
    assert (refused.returncode, cause in refused.stderr, "hunter2" in refused.stderr, log()) == (2, True, False, [])


def test_commands_are_not_given_the_url(on_postgres):
    assert run("env | grep -c ^STEPWELL_DATABASE >>log || true").returncode == 0
    assert log() == ["0"]


def test_a_copy_has_every_run_with_its_output_and_the_memory_and_users(own_home, postgres, monkeypatch):
    install(1, own_home)
    run("seq 200000")
    stepwell("user", "add", "oncall")

    def contents():
        runs = json.loads(stepwell("runs", "--json").stdout)
        listed = (stepwell(*words).stdout for words in (("replay",), ("memory", "show"), ("user", "list")))
        with closing(Store()) as store:
            journals = [(list(store.records(each)), store.checkpoint(each)) for each in store.runs(99)]
        return runs, *listed, repr(journals)

    before = contents()
    monkeypatch.setenv("STEPWELL_DATABASE_URL", postgres.new_database())
    assert f"runs: {len(RUNS) + 1}," in stepwell("store", "copy").stderr
    assert contents() == before
    waiting = next(each["id"] for each in before[0] if each["name"] == "Waiting")
    assert stepwell("resume", waiting, "--cwd", ".", "--var", "volume=big").stdout == "volume big\n"
    assert (run("true").returncode, latest().number) == (0, len(RUNS) + 2)
    again = stepwell("store", "copy")
    assert (again.returncode, "copy into an empty database" in again.stderr) == (2, True)


def test_a_store_with_a_live_run_is_not_copied(postgres, start):
    held(start("run", book(HELD), *NEVER))
    url = postgres.new_database()
    refused = stepwell("store", "copy", env=os.environ | {"STEPWELL_DATABASE_URL": url})
    assert (refused.returncode, "still running" in refused.stderr) == (2, True)
    with closing(Store(url=url)) as store:
        assert store.runs(1) == []


def test_a_token_that_was_looked_up_is_gone_once_it_is_revoked_here_elsewhere_or_while_cut_off(
    on_postgres, monkeypatch
):
    monkeypatch.setattr(steady, "LONGEST", 600)
    with closing(Store()) as ours, closing(Store()) as theirs:
        here, there = Users(ours), Users(theirs)
        here.add("ana", [])
        tokens = [there.issue("ana", "", 60) for _ in range(4)]
        assert all(here.holding(text) for _, text in tokens)
        here.revoke(tokens[0][0])
        assert [bool(here.holding(text)) for _, text in tokens] == [False, True, True, True]

        there.revoke(tokens[1][0])
        until(lambda: not here.holding(tokens[1][1]))
        assert here.holding(tokens[2][1])

        [(backend,)] = ours.database.rows("SELECT pg_backend_pid()")
        theirs.database.rows("SELECT pg_terminate_backend(?, 5000)", (backend,))
        there.revoke(tokens[2][0])
        assert (here.holding(tokens[2][1]), bool(here.holding(tokens[3][1]))) == (None, True)
