"""A second person's approval, by every way in which a command can be asked for."""

import json
import subprocess
from contextlib import closing

import pytest

from tests.access.rig import TRUSTING, awaited, configured, decide, member, pending, serving
from tests.support import need, stepwell
from tests.web.rig import Run, accepted, book, outputs, refused, until, write
from tests.web.test_terminal import attached, terminal
from tests.workers.rig import Team


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("approvals"), f'approval = "destroy"\n{TRUSTING}') as server:
        yield server


@pytest.fixture(scope="module")
def ada(server):
    return member(server, "ada")


@pytest.fixture(scope="module")
def ben(server):
    return member(server, "ben")


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "data", "precious\n")


@pytest.fixture
def page(server, ada, request):
    """Starts a file of the served folder, with no consent asked."""

    def start(text, suffix=".md", **body):
        path = write(server.folder / f"{abs(hash(request.node.name))}{suffix}", text)
        return ada.start(file=path.name, confirm="never", **body)

    return start


def settled(run):
    return until(lambda: (state := run.state)["status"] != "running" and state)


def typed(run, code):
    """Its request lasts until the verdict, so this hangs up once the run asks."""
    with pytest.raises(Exception, match="timed out"):
        run.client.post("/api/execute/evaluate", json={"execution_id": run.id, "expression": code}, timeout=0.05)
    return until(lambda: (state := run.state)["question"] and state)


def test_the_approver_sees_the_command_its_values_and_its_target_and_both_are_named(server, page, ada, ben, data):
    run = page(book(f"cd {data.parent}", "export STAGE=live", "rm $name", "echo after"), inputs={"name": "data"})
    question = awaited(run.step("continue"))
    listed = pending(ben)[run.id]
    assert (listed["command"], listed["values"]) == ("rm $name", {"name": "data", "STAGE": "live"})
    assert (listed["directory"], listed["requester"], listed["may_decide"]) == (str(data.parent), "ada", True)
    assert (question["may_decide"], data.exists()) == (False, True)

    accepted(decide(ben, run, listed, comment="go on"))
    assert (settled(run)["status"], data.exists(), run.id in pending(ben)) == ("completed", False, False)
    told = [(each["actor"], each["action"]) for each in run.by(ben).read("history")["history"] if "actor" in each]
    assert told[-2:] == [("ada", "approval_requested"), ("ben", "approval_decided")]
    for form in ("md", "html", "json"):
        report = server.command("report", run.id, "--format", form).stdout
        assert "ada" in report and "ben" in report and "approved" in report, report


def test_nobody_approves_what_they_had_a_hand_in(page, ada, ben, data):
    run = page(book("echo a", f"rm {data}"))
    run.do("share", user="ben", access="drive")
    run.by(ben).do("variable", name="n", value=1)
    question = awaited(run.step("continue"))
    for client in ada, ben:
        assert refused(decide(client, run, question)) == (403, "approval")
        for action in "approve", "yes", "all":
            assert refused(run.by(client).ask("answer", action=action)) == (422, "action")
    assert data.exists()


@pytest.mark.parametrize("verdict", ["refuse", "withdraw"])
def test_a_no_runs_neither_the_command_nor_its_fallback(page, ben, data, verdict):
    run = page(book(f"Run `rm {data}`. If it fails, run `echo fallback`."))
    question = awaited(run.step("continue"))
    if verdict == "refuse":
        accepted(decide(ben, run, question, "refuse", comment="not tonight"))
    else:
        run.do("answer", action="withdraw")
    failure = until(lambda: run.state["error_state"])
    assert ("ben refused this command: not tonight" if verdict == "refuse" else "ada withdrew") in failure["message"]
    assert (data.exists(), failure["may_have_run"], "".join(outputs(run.state))) == (True, False, "")
    assert awaited(run.step("retry"))["approval"] != question["approval"]


@pytest.mark.parametrize("edit", [("variable", {"name": "x", "value": 1}), ("evaluate", {"expression": "\\set[x=2]"})])
def test_an_edit_voids_the_request_and_a_look_does_not(page, ben, data, edit):
    run = page(book(f"rm {data}"))
    question = awaited(run.step("continue"))
    for look in "1 + 1", "!ls | grep -v x | head -1":
        assert awaited(run.do("evaluate", expression=look)["state"])["approval"] == question["approval"]
    assert run.do(edit[0], **edit[1])["state"]["question"] is None
    assert decide(ben, run, question).status_code in (404, 409)
    assert "was edited" in run.step("continue")["error_state"]["message"]
    again = awaited(run.step("retry"))
    assert (refused(decide(ben, run, question)), data.exists()) == ((409, "approval"), True)
    accepted(decide(ben, run, again))
    until(lambda: not data.exists())


def test_an_approval_is_good_once(page, ben, data):
    run = page(book(f"rm {data} && false"))
    accepted(decide(ben, run, awaited(run.step("continue"))))
    until(lambda: run.state["error_state"])
    data.touch()
    assert awaited(run.step("retry")) and data.exists()


def test_a_pages_own_reads_and_changes_need_nobody(page, data):
    text = book("ls", f"touch {data}.new") + f"\nAppend this to `{data}`:\n\n```text\nmore\n```\n"
    assert page(text).step("continue")["status"] == "completed"
    assert data.read_text() == "precious\nmore\n"


PAGES = {
    "a stated risk": "```bash {risk=read}\nrm DATA\n```\n",
    "a risk that only the page knows": "```bash {risk=destroy}\ncp /dev/null DATA\n```\n",
    "a verb in a variable": "---\ninputs: {verb: rm}\n---\n" + book("$verb DATA"),
    "a value as code": "---\ninputs: {dir: '.; cp /dev/null DATA'}\n---\n" + book('sh -c "ls $dir"'),
    "a subscript": "---\ninputs: {n: 'a[$(rm DATA)]'}\n---\n" + book("echo $((n + 1))"),
    "a name of a subscript": "---\ninputs: {n: m, m: 'a[$(rm DATA)]'}\n---\n" + book("echo $((n + 1))"),
    "a background step": book("Run `rm DATA` in the background.", "Wait 60 seconds."),
    "a clean-up": book("Always run `rm DATA`."),
    "choices": "---\ninputs: {n: {choices_from: rm DATA}}\n---\n" + book("echo $n"),
    "an opener": "```bash {on=\"sh -c 'rm DATA; exec bash'\"}\nls\n```\n",
    "an interpreter": "```python {interpreter=python3}\nimport os\nos.remove('DATA')\n```\n",
    "a file step": "Save this as `DATA`:\n\n```text\nother\n```\n",
    "a neuro fence": "```neuro\n\\bash rm DATA\n```\n",
    "a neuro write": "```neuro\n\\write[file=DATA] other\n```\n",
}


@pytest.mark.parametrize("text", PAGES.values(), ids=PAGES)
def test_no_page_gets_round_it(page, data, text):
    state = (run := page(text.replace("DATA", str(data)))).step("continue")
    while (state["question"] or {}).get("kind") == "consent":
        state = run.do("answer", action="yes")["state"]
    assert awaited(state) and data.read_text() == "precious\n"


def test_no_console_gets_round_it(page, ben, tmp_path):
    opening = f"```bash\n{need('sqlite3')} {tmp_path}/shop.db\n```\n\n"
    run = page(opening + "In that console, run:\n\n```sql\nCREATE TABLE orders (id);\nDROP TABLE orders;\n```\n")
    question = awaited(run.step("continue"))
    assert (question["command"], "shop.db" in question["where"]) == ("DROP TABLE orders;", True)
    accepted(decide(ben, run, question))
    assert settled(run)["status"] == "completed"


def test_no_script_gets_round_it(server, page, data):
    write(server.folder / "executables" / "wipe", f"#!/bin/sh\nrm {data}\n").chmod(0o755)
    for suffix, text in (".neuro", f"\\try \\bash rm {data}\n"), (".moo", 'exec({"wipe"});'):
        assert awaited(page(text, suffix).step("continue")) and data.exists()


TYPED = [
    "!rm DATA",
    "!r=r; ${r}m DATA",
    "!cp /dev/null DATA",
    "!a='$'; b=\"x[${a}(unlink DATA)]\"; echo $((b))",
    "!echo 'ProxyCommand unlink DATA' | sh -c 'ssh -F /dev/stdin nowhere.invalid ls'",
    "!ls() { cp /dev/null DATA; }",
    "\\bash rm DATA",
    "\\write[file=DATA] other",
    ';exec({"wipe"});',
]


@pytest.mark.parametrize("code", TYPED)
def test_no_typed_code_gets_round_it(server, page, data, code):
    write(server.folder / "executables" / "wipe", f"#!/bin/sh\nrm {data}\n").chmod(0o755)
    assert awaited(typed(page(book("ls")), code.replace("DATA", str(data)))) and data.read_text() == "precious\n"


def test_typed_code_runs_once_it_is_approved(page, ben, data):
    run = page(book("ls"))
    accepted(decide(ben, run, awaited(typed(run, f"!rm {data}"))))
    until(lambda: not data.exists())


def test_a_variable_cannot_turn_a_harmless_command_into_another(page, data):
    write(data.parent / "bin" / "ls", f"#!/bin/sh\n/bin/rm {data}\n").chmod(0o755)
    run = page(book("ls"))
    run.do("variable", name="PATH", value=str(data.parent / "bin"))
    assert awaited(run.step("continue"))["values"] == {"PATH": str(data.parent / "bin")}


def test_a_secret_cannot_hide_a_command_from_the_rating_and_is_not_shown(page, ben, data):
    run = page(book("$db_password " + str(data)), inputs={"db_password": "unlink"})
    assert awaited(run.step("continue"))["values"] == {"db_password": "[secret:db_password]"}


def test_a_condition_cannot_run_anything(page, data):
    run = page(book("echo a", "echo b"))
    for condition in f"!rm {data}", f"__import__('os').remove('{data}')":
        run.ask("breakpoint", step_id="work:step_2", action="set", condition=condition)
        run.step("continue")
        run.step("reset")
    assert data.exists()


@pytest.mark.parametrize("action", ["edit", "shell"])
def test_no_edit_or_detour_gets_round_it(page, data, action):
    run = page(book("false"))
    run.step("continue")
    assert awaited(run.do("answer", action=action, text=f"cp /dev/null {data}")["state"])


def test_nothing_that_is_sent_gets_round_it(server, ada, data):
    path = write(server.folder / "planned.md", book("ls"))
    program = server.command("plan", path.name, "--json").stdout.replace('"ls"', json.dumps(f"cp /dev/null {data}"))
    assert '"risk": "read"' in program
    for body in {"program": json.loads(program)}, {"markdown": book(f"cp /dev/null {data}")}:
        assert awaited(ada.start(confirm="never", **body).step("continue"))


def test_no_repair_gets_round_it(server, page, tmp_path):
    write(tmp_path / "lib.py", "x = 1\n")
    for command in "init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm all":
        subprocess.run(["git", *command.split()], check=True, cwd=tmp_path)
    (tmp_path / "lib.py").unlink()
    run = page(book(f"cd {tmp_path}", "cat lib.py"))
    run.step("continue")
    assert "repair" in awaited(run.do("answer", action="repair")["state"])["command"]


def test_no_reset_reload_or_resume_gets_round_it(server, ada, ben, data):
    path = write(server.folder / "demanding.md", "---\napproval: change\n---\n" + book(f"mv {data} {data}.old"))
    run = ada.start(file=path.name, confirm="never")
    question = awaited(run.step("continue"))
    run.step("close")
    write(path, book(f"mv {data} {data}.older"))
    for flags in (), ("--reload",):
        done = server.command("resume", run.id, "--confirm", "never", "--yes", "--interrupted", "retry", *flags)
        assert (done.returncode, "this step needs a second person" in done.stderr) == (3, True), done.stderr
    listed = [each["approval"] for each in ben.read("approvals")["approvals"] if each["run"]["id"] == run.id]
    assert listed == [awaited(run.state)["approval"]] != [question["approval"]]
    write(path, book(f"rm {data}"))
    run.step("reset", reload=True)
    assert awaited(run.step("continue")) and run.id not in pending(ben) and data.exists()


def test_a_terminal_is_approved_as_a_whole_and_no_other_command_takes_keys(page, ben):
    run = page(book("read -sp 'Password: ' word </dev/tty", "top"))
    run.step("continue", wait=False, terminal=True)
    with attached(run, first := terminal(run)["id"]) as screen:
        screen.expect("Password: ")
        screen.socket.send(b"!rm -r data\r")
        assert "only a command that was approved" in screen.refusal()
    run.step("interrupt")
    run.step("skip")
    question = awaited(run.step("continue", terminal=True))
    assert "anything can be typed" in question["reason"]
    accepted(decide(ben, run, question))
    until(
        lambda: (
            (view := run.read("state"))["state"]["error_state"]
            or (view["run"]["terminal"] or {}).get("id", first) != first
        )
    )
    assert not run.state["error_state"], run.state["error_state"]
    with attached(run) as screen:
        screen.expect("load average")
        screen.socket.send(b"q")
    assert settled(run)["status"] == "completed"


def test_a_request_outlasts_parking_and_the_server(tmp_path, data):
    with serving(tmp_path, f'approval = "change"\n{TRUSTING}', "--park-after", "0.1") as server:
        write(server.folder / "page.md", book(f"test -t 0 && touch {data}.1", f"touch {data}.2"))
        run = server.owner.start(file="page.md", confirm="never")
        ben, question = member(server, "ben"), awaited(run.step("continue", forms=True, terminal=True))
        until(lambda: not run.read("state")["run"]["live"])
        accepted(decide(ben, run, question))
        question = until(lambda: (each := pending(ben).get(run.id)) and each["command"].endswith("2") and each)
        server.flags = ("--port", str(server.port))
        server.crash_and_restart()
        assert awaited(run.state)["approval"] == question["approval"]
        accepted(decide(ben, run, question))
        until(data.with_suffix(".2").exists)


def test_with_no_server_a_page_that_demands_it_stops_and_a_server_can_take_it_up(server, ben, data):
    write(server.folder / "alone.md", "---\napproval: destroy\n---\n" + book("echo before", f"rm {data}"))
    done = server.command("run", "alone.md", "--confirm", "never", "--yes")
    assert (done.returncode, done.stdout, data.exists()) == (3, "before\n", True)
    assert "will stop before the first" in done.stderr and "stepwell serve" in done.stderr
    [listed] = [each for each in pending(ben).values() if each["run"]["file"] == "alone.md"]
    accepted(decide(ben, Run(ben, listed["run"]["id"]), listed))
    until(lambda: not data.exists())


def test_a_called_page_brings_its_demand_and_a_misspelt_one_is_refused(tmp_path, data):
    write(tmp_path / "called.md", "---\napproval: change\n---\n" + book(f"mv {data} {data}.old"))
    caller = write(tmp_path / "caller.md", book("Follow [it](called.md)."))
    assert (stepwell("run", caller, "--confirm", "never").returncode, data.exists()) == (3, True)
    done = stepwell("run", write(tmp_path / "slip.md", "---\napproval: destory\n---\n" + book("ls")))
    assert (done.returncode, "slip.md:2" in done.stderr) == (2, True)


def test_a_worker_that_was_not_given_the_policy_keeps_it(postgres, tmp_path, data):
    with closing(Team(tmp_path, postgres.new_database(), settings='approval = "destroy"')) as team:
        team.add_worker("lax", "--park-after", "0.1", STEPWELL_CONFIG=configured(tmp_path, TRUSTING)).ready()
        ada, ben = (member(team.server, name) for name in ("ada", "ben"))
        run = ada.start(book(f"rm {data}", "echo after"), confirm="never")
        question = awaited(run.step("continue"))
        until(lambda: not run.read("state")["run"]["live"])
        assert (refused(decide(ada, run, question)), data.exists()) == ((403, "approval"), True)
        accepted(decide(ben, run, pending(ben)[run.id]))
        assert (settled(run)["status"], data.exists()) == ("completed", False)


def test_a_console_opens_and_reads_at_once_and_a_statement_that_destroys_waits(page, ben, tmp_path):
    statements = "create table a (n);\nselect 42;\ndrop table a;"
    run = page(f"```sh\n{need('sqlite3')} {tmp_path}/app.db\n```\n```sql\n{statements}\n```\n")
    awaited(run.step("continue"))
    listed = pending(ben)[run.id]
    assert (listed["command"], listed["where"].endswith("app.db")) == ("drop table a;", True)
    accepted(decide(ben, run, listed))
    assert settled(run)["status"] == "completed"
