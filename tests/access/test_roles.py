"""Roles by folder, and tokens."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from stepwell.store import Store
from stepwell.store.users import Users, _hashed
from tests.access.rig import TRUSTING, awaited, configured, decide, member, pending, serving
from tests.runs.test_formats import install
from tests.support import stepwell
from tests.web.rig import Server, accepted, book, outputs, refused, write

ROLES = f"""
[folders."."]
viewer = ["staff"]
operator = ["oncall"]
admin = ["leads"]
[folders."db"]
viewer = ["auditors"]
operator = ["dba"]
{TRUSTING}
"""
REMEMBERING = book("Run `echo replica7` and save as **primary**.", "Remember **primary**.")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("roles"), ROLES) as server:
        write(server.folder / "web.md", book("echo web", "echo more"))
        write(server.folder / "db" / "failover.md", REMEMBERING)
        write(server.folder / "linking.md", book("Follow [it](db/failover.md)."))
        (server.folder / "alias.md").symlink_to("db/failover.md")
        yield server


@pytest.fixture(scope="module")
def team(server):
    groups = {"staff": ["staff"], "oncall": ["oncall"], "peer": ["oncall"], "lead": ["leads"], "dba": ["dba"]}
    groups |= {"both": ["oncall", "dba"], "auditor": ["auditors"], "nobody": []}
    return {name: member(server, name, *own) for name, own in groups.items()}


def listed(client):
    return {each["id"]: each["access"] for each in client.read("runs")["runs"]}


def routes_of_a_run(server):
    """Every route that names one, also any that is added later."""
    paths = accepted(server.owner.get("/openapi.json"))["paths"]
    return [
        (method, path) for path in paths for method in paths[path] if "{run_id}" in path or "{execution_id}" in path
    ]


def test_a_folder_shows_only_to_those_with_a_role_in_it(team):
    assert team["staff"].read("runbooks")["files"] == ["linking.md", "web.md"]
    assert team["dba"].read("runbooks")["files"] == ["alias.md", "db/failover.md"]
    assert team["nobody"].read("runbooks")["files"] == []
    assert team["lead"].read("search", words="replica7")["matches"] == []
    assert team["auditor"].read("search", words="replica7")["matches"] != []
    for file in "db/failover.md", "alias.md", "./db/../db/failover.md", "db/missing.md":
        assert refused(team["lead"].get("/api/runbook", params={"file": file})) == (404, "file")
        assert refused(team["lead"].send_json("start", file=file)) == (404, "file")


def test_a_viewer_starts_nothing_and_a_subfolders_operator_pastes_nothing(server, team):
    program = json.loads(server.command("plan", "web.md", "--json").stdout)
    assert team["staff"].read("runbook", file="web.md")["may_start"] is False
    assert refused(team["staff"].send_json("start", file="web.md")) == (403, "file")
    for client in team["staff"], team["dba"]:
        assert refused(client.send_json("start", markdown=book("ls"))) == (403, "markdown")
        assert refused(client.post("/api/runbook", json={"markdown": book("ls")})) == (403, "markdown")
        assert client.send_json("start", program=program).status_code in (403, 404)


def test_each_role_has_its_access_to_a_run(team):
    run = team["oncall"].start(file="web.md")
    access = {name: listed(client).get(run.id) for name, client in team.items()}
    assert {name: each for name, each in access.items() if each} == {
        **dict.fromkeys(("staff", "peer", "both"), "watch"),
        **dict.fromkeys(("oncall", "lead"), "own"),
    }
    for name in "staff", "peer":
        assert refused(run.by(team[name]).ask("step", command="step_over")) == (403, "execution_id")
    run.by(team["lead"]).step()
    assert ("lead", "steered") in [(each.get("actor"), each["action"]) for each in run.read("history")["history"]]
    assert refused(run.ask("share", user="staff", access="drive")) == (422, "user")
    assert refused(run.ask("share", user="dba", access="watch")) == (422, "user")
    run.do("share", user="peer", access="drive")
    assert run.by(team["peer"]).step("continue")["status"] == "completed"


def test_no_route_shows_a_run_to_someone_with_no_role(server, team):
    run, routes = team["dba"].start(file="db/failover.md"), routes_of_a_run(server)
    bodies = {"share": {"user": "lead", "access": "watch"}, "notes": {"text": "x"}}
    bodies["approval"] = {"approval": "x", "verdict": "approve"}
    assert len(routes) > 10
    for method, path in routes:
        address = path.format(run_id=run.id, execution_id=run.id, output_id="cmd_1")
        reply = team["lead"].request(method, address, json=bodies.get(path.rpartition("/")[2]))
        assert refused(reply) == (404, "execution_id"), path


def test_memory_and_links_stay_within_the_folders_roles(server, team):
    team["dba"].start(file="db/failover.md").step("continue")
    stopped = (run := team["oncall"].start(file="linking.md")).step("continue")
    assert "oncall is no operator of its folder" in stopped["error_state"]["message"]
    assert "no operator" in run.do("evaluate", expression="\\runbook db/failover.md")["error"]
    assert "outside the served folder" in run.do("evaluate", expression=f"\\runbook {__file__}.md")["error"]
    assert refused(team["oncall"].get(f"/api/runs/{run.id}/source?file=db/failover.md")) == (404, "file")
    assert refused(run.ask("breakpoint", step_id="db/failover.md:5", action="set")) == (404, "step_id")
    assert "replica7" not in str(run.state)
    namesake = team["oncall"].start(book("echo $primary").replace("# Book", "# alias.md")).step("continue")
    assert "no operator" in namesake["error_state"]["message"] and "replica7" not in str(namesake)
    program = json.loads(server.command("plan", "db/failover.md", "--json").stdout)
    assert refused(team["oncall"].send_json("start", program=program)) == (404, "program")

    run = team["both"].start(file="linking.md")
    assert run.id in listed(team["staff"])
    assert outputs(run.step("continue")) == ["replica7\n"]
    assert run.id not in listed(team["staff"]) and team["staff"].get(f"/api/runs/{run.id}/report").status_code == 404


def test_only_an_operator_of_the_folder_approves(server, team, tmp_path):
    write(server.folder / "db" / "drop.md", "---\napproval: destroy\n---\n" + book(f"rm -f {tmp_path}/a"))
    question = awaited((run := team["dba"].start(file="db/drop.md", confirm="never")).step("continue"))
    assert (run.id in pending(team["lead"]), pending(team["auditor"])[run.id]["may_decide"]) == (False, False)
    assert [decide(team[name], run, question).status_code for name in ("lead", "auditor", "both")] == [404, 403, 200]


def test_a_change_of_groups_holds_at_once_also_for_ones_own_runs(server):
    run = (client := member(server, "leaver", "oncall")).start(file="web.md")
    with run.events() as events:
        next(events)
        assert server.command("user", "groups", "leaver").returncode == 0
        assert [name for name, _, _ in events][-1] == "error"
    assert listed(client) == {}


def test_tokens_expire_and_can_be_revoked(server, team):
    client = member(server, "holder", "oncall")
    with closing(Store(server.home, url=server.environment.get("STEPWELL_DATABASE_URL", ""))) as store:
        old = server.client(Users(store).issue("holder", "old", -1)[1])
    assert "token expired at" in old.get("/api/server").text
    assert refused(client.post("/api/tokens", json={})) == (403, "Authorization")
    own, expired = client.read("tokens")["tokens"]
    assert (own["expired"], expired["expired"]) == (False, True)
    assert refused(team["peer"].delete(f"/api/tokens/{own['id']}")) == (404, "id")
    accepted(team["lead"].delete(f"/api/tokens/{own['id']}"))
    assert refused(client.get("/api/server")) == (401, "Authorization")


def test_the_command_line_makes_lists_and_revokes_tokens():
    stepwell("user", "add", "bot", "--group", "oncall")
    text = stepwell("user", "token", "bot", "--days", "1", "--label", "ci").stdout.strip()
    user, _, line = stepwell("user", "list").stdout.splitlines()
    tomorrow = time.strftime("%F", time.gmtime(time.time() + 86400))
    assert user.endswith("oncall") and line.split()[2:] == ["expires", tomorrow, "ci"]
    with closing(Store()) as store:
        assert Users(store).holding(text)
        assert stepwell("user", "revoke", line.split()[1]).returncode == 0
        assert Users(store).holding(text) is None
    assert stepwell("user", "revoke", line.split()[1]).returncode == 2


def test_a_token_from_before_they_expired_has_90_days(own_home):
    install(2, own_home)
    with closing(sqlite3.connect(own_home / "stepwell.db")) as connection, connection:
        connection.execute("INSERT INTO users VALUES ('veteran', ?, 1000)", (_hashed("old-token"),))
    with closing(Store(own_home)) as store:
        token, groups = Users(store).holding("old-token")
    assert (token.holder, groups, round((token.expires - time.time()) / 86400)) == ("veteran", (), 90)


def test_a_server_without_the_file_keeps_the_roles_and_the_policy_and_runs_nothing_for_a_team(tmp_path):
    server = Server(tmp_path, "--config", configured(tmp_path, f'approval = "change"\n{ROLES}'))
    server.close()
    server = Server(tmp_path, STEPWELL_CONFIG="")
    write(server.folder / "web.md", book("touch made"))
    run = server.owner.start(file="web.md", confirm="never")
    assert member(server, "nobody").read("runbooks")["files"] == []
    assert server.owner.read("server")["approval"] == "change"
    assert "trust_each_other" in run.do("evaluate", expression=f"\\cat {server.home}/stepwell.db")["error"]
    assert "trust_each_other" in run.step("continue")["error_state"]["message"]
    assert "trust_each_other" in server.owner.send_json("start", file="web.md").text
    server.close()
