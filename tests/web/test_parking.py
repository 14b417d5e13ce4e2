"""A run that waits for a person is closed after a while, and nobody can tell but by the room that it leaves."""

import pytest

from tests.web.rig import Server, book, outputs, place, refused, until


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("parking"), "--park-after", "0.2", "--label", "office")
    yield server
    server.close()


def parked(run):
    until(lambda: not run.read("state")["run"]["live"])
    return run.state


def test_a_parked_question_looks_the_same_and_its_answer_continues_the_run(quick):
    steps = "name=world; greet() { echo hello $name; }", "touch <target>", "greet", "echo last"
    run = quick.owner.start(book(*steps))
    run.do("breakpoint", step_id="work:step_4", action="set")
    live = run.step("continue", forms=True)
    while not live["question"]["fields"]:
        live = run.do("answer", action="yes")["state"]
    shown = parked(run)
    for name in ("status", "reason", "ended", "question", "current_step", "stack", "breakpoints"):
        assert shown[name] == live[name], name

    asked, values = live["question"]["id"], {live["question"]["fields"][0]["name"]: "made"}
    assert run.do("preview", values=values, question=asked) == {"command": "touch made"}
    parked(run)
    state = run.do("answer", action="yes", values=values, question=asked, seq=live["seq"])["state"]
    assert (place(state), state["reason"], outputs(state)[-1]) == ("work:step_4", "breakpoint", "hello world\n")
    assert (quick.folder / "made").exists()


def test_a_parked_pause_takes_one_step_and_refuses_an_old_view(quick):
    run = quick.owner.start(book("echo one", "echo two", "echo three"))
    old = run.step()
    seen = run.step()
    assert place(parked(run)) == place(seen) == "work:step_2"
    assert refused(run.ask("step", command="step_over", seq=old["seq"])) == (409, "seq")
    parked(run)
    state = run.step(seq=seen["seq"])
    assert (place(state), outputs(state)) == ("work:step_3", ["one\n", "two\n"])


def test_a_parked_failure_can_be_skipped(quick):
    run = quick.owner.start(book("false", "echo after"))
    failed = run.step("continue")
    assert (parked(run)["status"], run.state["error_state"]) == ("error", failed["error_state"])
    assert place(run.step("skip", question=failed["error_state"]["id"])) == "work:step_2"


def test_a_run_stays_live_while_it_holds_what_a_resume_would_lack(quick):
    held = [
        "sleep 600 &",
        "trap 'echo cleaned' EXIT",
        "exec 9>lock",
        "Run `echo hunter2hunter2` and save as **password**.",
        "Start `sleep 600` in the background as **nap**.",
    ]
    runs = [quick.owner.start(book(step, "echo next"), confirm="never") for step in (*held, "echo nothing")]
    for run in runs:
        assert "echo next" in run.run_to("6")["current_step"]["text"]
    for _ in range(2):
        runs[-1].do("resume")
        parked(runs[-1])
    assert [run.read("state")["run"]["live"] for run in runs[:-1]] == [True] * len(held)


def test_a_run_in_a_console_keeps_its_session(quick):
    page = "# Count\n\n```sh\npython3\n```\n\n```pycon\n>>> kept = 41\n```\n\n```pycon\n>>> kept + 1\n```\n"
    inside, beside = quick.owner.start(page, confirm="never"), quick.owner.start(book("true"))
    assert "kept + 1" in inside.run_to("12")["current_step"]["text"]
    for _ in range(2):
        beside.do("resume")
        parked(beside)
    assert outputs(inside.step("continue"))[-1].strip() == "42"


def test_a_plain_server_takes_only_the_labels_that_it_was_given(quick):
    page = "---\nworker: {}\n---\n" + book("echo here")
    assert quick.owner.start(page.format("office")).step("continue")["status"] == "completed"
    reply = quick.owner.send_json("start", markdown=page.format("production"))
    assert refused(reply) == (503, "worker") and "--label production" in reply.text
    assert refused(quick.owner.send_json("start", markdown=book("true"), worker="a b")) == (422, "worker")
