"""The server as a process: starting, stopping, and dying."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import STEPWELL, stepwell
from tests.web.rig import BOOK, TOKEN, Run, book, outputs, place, refused, until, values, write


def test_the_link_carries_a_token_only_if_it_was_made_here(server, own_server):
    assert server.link == f"http://127.0.0.1:{server.port}/"
    fresh = own_server(STEPWELL_TOKEN="")
    assert (len(fresh.owner.token) > 40, fresh.owner.read("runs")) == (True, {"runs": [], "next": None})
    for token in TOKEN, None:
        assert refused(fresh.client(token).get("/api/runs")) == (401, "Authorization")


def test_what_keeps_it_from_starting_is_said_plainly(server, tmp_path):
    taken = stepwell("serve", tmp_path, "--port", server.port)
    assert (taken.returncode, taken.stderr.count("\n"), "in use" in taken.stderr) == (2, 1, True)
    odd = stepwell("serve", tmp_path, "--port", 0, env={**os.environ, "STEPWELL_TOKEN": "é"})
    assert (odd.returncode, "STEPWELL_TOKEN" in odd.stderr) == (2, True)


@pytest.mark.parametrize("how, status", [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGHUP, -15)])
def test_it_stops_with_streams_open_and_commands_under_way(own_server, how, status):
    server = own_server()
    paused, busy = server.owner.start(BOOK), server.owner.start(book("sh -c 'echo $$; exec sleep 600'"))
    with ThreadPoolExecutor() as pool, paused.events() as events:
        waiting = pool.submit(busy.step, "continue")
        busy.printed("\n")
        sleeper = int(outputs(busy.state)[0])
        assert server.stop(how) == status
        assert waiting.result()["ended"]["status"] == "interrupted"
        assert "end" not in [name for name, _, _ in events]
    with pytest.raises(ProcessLookupError):
        until(lambda: os.kill(sleeper, 0))
    assert server.command("runs").stdout.count("interrupted") == 2


def test_a_run_of_another_process_can_only_be_watched(server, owner, tmp_path):
    write(server.folder / "theirs.md", book(f"echo began; until test -e {tmp_path}/go; do sleep 0.02; done", "echo b"))
    command = [*STEPWELL, "run", "theirs.md", "--yes"]
    with subprocess.Popen(command, cwd=server.folder, env=server.environment, stdout=subprocess.DEVNULL):
        try:
            (summary,) = until(
                lambda: [r for r in owner.read("runs")["runs"] if r["file"] == "theirs.md" and r["step"]]
            )
            run = Run(owner, summary["id"])
            run.printed("began")
            assert (summary["access"], run.state["status"]) == ("watch", "running")
            for command in "step_over", "pause", "reset":
                assert refused(run.ask("step", command=command)) == (409, None)
        finally:
            (tmp_path / "go").touch()
        with run.events() as events:
            assert "".join(data["text"] for name, _, data in events if name == "output") == "began\nb\n"


def test_after_a_kill_every_run_goes_on_from_where_it_stood(own_server, tmp_path):
    server = own_server()
    owner, ann = server.owner, server.teammate("ann")
    steps = [f"echo {n} >> log" for n in range(3)]
    runs = {
        "fresh": owner.start(BOOK),
        "first": owner.start(BOOK),
        "called": owner.start(BOOK),
        "shell": owner.start(book("mkdir sub && cd sub; N=7", *steps, "echo $N $PWD")),
        "failed": owner.start(book("false", "echo after")),
        "asking": owner.start(book("echo <pod>", "echo after")),
        "done": owner.start(BOOK),
    }
    runs["first"].step()
    runs["called"].run_to("helper:step_2")
    runs["called"].do("variable", name="who", value="edited")
    runs["called"].do("breakpoint", step_id="verify_dns:step_2", action="set", condition="got == 'edited!'")
    runs["called"].do("share", user="ann", access="drive")
    runs["shell"].run_to("work:step_3")
    for name in "failed", "asking", "done":
        runs[name].step("continue")
    lasting = ("status", "current_step", "stack", "breakpoint_details", "heap", "execution_history")
    before = {name: [run.state[part] for part in lasting] for name, run in runs.items()}

    server.crash_and_restart()
    runs = {name: run.by(server.owner) for name, run in runs.items()}
    assert [each["status"] for each in server.owner.read("runs")["runs"]] == ["completed", *["crashed"] * 6]
    for name, run in runs.items():
        assert [run.state[part] for part in lasting] == before[name], name
    assert place(runs["fresh"].step()) == "check:step_1"
    assert place(runs["first"].step(expect="check:step_1")) == "check:step_2"
    state = runs["called"].by(server.client(ann.token)).step("continue")
    assert (place(state), values(state)["got"]) == ("verify_dns:step_2", "edited!")
    assert place(runs["shell"].do("resume")["state"]) == "work:step_3"
    assert outputs(runs["shell"].step("continue"))[-1] == f"7 {server.folder}/sub\n"
    assert (server.folder / "sub/log").read_text() == "0\n1\n2\n"
    assert place(runs["failed"].step("skip")) == "work:step_2"
    assert outputs(runs["asking"].do("answer", action="answer", text="web")["state"]) == ["web\n"]
    assert place(runs["done"].step("reset")) == "main:start"


PROGRAMS = {
    "a.md": book(
        "For each **n** in `[1, 2]`:\n   1. If `n == 2`, run `echo $n`.\n   2. Set **m** to `n`.",
        "Always: run `echo tidy`.",
    )
    + "\n## More\n\n```bash\necho a\necho b\n```\n\n```moo\nx = 1;\ny = 2;\n```\n",
    "a.neuro": "\\set[n=1]\n\\if[condition=true] \\echo a\n\\try \\echo b\n\\echo c\n",
    "a.moo": "x = 1;\nfor i in [1..2]\nx = x + i;\nendfor\nreturn x;\n",
}


def test_a_kill_at_any_stop_changes_neither_that_stop_nor_the_next(own_server):
    server, stops = own_server(), []

    def position(state):
        return state["status"], state["current_step"], values(state)

    for name, text in PROGRAMS.items():
        write(server.folder / name, text)
        guide, count = server.owner.start(file=name), 0
        while guide.state["status"] != "completed":
            run = server.owner.start(file=name)
            for _ in range(count):
                run.step("step_into")
            stops.append((run, position(run.state), position(guide.step("step_into"))))
            count += 1
    server.crash_and_restart()
    for run, here, following in stops:
        run = run.by(server.owner)
        found = run.state, run.do("resume")["state"], run.step("step_into")
        assert list(map(position, found)) == [here, here, following]


def test_a_command_that_the_kill_cut_off_is_not_repeated_unasked(own_server):
    server = own_server()
    run = server.owner.start(book("echo once >> log; echo began; until test -e go; do sleep 0.02; done", "echo after"))
    run.step("continue", wait=False)
    run.printed("began")
    server.crash_and_restart()
    (server.folder / "go").touch()
    run = run.by(server.owner)
    state = run.step("continue")
    assert (state["status"], state["error_state"]["may_have_run"]) == ("error", True)
    assert (place(run.step("skip")), (server.folder / "log").read_text()) == ("work:step_2", "once\n")


def test_secrets_are_asked_for_again_after_a_restart(own_server):
    server = own_server()
    text, inputs = book("echo a", "echo <zone> ${#api_token}"), {"zone": "west", "api_token": "hunter2-2"}
    resumed, reset = (server.owner.start(text, inputs=inputs, confirm="never") for _ in range(2))
    resumed.run_to("work:step_2")
    server.crash_and_restart()
    resumed, reset = resumed.by(server.owner), reset.by(server.owner)
    reply = resumed.ask("step", command="continue")
    assert (refused(reply), "api_token" in reply.text, "--var" in reply.text) == ((409, "inputs"), True, False)
    resumed.do("resume", inputs={"api_token": "hunter2-2"})
    assert outputs(resumed.step("continue"))[-1] == "west 9\n"
    resumed.step("reset")
    resumed.step("continue")
    assert outputs(resumed.step("continue"))[-1] == "west 9\n"
    reset.step("reset")
    assert reset.step("continue")["question"]["name"] == "api_token"
