"""Lists, pages, the past, the event stream, and the description of it all."""

from contextlib import closing
from itertools import takewhile

from stepwell.frontends.web import shapes
from stepwell.store import Store
from stepwell.store.users import Users
from tests.alerts.rig import alert
from tests.web.rig import BOOK, HOOK_TOKEN, Run, accepted, book, outputs, place, refused, values, write

COUNTING = book("For each **n** in `range(300)`:\n   1. Run `echo $n`.", "echo end")


def pages(read, items, cursor, **query):
    while True:
        page = read(**query)
        yield page[items]
        if page["next"] is None:
            return
        query[cursor] = page["next"]


def test_the_folder_is_listed(server, owner):
    for name in "ops/é a.md", "ops/b.neuro", "ops/.git/c.md", "ops/notes.txt":
        write(server.folder / name, book("echo <pod>"))
    assert [name for name in owner.read("runbooks")["files"] if name.startswith("ops/")] == [
        "ops/b.neuro",
        "ops/é a.md",
    ]
    assert [each["name"] for each in owner.read("runbook", file="ops/é a.md")["inputs"]] == ["pod"]
    assert refused(owner.get("/api/runbook?file=ops/notes.txt")) == (422, "file")


def test_a_file_whose_name_is_not_text_spoils_nothing(server, owner):
    write(server.folder / "odd" / "caf\udce9.md", book("echo a"))
    assert "odd/caf\udce9.md" in owner.read("runbooks")["files"]


def test_the_source_is_what_runs_and_not_what_the_file_became(server, owner):
    path = write(server.folder / "edited.md", book("echo before"))
    run = owner.start(file="edited.md")
    write(path, book("echo after"))
    assert ("before" in str(run.read("source")), outputs(run.step("continue"))) == (True, ["before\n"])


def test_runs_are_paged_newest_first(server):
    dana = server.teammate("dana")
    ids = [dana.start(BOOK).id for _ in range(4)][::-1]
    found = pages(lambda **query: dana.read("runs", **query), "runs", "before", limit=2)
    assert [[each["id"] for each in page] for page in found] == [ids[:2], ids[2:]]


def test_the_state_stops_growing_and_the_history_has_everything(owner):
    run = owner.start(COUNTING)
    run.do("breakpoint", step_id="6", action="set", condition="n in (100, 290)")
    early, late = (len(str(run.step("continue"))) for _ in range(2))
    assert late < early * 1.05
    run.step("continue")
    found = list(pages(lambda **query: run.read("history", **query), "history", "after", limit=70))
    entries = [entry for page in found for entry in page]
    assert [len(page) for page in found[:-1]] == [70] * 4
    assert sum(entry["action"] == "command_executed" for entry in entries) == 301
    assert (entries[0]["action"], entries[-1]["action"]) == ("program_start", "program_end")


def test_long_output_is_cut_in_the_state_and_paged_whole(owner):
    run = owner.start(book("Run `seq 40000 | sed s/^/é/` and save as **all**.", "echo end"))
    state, text = run.run_to("work:step_2"), "".join(f"é{n}\n" for n in range(1, 40001))
    ((key, output),) = state["heap"]["tool_outputs"].items()
    assert (output["truncated"], output["size"], len(str(state)) < 30_000) == (True, len(text), True)
    assert "".join(pages(lambda **query: run.read(f"output/{key}", **query), "output", "offset", limit=50_001)) == text


def test_the_state_at_a_point_of_the_history(owner):
    run = owner.start(BOOK)
    present = run.run_to("verify_dns:step_2")
    seq = next(each["seq"] for each in present["execution_history"] if each["step"] == "check:step_1")
    state = run.read("state", at=seq)["state"]
    assert (place(state), values(state), run.state) == ("check:step_1", {"name": "eth0"}, present)
    assert refused(owner.get(f"/api/runs/{run.id}/state?at=1")) == (404, "at")


def test_output_streams_while_its_command_runs(owner, tmp_path):
    run = owner.start(book(f"echo began; until test -e {tmp_path}/go; do sleep 0.02; done; echo ended"))
    with run.events() as events:
        run.step("continue", wait=False)
        assert next(data for name, _, data in events if name == "output")["text"] == "began\n"
        (tmp_path / "go").touch()
        rest = list(events)
    assert [data["text"] for name, _, data in rest if name == "output"] == ["ended\n"]
    assert [(name, data.get("state", data)["status"]) for name, _, data in rest[-2:]] == [
        ("state", "completed"),
        ("end", "completed"),
    ]


def test_a_stream_resumes_with_nothing_lost_or_repeated(owner):
    run = owner.start(COUNTING.replace("300", "60"))
    run.step("continue")

    def numbered(**how):
        with run.events(**how) as events:
            return [event for event in events if event[1]]

    whole = numbered()
    assert [data["text"] for name, _, data in whole if name == "output"] == [f"{n}\n" for n in (*range(60), "end")]
    for cut in 0, 49, 50, 101, len(whole) - 1:
        assert numbered(headers={"Last-Event-ID": whole[cut][1]}, after=1) == whole[cut + 1 :]
    assert numbered(after=whole[7][1]) == whole[8:]


def test_a_stream_tells_of_other_clients_and_ends_at_a_reset(owner):
    run = owner.start(BOOK)
    with run.events() as events:
        states = (data["state"] for name, _, data in events if name == "state")
        assert place(next(states)) == "main:start"
        run.do("breakpoint", step_id="helper", action="set")
        assert next(states)["breakpoints"] == ["helper"]
        run.step("reset")
        assert len(list(takewhile(lambda event: event[0] != "end", events))) < 5
        assert list(events) == []


def test_a_run_of_the_command_line_can_be_read_and_continued(server, owner):
    write(server.folder / "handed.md", book("echo a", "touch handed"))
    assert server.command("run", "handed.md").returncode == 3
    summary = next(each for each in owner.read("runs")["runs"] if each["file"] == "handed.md")
    run = Run(owner, summary["id"])
    assert (summary["status"], summary["live"], run.state["question"]["step"]) == ("waiting", False, "work:step_2")
    run.do("answer", action="yes", question=run.state["question"]["id"])
    assert (run.step("continue")["status"] if run.state["status"] == "paused" else run.state["status"]) == "completed"
    assert (server.folder / "handed").exists()


def test_openapi_describes_every_route_and_the_replies_fit(server, owner, bob):
    paths = accepted(server.client(None).get("/openapi.json"))["paths"]
    write(server.folder / "described.md", book("Run `echo a` and save as **a**.", "false", "rm -f none", "echo b"))
    run = owner.start(file="described.md")
    key = next(iter(run.step("continue")["heap"]["tool_outputs"]))
    form = owner.start(book("echo <name> $API_TOKEN"), inputs={"API_TOKEN": "hunter2hunter2"})
    form.step("continue", forms=True)
    write(server.folder / "held.md", "---\napproval: destroy\n---\n" + book("rm -f none"))
    held = owner.start(file="held.md", confirm="never")
    verdict = {"approval": held.step("continue")["question"]["approval"], "verdict": "refuse"}
    with closing(Store(server.home, url=server.environment.get("STEPWELL_DATABASE_URL", ""))) as store:
        signed_in = server.client(Users(store).issue("bob", "", 60, is_session=True)[1])
    replies = {
        "approvals": bob.read("approvals"),
        "decide": accepted(bob.post(f"/api/runs/{held.id}/approval", json=verdict)),
        "tokens": bob.read("tokens"),
        "issue_token": (issued := accepted(signed_in.post("/api/tokens", json={}))),
        "revoke_token": accepted(bob.delete(f"/api/tokens/{issued['id']}")),
        "sign_out": accepted(signed_in.delete("/api/session")),
        "add_note": accepted(owner.post(f"/api/runs/{run.id}/notes", json={"text": "a note"})),
        "run_notes": run.read("notes"),
        "preview": form.do("preview", values={"name": "x"}),
        "reveal": form.do("reveal", secret="API_TOKEN"),
        "pasted_runbook": accepted(owner.post("/api/runbook", json={"markdown": BOOK})),
        "run_share": accepted(owner.post(f"/api/runs/{run.id}/share", json={"user": "bob", "access": "watch"})),
        "run_omissions": run.read("not-done"),
        "start": owner.send_json("start", markdown=BOOK).json(),
        "state": owner.read(f"execute/state/{run.id}"),
        "evaluate": run.do("evaluate", expression="a"),
        "variable": run.do("variable", name="a", value=1),
        "breakpoints": run.do("breakpoint", step_id="work:step_4", action="set"),
        "share": run.do("share", user="bob", access="watch"),
        "answer": run.do("answer", action="skip"),
        "step": run.do("step", command="continue"),
        "jump": run.do("jump", step_id="work:step_4"),
        "resume": run.do("resume"),
        "kill": run.do("kill", task=1),
        "webhook": (fired := accepted(server.client(HOOK_TOKEN).post("/hooks/alerts", json=alert("described")))),
        "run_alerts": owner.read(f"runs/{fired['alerts'][0]['run']}/alerts"),
        "runbook_runs": owner.read("runbook/runs", file="described.md"),
        "search": owner.read("search", words="described"),
        "run_output": run.read(f"output/{key}"),
        "runbook": owner.read("runbook", file="described.md"),
        **{name: owner.read(name) for name in ("server", "runbooks", "runs")},
        **{f"run_{name}": run.read(name) for name in ("state", "history", "source")},
    }
    for operation in (operation for methods in paths.values() for operation in methods.values()):
        assert (operation["security"], set(operation["responses"])) == ([{"token": []}], {"200", "4XX"})
        ((kind, content),) = operation["responses"]["200"]["content"].items()
        if kind == "application/json":
            shape = getattr(shapes, content["schema"]["$ref"].rpartition("/")[2])
            shape.model_validate(replies.pop(operation["operationId"]), strict=True)
    assert replies == {}
