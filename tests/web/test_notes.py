"""Notes and the report, through the API."""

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
