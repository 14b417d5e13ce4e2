"""A run goes on under a release that walks through its steps differently, and after its store has lost its end."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.runs.rig import HELD, NEVER, book, crash, latest, log, open_gate, run, write
from tests.support import stepwell

# Stands in for a later release: each entry takes more turns, and reads the clock before it does anything.
LATER_RELEASE = """
from stepwell.engine.effects.system import Now
from stepwell.engine.entries import Entry
from stepwell.frontends.cli import main


def slowed(run):
    def slower(self, services):
        yield None
        yield from Now()
        yield from run(self, services) or ()
        yield None

    return slower


def subclasses(kind):
    for each in kind.__subclasses__():
        yield each
        yield from subclasses(each)


import stepwell.commands, stepwell.runbook.execution

for kind in set(subclasses(Entry)):
    if "run" in vars(kind):
        kind.run = slowed(kind.run)
main()
"""
FENCE = f"```neuro\n\\bash echo fence >>log\n\\bash {HELD}\n\\bash mytool() {{ echo tool >>log; }}; mytool\n```"


def later_release(*arguments):
    command = [sys.executable, "-c", LATER_RELEASE, *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def rate(text):
    table = Path(os.environ["XDG_CONFIG_HOME"], "stepwell", "risks.toml")
    table.parent.mkdir(parents=True)
    table.write_text(text)


def sql(home, statement, *values):
    with closing(sqlite3.connect(home / "stepwell.db")) as database, database:
        return database.execute(statement, values).fetchall()


def forget_checkpoints(home):
    """As in a run of format 1."""
    assert sql(home, "DELETE FROM checkpoints RETURNING seq")


@pytest.mark.parametrize("with_checkpoints", [True, False])
def test_other_turns_and_another_risk_table_strand_nothing(with_checkpoints, start, own_home):
    write(
        "book.md",
        "# Book\n\n1. For each **n** in `[1, 2]`:\n   - Run `echo round $n >>log`.\n   - Add `n` to **seen**.\n\n"
        f'{FENCE}\n\nRun `echo "$seen" >>log`.\n',
    )
    crash(start("run", "book.md", *NEVER))
    open_gate()
    rate('destroy = ["echo", "sleep"]')
    if not with_checkpoints:
        forget_checkpoints(own_home)
    stopped = later_release("resume")
    assert (stopped.returncode, "`echo held >>log; until" in stopped.stderr) == (3, True), stopped.stderr
    done = later_release("resume", "--interrupted", "skip")
    assert (done.returncode, log()) == (0, ["round 1", "round 2", "fence", "held", "tool", "[1, 2]"]), done.stderr


def test_consent_that_nobody_had_to_give_does_not_outlast_a_graver_rating(own_home):
    write("book.md", "# Book\n\n```neuro\n\\bash cat /dev/null\n```\n")
    assert stepwell("run", "book.md").returncode == 0
    # As if it had crashed just after the flags had let the command through.
    ((intent,),) = sql(own_home, "SELECT max(seq) FROM events WHERE kind = 'Request'")
    sql(own_home, "DELETE FROM events WHERE seq >= ?", intent)
    sql(own_home, "UPDATE runs SET status = 'running'")
    forget_checkpoints(own_home)
    (own_home / "locks" / latest().id).unlink()
    rate('destroy = ["cat"]')
    stopped = stepwell("resume")
    assert (stopped.returncode, "rated destroy" in stopped.stderr) == (3, True), stopped.stderr


def test_a_step_in_flight_that_now_asks_for_something_else_is_the_one_question(start, own_home):
    crash(start("run", book("echo first >>log", HELD, "echo last >>log"), *NEVER))
    open_gate()
    sql(own_home, "UPDATE events SET body = replace(body, 'echo held', 'echo other') WHERE kind = 'Request'")
    stopped = stepwell("resume")
    assert (stopped.returncode, log()) == (3, ["first", "held"])
    assert all(part in stopped.stderr for part in ("book.md:8", "something other than", "`echo other >>log;"))
    assert (stepwell("resume", "--interrupted", "skip").returncode, log()) == (0, ["first", "held", "last"])


def test_how_finished_steps_would_now_be_run_does_not_matter(own_home):
    run("echo first >>log", "test -e mended", "echo last >>log")
    sql(own_home, "UPDATE events SET body = replace(body, 'echo first', 'echo other')")
    Path("mended").touch()
    assert (stepwell("resume").returncode, log()) == (0, ["first", "last"])


def test_with_no_checkpoint_past_a_step_that_no_longer_fits_nothing_is_performed(own_home):
    run("echo first >>log", "false")
    forget_checkpoints(own_home)
    sql(own_home, "UPDATE events SET body = replace(body, 'echo first', 'echo other') WHERE kind = 'Request'")
    refused = stepwell("resume")
    assert (refused.returncode, log()) == (2, ["first"])
    assert all(part in refused.stderr for part in ("at book.md:4", "Nothing was performed", "--from main:step_2"))


def test_a_damaged_checkpoint_is_named_and_the_run_can_still_be_reported(own_home):
    run("echo first >>log", "false")
    sql(own_home, "UPDATE checkpoints SET body = substr(body, 1, 50)")
    refused = stepwell("resume")
    assert (refused.returncode, "checkpoint of run" in refused.stderr, log()) == (2, True, ["first"])
    assert json.loads(stepwell("report", "--format", "json").stdout)["run"]["status"] == "failed"


@pytest.mark.parametrize("damage", ["cut", "garbled"])
def test_commands_that_a_damaged_log_has_lost_are_not_repeated_unasked(damage, start, own_home):
    loop = "1. For each **n** in `range(4)`:\n   - Run `echo round $n >>log`."
    crash(start("run", book(*(f"echo {n} >>log" for n in range(12)), loop, HELD, "echo last >>log"), *NEVER))
    open_gate()
    before, wal = log(), own_home / "stepwell.db-wal"
    (own_home / "stepwell.db-shm").unlink()
    with wal.open("r+b") as file:
        file.seek(wal.stat().st_size // 2)
        file.truncate() if damage == "cut" else file.write(b"garbage" * 20)
    stopped = stepwell("resume", "--interrupted", "skip") if damage == "cut" else stepwell("resume")
    assert "The store has lost the end of this run" in stopped.stderr
    if damage == "garbled":
        assert (stopped.returncode, log()) == (3, before)
        stopped = stepwell("resume", "--interrupted", "skip")
    assert (stopped.returncode, log()) == (0, [*before, "last"])


def test_a_stored_run_needs_none_of_its_files(own_home):
    Path("more").mkdir()
    write("more/called.md", "# Called\n\nRun `echo called >>log`.\n")
    call = "Follow [it](more/called.md)."
    run(call, "test -e mended", call)
    shutil.rmtree("more")
    Path("book.md").rename("mended")
    assert (stepwell("resume").returncode, log()) == (0, ["called", "called"])
