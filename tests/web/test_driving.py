"""The routes under /api/execute."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.web.rig import BOOK, Run, accepted, book, outputs, place, refused, until, values, write


@pytest.fixture(params=["markdown", "file", "plan", "the plan's program", "the plan of a file elsewhere"])
def start_body(request, server, tmp_path):
    path = write((tmp_path if "elsewhere" in request.param else server.folder / tmp_path.name) / "book.md", BOOK)
    if request.param == "markdown":
        return {"markdown": path.read_text()}
    if request.param == "file":
        return {"file": f"{tmp_path.name}/book.md"}
    plan = json.loads(server.command("plan", "--json", path).stdout)
    return {"program": plan} if "program" in request.param else plan


def test_the_four_routes_and_every_field_of_the_state(owner, start_body):
    started = accepted(owner.post("/api/execute/start", json=start_body))
    run, state = Run(owner, started["execution_id"]), started["state"]
    assert (state["status"], place(state), state["current_step"]["step_index"]) == ("paused", "main:start", 0)
    assert [(f["procedure"], f["variables"], f["return_address"]) for f in state["stack"]] == [("main", {}, None)]
    assert state["heap"] == {"tool_outputs": {}, "temp_objects": {}}
    assert [(each["step"], each["action"]) for each in state["execution_history"]] == [("main:start", "program_start")]
    assert run.do("breakpoint", step_id="verify_dns:step_1", action="set")["breakpoints"] == ["verify_dns:step_1"]

    first, state = run.step(), run.step()
    assert (place(first), place(state)) == ("check:step_1", "check:step_2")
    assert (state["current_step"]["step_index"], state["current_step"]["instruction_pointer"]) == (1, 6)
    name, (output,) = state["stack"][-1]["variables"]["name"], state["heap"]["tool_outputs"].values()
    assert (name["type"], name["value"], name["size"]) == ("string", "eth0", 4)
    assert (output["command"], output["output"], output["exit_code"]) == ("echo eth0", "eth0\n", 0)
    last = state["execution_history"][-1]
    assert (last["step"], last["action"], last["result"]) == ("check:step_1", "command_executed", "success")
    assert all(datetime.fromisoformat(at).tzinfo for at in (name["created_at"], output["timestamp"], last["timestamp"]))

    state = run.step("step_into")
    assert [frame["procedure"] for frame in state["stack"]] == ["main", "check", "helper"]
    assert state["stack"][-1]["return_address"].startswith("check:")
    assert place(run.step("step_out")) == "check:step_3"
    state = run.step("continue")
    assert (place(state), state["breakpoints"], state["error_state"]) == ("verify_dns:step_1", [place(state)], None)
    assert state["memory"]["persistent_vars"] == {"got": "eth0!"}
    usage = {"total_tokens": 0, "input_tokens": 0, "output_tokens": 0, "cost_estimate": "$0.00"}
    assert usage.items() <= state["memory"]["token_usage"].items()
    assert run.state == state

    assert run.do("breakpoint", step_id="verify_dns:step_1", action="remove")["breakpoints"] == []
    state = run.step("continue")
    assert (state["status"], outputs(state)[-2:]) == ("completed", ["eth0!\n", "done\n"])
    assert run.state == state
    assert refused(run.ask("step", command="step_over")) == (409, None)


def test_a_plan_of_a_served_file_keeps_its_links_and_its_directory(server, owner):
    write(server.folder / "linked/sub/other.md", "# Other\n\nRun `echo other`.\n")
    path = write(server.folder / "linked/a.md", "---\ncwd: sub\n---\n" + book("pwd", "Follow [it](sub/other.md)."))
    for body in json.loads(server.command("plan", "--json", path).stdout), {"file": "linked/a.md"}:
        assert outputs(owner.start(**body).step("continue")) == [f"{server.folder}/linked/sub\n", "other\n"]


def test_markdown_with_no_title_may_link_into_the_folder(server, owner):
    write(server.folder / "beside.md", "# Beside\n\nRun `echo beside`.\n")
    assert outputs(owner.start("Follow [it](beside.md).\n").step("continue")) == ["beside\n"]


def test_markdown_as_windows_saves_it(owner):
    text = "\ufeff---\ninputs:\n  host: {default: db1}\n---\n# Book\n\n```bash\necho $host\n```\n".replace("\n", "\r\n")
    run = Run(owner, accepted(owner.send_json("start", markdown=text))["execution_id"])
    assert outputs(run.step("continue")) == ["db1\n"]


@pytest.mark.parametrize("name, text", [("a.neuro", "\\set[n=1]\n\\echo ${n}\n"), ("a.moo", "n = 1;\nreturn n;\n")])
def test_scripts(server, owner, name, text):
    write(server.folder / name, text)
    run = owner.start(file=name)
    assert str(values(run.run_to("2"))["n"]) == "1"
    assert [row["place"] for row in run.read("source")["rows"]] == ["1", "2"]
    assert run.step("continue")["status"] == "completed"


def test_a_shell_variable_has_a_type_a_value_and_a_time(owner):
    variable = owner.start(book("N=7", "echo $N")).run_to("work:step_2")["stack"][0]["variables"]["N"]
    assert (variable["type"], variable["value"]) == ("string", "7")
    assert datetime.fromisoformat(variable["created_at"]).tzinfo


def test_inputs_stay_text_and_missing_ones_are_asked_for(owner):
    run = owner.start(book("echo <pod name>", "echo <zone>"), inputs={"pod_name": "a; echo $HOME"})
    state = run.step("continue")
    assert (state["status"], state["question"]["name"], outputs(state)) == ("paused", "zone", ["a; echo $HOME\n"])
    assert refused(run.ask("step", command="step_over")) == (409, None)
    assert refused(run.ask("answer", action="answer", text="x", question=99)) == (409, None)
    assert refused(run.ask("answer", action="yes")) == (422, "action")
    state = run.do("answer", action="answer", text="west", question=state["question"]["id"])["state"]
    assert (state["status"], outputs(state)[-1]) == ("completed", "west\n")


@pytest.mark.parametrize("confirm, asks_at", [(None, "work:step_1"), ("destroy", "work:step_2"), ("never", None)])
def test_confirm(owner, tmp_path, confirm, asks_at):
    steps = book(f"touch {tmp_path}/made", f"rm {tmp_path}/made")
    question = owner.start(steps, confirm).step("continue")["question"]
    assert (question and question["step"], (tmp_path / "made").exists()) == (asks_at, confirm == "destroy")


def test_stepping_is_consent_but_not_to_destroy(owner, tmp_path):
    run = owner.start(book(f"touch {tmp_path}/made", f"rm {tmp_path}/made # \u202e"), confirm="change")
    question = [run.step() for _ in range(3)][-1]["question"]
    assert (question["risk"], (tmp_path / "made").exists()) == ("destroy", True)
    assert "\u202e" not in question["command"]
    assert (run.do("answer", action="yes")["state"]["status"], (tmp_path / "made").exists()) == ("completed", False)


@pytest.mark.parametrize("choice, text", [("retry", "mended"), ("skip", None), ("manual", "typed")])
def test_recovery(owner, tmp_path, choice, text):
    run = owner.start(book(f"Run `cat {tmp_path}/wanted` and save as **text**.", "echo after"))
    state = run.step("continue")
    error = state["error_state"]
    assert (state["status"], error["kind"], error["step"], error["exit_code"]) == ("error", "tool", "work:step_1", 1)
    assert {"retry", "skip", "abort", "manual"} <= {option["action"] for option in error["options"]}
    write(tmp_path / "wanted", "mended")
    state = run.step(choice, text="typed")
    assert (place(state), state["error_state"], values(state).get("text")) == ("work:step_2", None, text)


def test_an_aborted_run_comes_back_only_when_asked(owner):
    run = owner.start(book("false", "Always: run `echo tidy`."))
    run.step("continue")
    state = run.step("abort")
    assert (state["status"], state["error_state"]["options"], outputs(state)[-1]) == ("error", [], "tidy\n")
    assert refused(run.ask("step", command="retry")) == (409, None)
    assert run.do("resume")["state"]["error_state"]["options"]


def test_pausing_and_interrupting_a_long_command(owner):
    run = owner.start(book("echo began; sleep 600", "echo after"))
    assert run.step("continue", wait=False)["status"] == "running"
    run.printed("began")
    assert refused(run.ask("step", command="step_over")) == (409, None)
    assert run.step("pause")["status"] == "paused"
    assert run.step("interrupt")["error_state"]["may_have_run"]
    assert place(run.step("skip")) == "work:step_2"


def test_an_endless_loop_holds_nobody_up_and_can_be_paused(server, owner):
    write(server.folder / "spin.neuro", "\\while[condition=true] \\set[n=1]\n")
    spinning = owner.start(file="spin.neuro")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(spinning.step, "continue")
        until(lambda: spinning.state["seq"] > 2000)
        assert owner.start(book("echo a")).step("continue")["status"] == "completed"
        assert (spinning.step("pause")["status"], waiting.result()["reason"]) == ("paused", "pause")


def test_a_conditional_breakpoint_in_a_loop(owner):
    run = owner.start(book("For each **n** in `[1, 2, 3]`:\n   1. Run `echo $n`."))
    run.do("breakpoint", step_id="6", action="set", condition="n == 3")
    state = run.step("continue")
    assert (outputs(state), values(state)["n"], list(state["heap"]["temp_objects"])) == (["1\n", "2\n"], 3, ["loop_1"])


def test_editing_evaluating_and_jumping(owner):
    run = owner.start(BOOK)
    frames = run.run_to("helper:step_1")["stack"]
    state = run.do("variable", name="name", value=[1, {"a": None}], frame=frames[1]["id"])["state"]
    assert state["stack"][1]["variables"]["name"]["value"] == [1, {"a": None}]
    run.do("variable", name="who", value="db2")
    assert run.do("evaluate", expression="who + '?'")["value"] == "db2?"
    assert run.do("evaluate", expression="!echo $who")["output"] == "db2\n"
    assert "nobody" in run.do("evaluate", expression="nobody")["error"]
    assert run.do("evaluate", expression="[1e308 * 10]")["value"] in (["Infinity"], None)
    state = run.do("jump", step_id="helper:step_2")["state"]
    actions = [each["action"] for each in state["execution_history"]]
    assert (place(state), {"variable_set", "evaluated", "jumped"} <= set(actions)) == ("helper:step_2", True)


def test_stepping_back_is_a_view_and_runs_nothing_again(owner):
    run = owner.start(BOOK)
    present = run.run_to("check:step_2")
    state = run.step("step_back")
    assert (place(state), "name" in values(state), "undone" in state["viewing"]["note"]) == (
        "check:step_1",
        False,
        True,
    )
    state = run.step()
    assert (place(state), state["viewing"], state["heap"]) == ("check:step_2", None, present["heap"])


@pytest.mark.parametrize("ending, live", [("close", True), ("continue", False)])
def test_stepping_back_in_a_run_that_is_not_live(owner, ending, live):
    run = owner.start(book("echo a", "echo b", "echo c"))
    run.run_to("work:step_3")
    printed = outputs(run.step(ending))
    run.step("step_back")
    back = run.do("step", command="step_back")
    state = run.step()
    assert (back["run"]["live"], state["viewing"]["seq"] > back["state"]["viewing"]["seq"]) == (live, True)
    assert (run.step("continue")["viewing"], outputs(run.state)) == (None, printed)


def test_reset_keeps_breakpoints_memory_and_the_id(owner, tmp_path):
    run = owner.start(BOOK.replace("# Book", f"# {tmp_path.name}"))
    run.run_to("verify_dns")
    reset = run.do("step", command="reset")
    assert (place(reset["state"]), outputs(reset["state"])) == ("main:start", [])
    assert run.step()["memory"]["persistent_vars"] == {"got": "eth0!"}
    assert place(run.step("continue")) == "verify_dns:step_1"
    assert run.read("state")["run"]["successor"] == reset["execution_id"] != run.id
    assert run.step("continue")["status"] == "completed"
    assert place(run.step("reset")) == "main:start"


def test_tasks_are_listed_and_killed(owner):
    run = owner.start(book("Start `sleep 600` in the background as **nap**.", "echo a", "echo b"))
    _, nap = run.run_to("work:step_3")["tasks"]
    assert (nap["name"], len(nap["stack"])) == ("nap", 1)
    assert refused(run.ask("kill", task=99)) == (422, "task")
    run.do("kill", task=nap["id"])
    assert run.step("continue")["status"] == "completed"


def test_output_that_is_not_text(owner):
    run = owner.start(book(r"printf 'a\xff\x00b é'"))
    (output,) = outputs(run.step("continue"))
    assert output.startswith("a") and output.endswith("b é")


def test_clients_that_race_never_perform_a_step_twice(owner, tmp_path):
    run = owner.start(book(*(f"echo {n} >> {tmp_path}/log" for n in range(25))))

    def hammer(_):
        while run.state["status"] != "completed":
            assert run.ask("step", command="step_over").status_code in (200, 409)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hammer, range(4)))
    assert (tmp_path / "log").read_text().split() == [str(n) for n in range(25)]


def test_of_those_who_expect_one_place_only_one_steps(owner):
    run = owner.start(book("echo a", "echo b", "echo c"))
    run.step()
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda _: run.ask("step", command="step_over", expect="work:step_1"), range(6))
    assert (sorted(reply.status_code for reply in replies), outputs(run.state)) == ([200, *[409] * 5], ["a\n"])


def test_racing_resets_leave_one_live_run(ann):
    run = ann.start(book("echo a", "echo b").replace("# Book", "# Raced"))
    run.run_to("work:step_2")
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda command: run.ask("step", command=command), ["reset", "step_over"] * 6))
    assert {reply.status_code for reply in replies} <= {200, 409}
    assert sum(each["live"] for each in ann.read("runs")["runs"] if each["name"] == "Raced") <= 1
