"""Notes, the report and a handover, through the API."""

from tests.web.rig import book


def test_notes_are_taken_while_a_run_is_live_and_after_it_has_stopped(owner, ann):
    run = owner.start(book("touch never-made"), confirm="change")
    route = f"/api/runs/{run.id}/notes"
    assert owner.post(route, json={"text": "paused"}).status_code == 200
    run.step("continue")
    stopped = run.do("answer", action="quit")
    assert (stopped["run"]["status"], stopped["state"]["error_state"]) == ("stopped", None)
    assert ann.post(route, json={"text": "unseen"}).status_code == 404
    for access, status in (("watch", 403), ("drive", 200)):
        run.do("share", user="ann", access=access)
        assert ann.post(route, json={"text": "over"}).status_code == status
    assert owner.post(route, json={"text": " "}).json()["field"] == "text"
    assert [note["text"] for note in run.read("notes")["notes"]] == ["paused", "over"]
    summary, full = (owner.get(f"/api/runs/{run.id}/report", params={"full": full}).text for full in (False, True))
    assert ("ann noted: over" in summary, "## Timeline" in summary, "## Timeline" in full) == (True, False, True)
    run.do("resume")
    assert run.step("continue")["question"]["command"] == "touch never-made"
    run.step("close")


def test_a_run_that_was_handed_over_is_not_driven_until_it_is_back_and_then_asks_anew(server, owner, tmp_path):
    run = owner.start(book("true", "touch handed-made"), confirm="never")
    run.step("close")
    assert server.command("export", run.id, "-o", tmp_path / "a.run").returncode == 0
    assert run.read("state")["run"]["status"] == "handed_over"
    for refused in (run.ask("step", command="continue"), run.ask("resume")):
        assert (refused.status_code, "handed over" in refused.text) == (409, True)
    assert server.command("import", tmp_path / "a.run").returncode == 0
    assert run.step("continue")["question"]["command"] == "touch handed-made"
    run.step("close")
