"""A store of each released format still lists, reports, replays and resumes.

If a resume here "cannot be rebuilt", a change to what an entry yields or pushes has stranded people's unfinished runs.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stepwell.store.migrations import MIGRATIONS
from tests.runs.rig import rendered, timeline
from tests.support import stepwell

STORES = Path(__file__).with_name("stores")
pytestmark = pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))


@pytest.fixture
def ids(version, own_home):
    own_home.mkdir()
    shutil.copyfile(STORES / f"format-{version}.db", own_home / "stepwell.db")
    runs = json.loads(stepwell("runs", "--json").stdout)
    assert [run["status"] for run in runs] == ["interrupted", "interrupted", "failed", "completed"]
    return {run["name"]: run["id"] for run in runs}


def schema(path):
    with closing(sqlite3.connect(path)) as database:
        return sorted(database.execute("SELECT name, sql FROM sqlite_master"))


def test_it_is_migrated_to_the_tables_of_a_new_store_and_names_no_real_machine(ids, own_home, monkeypatch, tmp_path):
    with closing(sqlite3.connect(own_home / "stepwell.db")) as database:
        paths = set(re.findall(r"""["' ](/\w+)/""", "\n".join(database.iterdump())))
    assert paths == {"/runbooks"}
    assert timeline()["run"]["contexts"] == [{"host": "host", "user": "user", "kube_context": ""}]
    monkeypatch.setenv("STEPWELL_HOME", str(tmp_path))
    stepwell("runs")
    assert schema(own_home / "stepwell.db") == schema(tmp_path / "stepwell.db")


def test_it_is_reported_and_replayed(ids):
    for run in ids.values():
        assert all(run in rendered(form, run) for form in ("md", "html", "json"))
    assert timeline(ids["Failed"])["variables"]["all"] == [2, 4]
    assert stepwell("replay", ids["Failed"]).stdout == "beside\nhigh\nSetting word = neuro\nonce\ncleaned up\n"
    assert stepwell("memory", "show", "/runbooks/finished.md").stdout == "answer = 42\n"


def test_it_is_resumed(ids, monkeypatch):
    monkeypatch.setenv("MENDED", "yes")
    for name, printed in (
        ("Failed", "yes\nhello b c [2, 4] neuro 6 [secret:pin]\ncleaned up\n"),
        ("cut.neuro", "yes\na is 12\n"),
        ("cut.moo", "total is 10\n"),
    ):
        done = stepwell("resume", ids[name], "--interrupted", "retry", "--var", "pin=123456")
        assert (done.stdout, done.returncode) == (printed, 0), done.stderr
