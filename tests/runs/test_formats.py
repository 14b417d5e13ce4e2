"""A store of each released format still lists, reports, replays and resumes. stores/make.py wrote them."""

import asyncio
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stepwell.debugger.inspection import Inspection
from stepwell.runtime.resume.resuming import stored_launch
from stepwell.runtime.run import Attendees
from stepwell.store import Store
from stepwell.store.migrations import MIGRATIONS
from stepwell.store.sqlite.lock_files import LockFile
from tests.runs.rig import give_moo_a_shell, rendered, timeline
from tests.support import stepwell

STORES = Path(__file__).with_name("stores")
FORMATS = pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
# For each run: how it stopped, and what it prints when it goes on.
RUNS = {
    "Finished": ("completed", None),
    "Waiting": ("waiting", "volume big\n"),
    "Crashed": ("crashed", "yes\nkept\n"),
    "Loop": ("crashed", "yes\nround 2\nround 3\nseen [1, 2, 3]\n"),
    "Call": ("failed", "yes\nreturned 21\n"),
    "Tasks": ("waiting", "quick big\n"),
    "Target": ("crashed", "yes\nthere far\nhere\n"),
    "Failed": ("failed", "yes\nhello b c [2, 4] neuro 6 [secret:pin]\ncleaned up\n"),
    "Hosts": ("failed", "[env SIDE=b sh] yes\n[env SIDE=b sh] last b\n"),
    "cut.neuro": ("crashed", "yes\na is 12\n"),
    "chat.neuro": ("failed", "yes\ngreen\nremember this\n{#1, 7}\n"),
    "cut.moo": ("crashed", "total is 10\nlater\n"),
    "Debugged": ("interrupted", "by-hand too red\n"),
    "Stayed": ("failed", "yes\nstill here\n"),
}


def install(version, home):
    home.mkdir()
    shutil.copyfile(STORES / f"format-{version}.db", home / "stepwell.db")


@pytest.fixture
def ids(version, own_home):
    install(version, own_home)
    runs = json.loads(stepwell("runs", "--json").stdout)
    assert {run["name"]: run["status"] for run in runs} == {name: status for name, (status, _) in RUNS.items()}
    return {run["name"]: run["id"] for run in runs}


def schema(path):
    with closing(sqlite3.connect(path)) as database:
        return sorted(database.execute("SELECT name, sql FROM sqlite_master"))


@FORMATS
def test_it_is_migrated_to_the_tables_of_a_new_store_and_names_no_real_machine(ids, own_home, monkeypatch, tmp_path):
    with closing(sqlite3.connect(own_home / "stepwell.db")) as database:
        paths = set(re.findall(r"""["' ](/\w+)/""", "\n".join(database.iterdump())))
    assert paths == {"/srv", "/nowhere"}
    assert timeline()["run"]["contexts"] == [{"host": "host", "user": "root", "kube_context": ""}]
    monkeypatch.setenv("STEPWELL_HOME", str(tmp_path))
    stepwell("runs")
    assert schema(own_home / "stepwell.db") == schema(tmp_path / "stepwell.db")


@FORMATS
def test_each_run_is_reported_and_replayed(ids):
    for run in ids.values():
        assert all(run in rendered(form, run) for form in ("md", "html", "json"))
        assert stepwell("replay", run).returncode == 0
    assert timeline(ids["Failed"])["variables"]["all"] == [2, 4]
    assert stepwell("replay", ids["Failed"]).stdout == "beside\nhigh\nSetting word = neuro\nonce\ncleaned up\n"
    assert stepwell("memory", "show", "/srv/runbooks/finished.md").stdout == "answer = 42\n"


@FORMATS
@pytest.mark.parametrize("name", [name for name, (_, printed) in RUNS.items() if printed])
def test_each_unfinished_run_goes_on_from_where_it_stopped(ids, name, monkeypatch):
    monkeypatch.setenv("MENDED", "yes")
    give_moo_a_shell()
    choice = "skip" if name == "cut.moo" else "retry"
    given = ("--var", "pin=123456", "--var", "volume=big")
    done = stepwell("resume", ids[name], "--cwd", ".", "--interrupted", choice, *given)
    assert (done.stdout, done.returncode) == (RUNS[name][1], 0), done.stderr


def test_the_first_resume_of_a_format_1_run_gives_it_a_checkpoint(own_home):
    install(1, own_home)
    with closing(Store()) as store:
        (run,) = [each for each in store.runs(20) if each.name == "Waiting"]
        assert store.checkpoint(run) == (0, [])
        assert stepwell("resume", run.id, "--cwd", ".").returncode == 3
        assert store.checkpoint(run)[1]


def test_a_format_1_run_keeps_its_order_of_texts_both_to_look_at_and_to_resume(own_home, monkeypatch):
    install(1, own_home)
    with closing(sqlite3.connect(own_home / "stepwell.db")) as database, database:
        items = "sorted(words(replace('3,2,10', ',', ' ')))"
        database.execute("UPDATE events SET body = replace(body, '[1, 2, 3]', ?) WHERE kind = 'Start'", (items,))

    async def inspected():
        await (inspection := Inspection(store, run, stored_launch(store, run), Attendees())).catch_up(run)
        return inspection.run.machine.main.frame.variables["seen"].value

    with closing(Store()) as store:
        (run,) = [each for each in store.runs(20) if each.name == "Loop"]
        assert asyncio.run(inspected()) == ["10", "2"]
    monkeypatch.setenv("MENDED", "yes")
    done = stepwell("resume", run.id, "--cwd", ".", "--interrupted", "retry")
    assert done.stdout == 'yes\nround 2\nround 3\nseen ["10", "2", "3"]\n'


def test_a_store_is_not_migrated_under_a_run_that_an_older_release_has_going(own_home):
    install(1, own_home)
    with closing(sqlite3.connect(own_home / "stepwell.db")) as database:
        (run,) = database.execute("SELECT id FROM runs WHERE name = 'Crashed'").fetchone()
        owner = LockFile(own_home / "locks" / run)
        assert owner.take()
        refused = stepwell("runs")
        assert (refused.returncode, f"an older stepwell is running {run}" in refused.stderr) == (2, True)
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    owner.release()
    assert stepwell("runs").returncode == 0


def test_a_damaged_event_of_format_1_keeps_no_other_run_from_being_migrated(own_home):
    install(1, own_home)
    with closing(sqlite3.connect(own_home / "stepwell.db")) as database, database:
        database.execute("UPDATE events SET body = '{\"$\":' WHERE run = 1 AND kind = 'Settled'")
        first, second = (run for (run,) in database.execute("SELECT id FROM runs WHERE number <= 2 ORDER BY number"))
    assert "is damaged" in stepwell("report", first).stderr
    assert stepwell("report", second).returncode == 0
