"""What a checkpoint gives back is what was put in, and a run goes on from it as if it had never stopped."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.frames import Variable
from stepwell.store.checkpoints import Catalog, Decoder, Encoder
from tests.runs.rig import HELD, NEVER, book, converse, crash, log, open_gate, run, until, write
from tests.support import stepwell


@pytest.mark.parametrize(
    "values",
    [
        [{"a": 1, "b": 2}, {"b": 2, "a": 1}],
        [{"b": 2}, {"a": 1, "b": 2}],
        [{"a": 1, "b": 2, "c": 3}, {"a": 1, "c": 4, "d": 5}, {}],
        [(1, (0,)), (True, (0.0,))],
        [0.0, -0.0],
    ],
)
def test_a_change_that_equality_does_not_see_is_stored(values):
    encoder, rows = Encoder(Catalog()), []
    for value in values:
        rows.append("".join(encoder.encode(Checkpoint({}, 1, (0, 0, 0), 0.0, {"v": Variable(value)}, {}))[1]))
        assert repr(Decoder(rows, Catalog()).checkpoint.memory["v"].value) == repr(value)


def test_several_tasks_that_are_each_halfway_through_a_step_are_resumed_twice(start):
    task = "Start `echo task >>log && sh -c 'until [ -e gate ]; do sleep 0.02; done'` in the background as **task**."
    write("second-try", f"[ -e tried ] || {{ touch tried; exit 1; }}; {HELD}")
    poll = "Wait until `sh second-try` succeeds, every 0.1 seconds."
    process = start("run", book(task, poll, "echo last >>log"), *NEVER)
    until(lambda: "task" in log())
    crash(process)
    assert stepwell("resume").returncode == 3
    open_gate()
    done = stepwell("resume", "--interrupted", "skip")
    assert (done.returncode, log().count("task"), log()[-1]) == (0, 1, "last"), done.stderr


def test_a_literal_of_a_called_runbook_is_no_secret_after_a_resume():
    url = "postgres://app:changeme1@db/app"
    book("test -e gate", f"echo {url}", name="called.md")
    run("Follow [it](called.md).")
    open_gate()
    assert stepwell("resume").stdout == f"{url}\n"


def test_nor_is_one_of_a_called_script():
    url = "postgres://app:changeme1@db/app"
    write("called.neuro", f"\\no-such-command\n\\bash echo {url}")
    assert stepwell("run", write("a.neuro", "\\run called.neuro")).returncode == 1
    assert url in stepwell("resume", "--on-error", "skip").stdout


def test_nor_is_one_that_a_reload_brings():
    url = "postgres://app:changeme1@db/app"
    run("false")
    book(f"echo {url}")
    assert stepwell("resume", "--reload").stdout == f"{url}\n"


@contextmanager
def lost(home):
    """The database forgets all that happens in here, as it does if its log is damaged from the start."""
    with closing(sqlite3.connect(home / "stepwell.db")) as database, closing(sqlite3.connect(":memory:")) as earlier:
        database.backup(earlier)
        yield
        earlier.backup(database)


def test_each_command_of_a_lost_block_is_questioned_though_the_resume_stops_between(own_home, terminal):
    stepwell("run", book("echo one >>log\necho two >>log"))
    with lost(own_home):
        stepwell("resume", *NEVER)
    assert stepwell("resume", *NEVER).returncode == 3
    status, _ = converse(terminal("resume"), ("abort:", "r"), ("abort:", "s"))
    assert (status, log()) == (0, ["one", "two", "one"])


def test_a_loss_that_begins_within_a_block_is_seen(own_home):
    run("true\ntest -e gate\necho three >>log")
    open_gate()
    with lost(own_home):
        stepwell("resume")
    assert (stepwell("resume").returncode, log()) == (3, ["three"])


def test_a_step_that_was_lost_on_one_host_is_questioned_on_that_host(own_home):
    hosts = ("--on", "env SIDE=a sh", "--on", "env SIDE=b sh", "--parallel", "1")
    run("test -e gate", "printenv SIDE | grep -q b || test -e all", "printenv SIDE >>log", flags=hosts)
    open_gate()
    with lost(own_home):
        stepwell("resume")
    assert log() == ["b"]
    Path("all").touch()
    stepwell("resume", "--interrupted", "skip")
    assert log() == ["b", "a"]
