"""Two servers in front of two workers. Whatever server a request reaches, it is as if there were one process."""

from contextlib import closing

import pytest

from tests.web.rig import Run, book, outputs, place, refused, until, write
from tests.web.test_terminal import attached, ended, running
from tests.workers.rig import HOOK, Team


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    with closing(Team(tmp_path_factory.mktemp("team"), postgres.new_database())) as team:
        workers = [
            team.add_worker("plain", "--park-after", "1"),
            team.add_worker("inside", "--label", "production", "--slots", "1"),
        ]
        team.second = team.add_server(STEPWELL_TOKEN="")
        team.plain, team.inside = (worker.ready() for worker in workers)
        yield team


def test_a_run_is_driven_and_followed_through_either_server(team):
    run = team.owner.start(book("echo $WORKER", "seq 20000", "echo last"))
    other = run.by(team.second.owner)
    with other.events() as events:
        assert place(run.step()) == "work:step_1"
        assert outputs(other.step()) == ["plain\n"]
        assert next(data["text"] for name, _, data in events if name == "output") == "plain\n"
        assert next(data for name, _, data in events if name == "state" and place(data["state"]) == "work:step_2")
        state = run.step("continue")
        assert [name for name, _, _ in events][-1] == "end"
    long = list(state["heap"]["tool_outputs"])[1]
    assert other.read(f"output/{long}", limit=2**20)["output"].split() == [str(n) for n in range(1, 20001)]


def test_a_live_run_is_listed_as_one_that_can_be_driven_and_its_report_streams_through(team):
    run = team.owner.start(book("false"))
    run.step("continue")
    listed = until(
        lambda: (each := team.second.owner.read("runs")["runs"][0])["status"] in ("error", "waiting") and each
    )
    assert (listed["id"], listed["access"]) == (run.id, "own")
    run.do("resume")
    report = team.second.owner.get(f"/api/runs/{run.id}/report")
    assert report.text.startswith("# Book") and report.headers.get_list("x-content-type-options") == ["nosniff"]


def test_a_label_comes_from_the_page_or_the_start_and_a_start_that_nobody_can_take_says_why(team):
    page = book("echo $WORKER")
    inside = team.owner.start(f"---\nworker: production\n---\n{page}")
    full = team.owner.send_json("start", markdown=page, worker="production")
    assert refused(full) == (503, "worker") and "is full" in full.text
    assert outputs(inside.step("continue")) == ["inside\n"]
    inside.step("reset")
    assert outputs(inside.step("continue")) == ["inside\n"]
    assert outputs(team.owner.start(page, worker="production").step("continue")) == ["inside\n"]
    nowhere = team.owner.send_json("start", markdown=page, worker="moon")
    assert refused(nowhere) == (503, "worker") and "--label moon" in nowhere.text


def test_a_called_page_that_belongs_on_another_worker_does_not_run_unless_the_start_chose_one(team):
    write(team.folder / "inner.md", "---\nworker: production\n---\n" + book("echo $WORKER"))
    write(team.folder / "outer.md", book("Follow [the inner page](inner.md)."))
    state = (run := team.owner.start(file="outer.md")).step("continue")
    assert (outputs(state), "belongs on the worker production" in state["error_state"]["message"]) == ([], True)
    run.step("close")
    assert outputs(team.owner.start(file="outer.md", worker="default").step("continue")) == ["plain\n"]


def test_a_parked_run_is_read_from_the_store_and_woken_on_a_worker(team):
    run = team.owner.start(book("touch woken", "echo $WORKER"), confirm="change")
    asked = run.step("continue")
    until(lambda: not team.rows("SELECT 1 FROM placements WHERE run = %s", run.id))
    other = run.by(team.second.owner)
    assert other.state["question"] == asked["question"]
    state = other.do("answer", action="yes", question=asked["question"]["id"], seq=asked["seq"])["state"]
    assert (state["status"], outputs(state)[-1]) == ("completed", "plain\n")


def test_a_terminal_works_through_a_server_and_what_is_typed_unechoed_is_in_no_table(team):
    run = running(team.owner, "read -sp 'Password: ' word; echo; echo ${#word} on $WORKER; unset word")
    with attached(run.by(team.second.owner)) as screen:
        screen.expect("Password: ")
        screen.socket.send(b"swordfish-typed\r")
        screen.expect("15 on plain")
        assert screen.closed() == 1000
    assert ended(run)["status"] == "completed"
    assert "15 on plain" in team.dump() and "swordfish" not in team.dump()


def test_a_webhook_starts_each_alerts_run_on_its_own_worker_whatever_others_lack_one(team):
    for label in ("moon", "production", "default"):
        write(team.folder / f"On{label}.md", f"---\nworker: {label}\n---\n" + book("echo $WORKER"))
    alerts = [
        {"status": "firing", "labels": {"alertname": f"On{label}"}} for label in ("moon", "production", "default")
    ]
    reply = team.server.client(HOOK).post("/hooks/alerts", json={"alerts": alerts})
    assert reply.status_code == 503 and "1 of 3" in reply.text and "--label moon" in reply.text
    runs = [Run(team.owner, each["id"]) for each in team.owner.read("runs")["runs"][:2]]
    assert [until(lambda run=run: "".join(outputs(run.state))) for run in runs] == ["plain\n", "inside\n"]


def test_a_worker_checks_the_user_and_no_secret_is_left_in_a_table(team):
    ann, secret = team.server.teammate("ann"), "correct-horse-battery"
    page = "---\ninputs:\n  password: {secret: true}\n---\n" + book("echo $password ${#password}", "echo more")
    run = ann.start(page, inputs={"password": secret})
    assert outputs(run.run_to("work:step_2")) == ["[secret:password] 21\n"]
    assert refused(Run(team.owner, run.id).ask("step", command="continue")) == (404, "execution_id")
    assert run.do("reveal", secret="password") == {"value": secret}
    dump = team.dump()
    assert run.id in dump
    assert not any(each in dump for each in (secret, ann.token, team.owner.token, team.second.owner.token))
