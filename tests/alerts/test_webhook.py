import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from stepwell.store import Store
from tests.alerts.rig import Site, alert, configured, payload
from tests.web.rig import HOOK_TOKEN, Run, Server, accepted, book, outputs, place, refused, until, write

LATER = "2026-01-05T04:00:00Z"


class Hooked(Server):
    expected = (*Server.expected, "No run for the alert", "Notifications to")

    def __init__(self, base, *notify, **environment):
        more = 'alerts.runs_per_page = 2\napproval = "destroy"\n'
        super().__init__(base, "--config", configured(base, *notify, more=more), no_proxy="127.0.0.1", **environment)
        self.hook = self.client(HOOK_TOKEN)

    def send(self, *alerts):
        return accepted(self.hook.post("/hooks/alerts", content=payload(*alerts)))["alerts"]

    def fire(self, name, page=None, **more):
        """The run, once it has stopped."""
        if page is not None:
            write(self.folder / f"{name}.md", page)
        run = Run(self.owner, self.send(alert(name, **more))[0]["run"])
        until(lambda: run.state["status"] != "running")
        return run

    def age(self, run, seconds):
        with closing(Store(self.home)) as store, store.database.writing() as connection:
            query = "UPDATE alerts SET began = ? WHERE run = ?"
            connection.execute(query, (time.time() - seconds, store.find(run.id).number))


@pytest.fixture(scope="module")
def sink():
    with Site() as sink:
        yield sink


@pytest.fixture(scope="module")
def server(tmp_path_factory, sink):
    with closing(Hooked(tmp_path_factory.mktemp("hooked"), sink.notify_url, API_TOKEN="very-s3cret-value")) as server:
        yield server


@pytest.fixture(scope="module")
def ann(server):
    return server.teammate("ann")


def outcomes(receipts):
    return [(each["outcome"], each["run"]) for each in receipts]


def titles(sink, run, count):
    until(lambda: len(sink.told(run.id)) >= count)
    return [each["title"] for each in sink.told(run.id)]


def test_it_reads_and_waits_and_the_team_drives_it(server, ann, sink):
    run = server.fire("Waits", book("echo <host>", "touch waits-<host>", "touch waits-2", "echo after"), host="db1")
    assert (outputs(state := run.state), place(state)) == (["db1\n"], "work:step_2")
    assert not list(server.folder.glob("waits-*"))
    assert titles(sink, run, 2) == ["Started by an alert: Book", "Waiting for a person: Book"]
    assert sink.told(run.id)[1]["message"].splitlines() == [
        *("At Waits.md:6, a change step needs consent.", "Waits is firing", "host=db1"),
        f"{server.url}#run={run.id}",
    ]
    assert [(each["id"], each["holder"]) for each in ann.read("runbook/runs", file="Waits.md")["runs"]] == [
        (run.id, None)
    ]

    until(lambda: not run.read("state")["run"]["live"])  # parked
    assert place(run.by(ann).do("answer", action="yes")["state"]) == "work:step_3"
    assert ann.read("runbook/runs", file="Waits.md")["runs"][0]["holder"] == "ann"
    assert f"ann has a live run of this runbook: {run.id}" in server.command("run", "Waits.md").stderr
    assert run.by(ann).do("answer", action="yes")["state"]["status"] == "completed"
    assert titles(sink, run, 3)[2:] == ["Completed: Book"]  # and nothing of the question that she was there for
    assert ann.read("runbook/runs", file="Waits.md")["runs"] == []


def test_its_token_does_nothing_else_and_no_other_does_this(server, ann):
    paths = accepted(server.owner.get("/openapi.json"))["paths"]
    routes = [(method, path) for path in paths if path.startswith("/api/") for method in paths[path]]
    assert len(routes) > 20 and {server.hook.request(*route).status_code for route in routes} == {401}
    for client in (server.owner, ann, server.client("")):
        assert refused(client.post("/hooks/alerts", content=payload())) == (401, "Authorization")
    assert refused(server.hook.post("/hooks/alerts", content='{"markdown": "Run `ls`."}')) == (422, "body")


def test_only_a_served_runbook_is_started(server, sink):
    write(server.folder.parent / "Outside.md", book("echo outside"))
    (server.folder / "Linked.md").symlink_to(write(server.folder / "script.neuro", "\\bash touch scripted"))
    write(server.folder / "Broken.md", "---\ninputs: [\n---\n")
    urls = sink.page("/Remote.md", book("echo remote")), "../Outside.md", str(server.folder.parent / "Outside.md")
    alerts = [alert("Unknown", annotations={"runbook_url": url}) for url in (*urls, "script.neuro")]
    assert outcomes(server.send(*alerts, alert("Linked"), alert("Broken"))) == [("ignored", None)] * 6
    assert sink.asked == [] and sum("'Unknown'" in line for line in server.logged()) == 1


def test_one_alert_has_one_run(server):
    run = server.fire("Again", book("touch again"))
    again, resolved, anew = alert("Again"), alert("Again", "resolved"), alert("Again", starts=LATER)
    heard = server.send(again, resolved, resolved, anew)
    assert outcomes(heard) == [(outcome, run.id) for outcome in ("repeated", "resolved", "repeated", "joined")]
    run.do("answer", action="yes")
    assert outcomes(server.send(alert("Again", "resolved", LATER))) == [("resolved", run.id)]
    assert [each["status"] for each in run.read("alerts")["alerts"]] == ["resolved"]
    assert "resolved at" in server.command("report", run.id).stdout
    assert outcomes(server.send(alert("Again", "resolved", host="other"))) == [("ignored", None)]
    server.age(run, 601)
    assert server.send(again)[0]["outcome"] == "started"


def test_a_stale_run_is_not_joined_and_a_reset_one_is(server):
    run = server.fire("Stale", book("touch stale"))
    fresh = run.do("step", command="reset")["execution_id"]
    assert outcomes(server.send(alert("Stale", starts=LATER))) == [("joined", fresh)]
    assert Run(server.owner, fresh).read("alerts")["count"] == 1
    server.age(Run(server.owner, fresh), 86401)
    assert server.send(alert("Stale"))[0]["outcome"] == "started"


def test_a_storm_is_bounded_and_loses_nothing(server):
    write(server.folder / "Storm.md", book("echo <host>", "touch storm"))
    groups = [[alert("Storm", host=f"db{number}") for number in range(first, first + 20)] for first in (0, 10, 20, 0)]
    with ThreadPoolExecutor() as pool:
        receipts = [each for found in pool.map(lambda group: server.send(*group), groups) for each in found]
    counts = {outcome: sum(each["outcome"] == outcome for each in receipts) for outcome in ("started", "joined")}
    assert counts == {"started": 2, "joined": 38}
    assert sum(Run(server.owner, run).read("alerts")["count"] for run in {each["run"] for each in receipts}) == 40


def test_a_failure_is_told_without_secrets_or_markup(server, sink):
    hostile = "<!channel> @everyone [fix](https://evil.example) \x1b[2J\nvery-s3cret-value"
    run = server.fire("Fails", book('Fail "$API_TOKEN $host".'), host=hostile, annotations={"summary": hostile})
    run.do("answer", action="abort")
    assert titles(sink, run, 3)[1:] == ["A step has failed: Book", "Failed: Book"]
    told = "\n".join(each["message"].rpartition("\n")[0] for each in sink.told(run.id))
    assert "everyone" in told and not any(part in told for part in ("s3cret", "<", "@", "[", "://", "\x1b"))
    assert b"s3cret" not in server.stored()


def test_an_approval_is_told_even_while_somebody_is_there(server, ann, sink):
    run = server.fire("Approves", book("rm -rf absent"))
    run.by(ann).do("answer", action="yes")
    assert titles(sink, run, 3)[2] == "Waiting for approval: Book"


def test_the_search_route(server):
    write(server.folder / "sub/okapi.md", "# Feeding\n\nGive the giraffe leaves.")
    [match] = server.owner.read("search", words="giraffes")["matches"]
    assert match == {"file": "sub/okapi.md", "title": "Feeding", "excerpt": "Give the giraffe leaves."}


def test_two_servers_of_one_store_start_one_run_and_wait_for_no_notifier(tmp_path, site):
    site.answering.clear()
    with closing(Hooked(tmp_path, site.notify_url)) as one, closing(Hooked(tmp_path)) as other:
        write(one.folder / "Twice.md", book("echo <host>"))

        def deliver(server):
            """As Alertmanager does."""
            body = payload(alert("Twice", host="db1"))
            return until(
                lambda: (reply := server.hook.post("/hooks/alerts", content=body)).status_code != 503 and reply
            )

        with ThreadPoolExecutor() as pool:
            receipts = [accepted(reply)["alerts"][0] for reply in pool.map(deliver, [one, other] * 3)]
        assert sorted(each["outcome"] for each in receipts) == [*["repeated"] * 5, "started"]
        assert one.fire("Twice", host="db2").state["status"] == "completed"
        assert len(until(lambda: site.posted)) == 1  # and that one has had no answer
        site.answering.set()
