"""Schedules, on a plain server and across workers. Cron lines with a sixth field, for seconds, keep the waits short."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from stepwell.service.schedules.defining import next_time
from tests.web.rig import Run, Server, book, outputs, until, write
from tests.workers.rig import Team

EVERY_SECOND = "* * * * * *"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("scheduled"))
    yield server
    server.process.terminate()  # its log tells of the schedules that started no run
    server.process.wait(60)


def add(server, name, page, *flags, cron=EVERY_SECOND):
    write(server.folder / name, page)
    added = server.command("schedule", "add", name, cron, *flags)
    assert added.returncode == 0, added.stderr
    return added.stdout.strip()


def stored(server, column, schedule):
    with closing(sqlite3.connect(server.home / "stepwell.db")) as store:
        return store.execute(f"SELECT {column} FROM schedules WHERE id = ?", (schedule,)).fetchone()[0]


def make_due(server, schedule, seconds_ago=0):
    with closing(sqlite3.connect(server.home / "stepwell.db")) as store, store:
        store.execute("UPDATE schedules SET due = ? WHERE id = ?", (datetime.now().timestamp() - seconds_ago, schedule))


def next_run(server, schedule, after=""):
    make_due(server, schedule)
    run = Run(server.owner, until(lambda: (last := stored(server, "last_run", schedule)) != after and last))
    until(lambda: run.state["status"] != "running")
    return run


def test_by_default_only_read_steps_run_and_a_rotten_one_fails_the_run(plain):
    page = book("echo looking at <host>", "touch changed", "cat moved.txt", "echo never")
    schedule = add(plain, "reads.md", page, "--var", "host=db1", cron="0 6 1 1 *")
    state = next_run(plain, schedule).state
    assert (state["ended"]["status"], outputs(state)[0]) == ("failed", "looking at db1\n")
    assert not (plain.folder / "changed").exists()
    assert f"{state['run']}, failed" in plain.command("schedule", "list").stdout

    (plain.folder / "reads.md").unlink()
    make_due(plain, schedule)
    until(lambda: "there is no file" in stored(plain, "problem", schedule))
    assert plain.command("schedule", "remove", schedule).returncode == 0


def test_consent_is_to_the_pages_as_they_were_and_a_late_or_overlapping_turn_is_left_out(plain):
    called = write(plain.folder / "called.md", book("echo once >>counted"))
    schedule = add(plain, "changes.md", book("Follow [it](called.md)."), "--confirm", "destroy", cron="0 6 1 1 *")
    first = next_run(plain, schedule)
    assert first.state["status"] == "completed"
    make_due(plain, schedule, seconds_ago=3600)
    until(lambda: "nothing was there" in stored(plain, "problem", schedule))

    write(called, book("echo other >>counted"))
    second = next_run(plain, schedule, first.id)
    assert second.state["question"]["command"] == "echo other >>counted"
    make_due(plain, schedule)
    until(lambda: f"{second.id} has not ended" in stored(plain, "problem", schedule))
    assert (plain.folder / "counted").read_text() == "once\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["page.md", "0 6 31 2 *"], "not a cron line"),
        (["page.md", "0 6 * * *", "--timezone", "Mars/Base"], "no time zone"),
        (["page.md", "0 6 * * *", "--var", "password=hunter2hunter2"], "holds a secret"),
        (["script.neuro", "0 6 * * *"], "only a runbook"),
    ],
)
def test_a_schedule_that_cannot_be_kept_is_refused(plain, arguments, cause):
    write(plain.folder / "page.md", book("echo $password"))
    write(plain.folder / "script.neuro", "\\echo hello\n")
    refused = plain.command("schedule", "add", *arguments)
    assert (refused.returncode, cause in refused.stderr, "hunter2" in refused.stderr) == (2, True, False)


def test_a_daily_time_comes_once_on_the_days_when_the_clocks_change():
    def turns(start):
        moment = datetime.fromisoformat(start).timestamp()
        return [
            f"{datetime.fromtimestamp(moment := next_time('30 2 * * *', 'Europe/Berlin', moment), UTC):%d %H:%M}"
            for _ in range(3)
        ]

    assert turns("2026-03-28T00:00Z") == ["28 01:30", "29 01:00", "30 00:30"]
    assert turns("2026-10-24T00:00Z") == ["24 00:30", "25 00:30", "26 01:30"]


def test_each_turn_is_taken_once_across_workers_and_the_servers_policy_holds(postgres, tmp_path):
    with closing(Team(tmp_path, postgres.new_database(), settings='approval = "destroy"')) as team:
        for worker in [team.add_worker(name, STEPWELL_CONFIG="") for name in ("one", "two")]:
            worker.ready()
        add(team.server, "ticks.md", book("echo tick >>ticks"), "--confirm", "destroy", cron="*/2 * * * * *")
        (team.folder / "precious").mkdir()
        add(team.server, "wipes.md", book("rm -rf precious"), "--confirm", "never")
        team.wrote("ticks", 3)
        [approval] = until(lambda: team.owner.read("approvals")["approvals"])
        assert approval["command"] == "rm -rf precious" and (team.folder / "precious").exists()
        turns = [started // 2 for (started,) in team.rows("SELECT started FROM runs WHERE file LIKE %s", "%ticks.md")]
        assert len(set(turns)) == len(turns)
        assert len(json.loads(team.server.command("schedule", "list", "--json").stdout)) == 2
