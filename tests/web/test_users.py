"""Teammates: their tokens, what they may see, and what the journal says of them."""

import pytest

from tests.web.rig import BOOK, accepted, book, outputs, place, refused

DRIVING = {
    "step": {"command": "step_over"},
    "answer": {"action": "yes"},
    "breakpoint": {"step_id": "check", "action": "set"},
    "jump": {"step_id": "check"},
    "variable": {"name": "a", "value": 1},
    "evaluate": {"expression": "1"},
    "kill": {"task": 1},
    "resume": {},
    "share": {"user": "bob", "access": "drive"},
}
READING = ("state", "history", "output/cmd_1", "source", "events")


def listed(client):
    return {each["id"]: each["access"] for each in client.read("runs")["runs"]}


def test_adding_listing_and_removing(server, owner):
    cara = server.teammate("cara")
    assert cara.read("server")["user"] == "cara"
    assert "cara" in server.command("user", "list").stdout
    assert cara.token.encode() not in server.stored()
    for name in "cara", "a b", owner.read("server")["user"]:
        assert server.command("user", "add", name).returncode == 2
    run = owner.start(BOOK)
    run.do("share", user="cara", access="watch")
    with run.by(cara).events() as events:
        next(events)
        assert server.command("user", "remove", "cara").returncode == 0
        assert [name for name, _, _ in events][-1] == "error"
    assert refused(cara.get("/api/runs")) == (401, "Authorization")
    assert run.read("state")["run"]["shares"] == {}
    assert "no user cara" in server.command("user", "remove", "cara").stderr


def test_anothers_run_is_as_if_it_did_not_exist(owner, ann, bob):
    run = ann.start(BOOK)
    missing = bob.get("/api/execute/state/0000000000").json()
    for other in bob, owner:
        replies = [run.by(other).ask(route, **body) for route, body in DRIVING.items()]
        replies += [other.get(f"/api/runs/{run.id}/{what}") for what in READING]
        replies.append(other.get(f"/api/execute/state/{run.id}"))
        assert [(reply.status_code, reply.json()) for reply in replies] == [(404, missing)] * len(replies)
        assert run.id not in listed(other)


def test_a_watcher_sees_and_cannot_touch(ann, bob):
    run = ann.start(BOOK)
    assert run.do("share", user="bob", access="watch") == {"shares": {"bob": "watch"}}
    state = run.run_to("check:step_2")
    assert (run.by(bob).state, listed(bob)[run.id]) == (state, "watch")
    for route, body in DRIVING.items():
        assert refused(run.by(bob).ask(route, **body)) == (403, "execution_id")
    with run.by(bob).events() as events:
        next(events)
        run.do("share", user="bob", access="none")
        assert [name for name, _, _ in events][-1] == "error"
    assert (run.state, run.id in listed(bob)) == (state, False)


def test_the_journal_says_who_acted(server, ann, bob, tmp_path):
    run = ann.start(book("echo a", f"rm -f {tmp_path}/a", "echo c"))
    run.do("share", user="bob", access="drive")
    guest = run.by(bob)
    run.step()
    guest.step()
    guest.do("variable", name="n", value=1)
    run.do("evaluate", expression="n")
    run.step()
    guest.do("answer", action="yes")
    assert [(each["actor"], each["action"]) for each in run.read("history")["history"] if "actor" in each] == [
        *[("ann", "program_start"), ("ann", "steered"), ("bob", "steered"), ("bob", "variable_set")],
        *[("ann", "evaluated"), ("ann", "steered"), ("bob", "answered")],
    ]
    assert "bob chose step over" in server.command("report", run.id, "--full").stdout
    guest.step("close")
    assert guest.step("continue")["status"] == "completed"


@pytest.mark.parametrize("ended", [False, True])
def test_a_driver_neither_shares_nor_takes_the_run_by_resetting_it(ann, bob, ended):
    run = ann.start(book("echo a"))
    run.do("share", user="bob", access="drive")
    assert refused(run.by(bob).ask("share", user="ann", access="watch")) == (403, "execution_id")
    run.step("continue" if ended else "step_over")
    reset = run.by(bob).do("step", command="reset")
    assert (reset["run"]["owner"], reset["run"]["access"], place(run.state)) == ("ann", "drive", "main:start")
    assert reset["state"]["execution_history"][0]["actor"] == "bob"


def test_steps_do_not_see_the_servers_token(owner):
    assert outputs(owner.start(book("env | grep -c ^STEPWELL_TOKEN || true")).step("continue")) == ["0\n"]


def test_no_reply_and_no_file_holds_a_secret(server, owner):
    secrets = "given-hunter2", "typed-hunter3", "edited-hunter4"
    text = book("echo $api_token", "echo <password>", "echo $db_secret; echo $api_token >&2; false")
    run = owner.start(text, inputs={"api_token": secrets[0]})
    replies = [run.step("continue"), run.do("variable", name="db_secret", value=secrets[2])]
    replies.append(run.do("answer", action="answer", text=secrets[1]))
    replies += [run.do("evaluate", expression=each) for each in ("api_token + '!'", "!echo $api_token")]
    replies += [state := run.step("abort"), *map(run.read, ("history", "source")), run.read("state", at=state["seq"])]
    replies += [run.read(f"output/{key}") for key in state["heap"]["tool_outputs"]]
    replies += [owner.read("runs"), owner.send_json("start", inputs=secrets[0]).json()]
    with run.events() as events:
        replies += events
    assert outputs(state)[:2] == ["[secret:api_token]\n", "[secret:password]\n"]
    assert b"hunter" not in str(replies).encode() + server.stored()
    assert accepted(run.ask("evaluate", expression="len(api_token)"))["value"] == len(secrets[0])
