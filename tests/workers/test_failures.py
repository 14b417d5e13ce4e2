"""Workers are killed, frozen and stopped, and the database goes away. What the commands wrote is the judge."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from stepwell.store import Store
from tests.postgres import Postgres
from tests.support import STEPWELL
from tests.web.rig import book, refused, until, write
from tests.workers.rig import Team

SLEEPS = "# Book\n\n```moo\nsuspend(2);\n```\n\nRun `echo woke >>slept`.\n"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A worker that stands by takes any run, and each test's own takes those with its label until it is gone."""
    with closing(Postgres()) as postgres, closing(Team(tmp_path_factory.mktemp("team"), postgres.url(), 2)) as team:
        team.postgres = postgres
        names = "killed", "frozen", "drained"
        workers = [
            team.add_worker(name, "--label", name, *["--label", "alone"] * (name == "drained")) for name in names
        ]
        labels = [word for name in (*names, "default") for word in ("--label", name)]
        team.standby = team.add_worker("standby", *labels, "--slots", "20").ready()
        team.workers = {worker.name: worker.ready() for worker in workers}
        team.owner.start(book("sleep 600 &", "true"), confirm="never").run_to("work:step_2")  # so it is the busier one
        yield team


def held_up(team, name, worker):
    """A run whose second command has begun, and ends once the file NAME.go is there."""
    note = f"echo {{}} $(printenv WORKER) >>{name}".format
    steps = (
        f"kept=yes; {note('first')}",
        f"{note('second')}; until [ -e {name}.go ]; do sleep 0.05; done",
        note("$kept"),
    )
    run = team.owner.start(book(*steps), confirm="never", worker=worker)
    run.step("continue", wait=False)
    team.wrote(name, 2)
    return run


def state_when(run, status):
    return until(
        lambda: (
            (reply := run.client.get(f"/api/runs/{run.id}/state")).is_success
            and (state := reply.json()["state"])["status"] == status
            and state
        )
    )


def test_a_killed_workers_runs_are_taken_over_and_only_the_command_in_flight_is_in_doubt(team):
    run = held_up(team, "kill", "killed")
    waiting = team.owner.start(SLEEPS, confirm="never", worker="killed")
    paused = team.owner.start(book("echo one >>paused", "echo two >>paused"), confirm="never", worker="killed")
    paused.run_to("work:step_2")
    waiting.step("continue", wait=False)
    team.workers["killed"].send(signal.SIGKILL)
    failure = state_when(run, "error")["error_state"]
    (team.folder / "kill.go").touch()
    assert failure["may_have_run"] and team.lines("kill") == ["first killed", "second killed"]
    run.step("skip", question=failure["id"])
    assert run.step("continue")["status"] == "completed"
    assert team.lines("kill") == ["first killed", "second killed", "yes standby"]
    state_when(waiting, "completed")
    state_when(paused, "paused")
    assert (len(team.lines("slept")), team.lines("paused")) == (1, ["one"])


def test_a_frozen_worker_that_comes_back_neither_writes_nor_starts_a_command(team):
    run, worker = held_up(team, "freeze", "frozen"), team.workers["frozen"]
    paused = team.owner.start(book("echo one >>late", "echo two >>late"), confirm="never", worker="frozen")
    paused.run_to("work:step_2")
    worker.send(signal.SIGSTOP)
    os.waitid(os.P_PID, worker.process.pid, os.WSTOPPED)
    (team.folder / "freeze.go").touch()
    assert refused(paused.ask("step", command="continue"))[0] == 503
    assert state_when(run, "error")["error_state"]["may_have_run"]
    until(lambda: not team.rows("SELECT 1 FROM placements WHERE run IN (%s, %s)", run.id, paused.id))  # parked
    events = "SELECT count(*) FROM events JOIN runs ON run = number WHERE id IN (%s, %s)", run.id, paused.id
    before = team.rows(*events)
    worker.send(signal.SIGCONT)
    worker.send(signal.SIGTERM)
    worker.process.wait(60)
    assert (team.lines("freeze"), team.lines("late")) == (["first frozen", "second frozen"], ["one"])
    assert team.rows(*events) == before


def test_an_owner_that_is_overtaken_between_an_intent_and_its_start_does_not_start_it(team):
    opener = write(
        team.folder / "ssh", "#!/bin/sh\necho >>opening; until [ -e opened ]; do sleep 0.05; done; exec bash\n"
    )
    opener.chmod(0o755)
    write(team.folder / "far.md", book("touch too-late"))
    command = [*STEPWELL, "run", "far.md", "--on", "./ssh far", "--confirm", "never"]
    with (
        subprocess.Popen(
            command, cwd=team.folder, env=team.server.environment, stderr=subprocess.PIPE, text=True
        ) as old,
        closing(Store(team.server.home, url=team.url)) as store,
    ):
        team.wrote("opening", 1)
        old.send_signal(signal.SIGSTOP)
        try:
            store.own(until(lambda: (info := store.find()).status == "crashed" and info).id)
            (team.folder / "opened").touch()
        finally:
            old.send_signal(signal.SIGCONT)
        assert "another process has taken over" in old.communicate()[1]
    assert not (team.folder / "too-late").exists()


def test_a_worker_that_is_stopped_lets_its_command_end_and_the_run_goes_on_elsewhere(team):
    run, worker = held_up(team, "drain", "drained"), team.workers["drained"]
    stranded, forgotten = held_up(team, "stranded", "alone"), held_up(team, "forgotten", "alone")
    asking = team.owner.start(book("touch asked"), confirm="change", worker="drained")
    question = asking.step("continue")["question"]["id"]
    worker.send(signal.SIGTERM)
    until(lambda: "Draining" in worker.log)
    assert run.state["status"] == "running"
    for name in ("drain", "stranded", "forgotten"):
        (team.folder / f"{name}.go").touch()
    worker.process.wait(60)
    state_when(run, "completed")
    assert team.lines("drain") == ["first drained", "second drained", "yes standby"]
    report = team.owner.get(f"/api/runs/{run.id}/report").text
    assert ("A worker took the run over" in report, "resumed the run" in report) == (True, False)
    assert [each.get("actor") for each in run.read("history")["history"] if each["action"] == "resumed"] == [None]
    assert asking.do("answer", action="yes", question=question)["state"]["status"] == "completed"

    assert stranded.step("pause")["status"] == "paused"  # while no worker has its label
    team.add_worker("late", "--label", "alone").ready()
    state_when(forgotten, "completed")
    assert (len(team.lines("forgotten")), len(team.lines("stranded"))) == (3, 2)


def test_no_command_starts_while_the_database_is_away_and_then_runs_go_on(team):
    run = held_up(team, "outage", "default")
    page = book("echo first >>direct; until [ -e outage.go ]; do sleep 0.05; done", "echo second >>direct")
    (team.folder / "direct.md").write_text(page)
    with ThreadPoolExecutor() as pool:
        direct = pool.submit(team.server.command, "run", "direct.md", "--confirm", "never")
        team.wrote("direct", 1)
        until(lambda: team.rows("SELECT 1 FROM events WHERE kind = 'Running' AND run = (SELECT max(number) FROM runs)"))
        team.postgres.stop("immediate")
        try:
            (team.folder / "outage.go").touch()
            until(lambda: "No command starts" in team.standby.log)
            assert refused(run.ask("step", command="pause"))[0] == 503
            assert (len(team.lines("outage")), team.lines("direct")) == (2, ["first"])
        finally:
            team.postgres.start()
    assert (direct.result().returncode, team.lines("direct")) == (0, ["first", "second"])
    state_when(run, "completed")
    assert team.lines("outage") == ["first standby", "second standby", "yes standby"]
