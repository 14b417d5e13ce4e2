"""A request from someone who is behind, or who may only watch, changes and reveals nothing."""

import pytest

from tests.web.rig import accepted, book, outputs, refused, write

LOOP = "1. For each **n** in `[1, 2, 3]`:\n   - Run `echo $n`.\n"


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda run: run.step("continue"),
        lambda run: run.do("variable", name="n", value=9),
        lambda run: run.do("evaluate", expression="!n=9"),
        lambda run: run.step("step_back"),
        lambda run: run.step("reset"),
        lambda run: run.step("close"),
    ],
    ids=["a round later", "an edit", "typed code", "the past", "a reset", "closed"],
)
def test_a_move_is_refused_once_the_run_has_changed(owner, meanwhile):
    run = owner.start(LOOP)
    seen = run.run_to("2")["seq"]
    meanwhile(run)
    before = run.state
    assert refused(run.ask("step", command="continue", seq=seen)) == (409, "seq")
    assert run.state == before


def test_coming_back_from_the_past_twice_runs_nothing(owner):
    run = owner.start(LOOP)
    run.run_to("2")
    seen = run.step("step_back")["seq"]
    assert run.step("continue", seq=seen)["viewing"] is None
    assert refused(run.ask("step", command="continue", seq=seen)) == (409, "seq")
    assert outputs(run.step("present")) == []


def test_a_stored_run_is_taken_up_by_a_move_that_has_seen_its_end(owner):
    run = owner.start(LOOP)
    run.run_to("2")
    assert outputs(run.step("continue", seq=run.step("close")["seq"])) == ["1\n"]


def test_only_those_who_may_drive_can_reveal_and_the_history_names_them(owner, ann, bob):
    run = owner.start(book("echo $API_TOKEN"), inputs={"API_TOKEN": "hunter2hunter2"})
    run.do("share", user="ann", access="drive")
    run.do("share", user="bob", access="watch")
    assert refused(run.by(bob).ask("reveal", secret="API_TOKEN")) == (403, "execution_id")
    assert run.by(ann).do("reveal", secret="API_TOKEN") == {"value": "hunter2hunter2"}
    assert [each["actor"] for each in run.state["execution_history"] if "reveal" in each["action"]] == ["ann"]
    report = bob.get(f"/api/runs/{run.id}/report", params={"format": "json"})
    assert accepted(report) and "hunter2" not in report.text


def test_the_start_form_never_gets_a_secret_from_the_environment(own_server):
    server = own_server(API_TOKEN="hunter2hunter2", DSN="postgres://app:hunter2too@db/app")
    reply = server.owner.post("/api/runbook", json={"markdown": book("echo $API_TOKEN $DSN")})
    assert [each["origin"] for each in accepted(reply)["inputs"]] == ["environment"] * 2
    assert "hunter2" not in reply.text


def test_a_reset_says_when_it_runs_an_old_text(owner, server):
    file = write(server.folder / "reset.md", book("echo old"))
    run = owner.start(file="reset.md")
    assert run.read("source")["outdated"] is False
    write(file, book("echo new"))
    assert run.read("source")["outdated"] is True
    for reload, printed in ((False, "old\n"), (True, "new\n")):
        run.id = run.do("step", command="reset", reload=reload)["execution_id"]
        assert outputs(run.step("continue")) == [printed]
        with run.events() as events:
            assert any("old text" in data["text"] for name, _, data in events if name == "remark") is not reload
