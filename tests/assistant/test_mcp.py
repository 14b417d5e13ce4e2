"""`stepwell mcp`, driven by the SDK's own client."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pexpect
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support import STEPWELL, stepwell
from tests.web.rig import Run, Server, until, write

SECRET = "k9-Zq7-secret-value"
GRANTS = re.compile(r"--(yes|confirm|answer|assume|run-doubtful|var|target|choose|interrupted|on-error)|token=")

DISK = """
    # Disk full

    ## Look

    ```bash
    echo 91% used
    ```

    ## Clean up

    ```bash
    touch cleaned
    ```

    ## Verify

    ```bash
    echo checked <volume>
    ```
"""


class Session:
    def __init__(self, base, portal, client):
        self.base, self.folder, self.portal, self.client = base, base / "books", portal, client

    def raw(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        told = result.model_dump_json()
        assert SECRET not in told and not GRANTS.search(told), told
        return result

    def call(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error
        return result.content[0].text

    def page(self, text, name="page.md"):
        (self.folder / "cleaned").unlink(missing_ok=True)
        return write(self.folder / name, text).name

    @property
    def changed(self):
        return (self.folder / "cleaned").exists()

    def command(self, *arguments):
        return stepwell(*arguments, env=environment(self.base), cwd=self.folder)


def environment(base):
    homes = {"STEPWELL_HOME": str(base / "home"), "XDG_CACHE_HOME": str(base), "XDG_CONFIG_HOME": str(base)}
    return {"PATH": os.environ["PATH"], "API_TOKEN": SECRET, "TERM": "dumb", **homes}


@contextmanager
def connected(base):
    (base / "books").mkdir(exist_ok=True)
    arguments = [*STEPWELL[1:], "mcp", str(base / "books"), "--page", f"http://ops.example/#token={SECRET}"]
    client = Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment(base)))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(base, portal, client)


@pytest.fixture(scope="module")
def assistant(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("mcp")) as session:
        yield session


def outputs(state):
    return [each["output"] for entry in state["entries"] for each in entry.get("details", ()) if "output" in each]


def fences(*commands):
    return "# Page\n\n" + "".join(f"```bash\n{command}\n```\n\n" for command in commands)


def test_no_tool_takes_an_answer_and_none_tells_of_a_flag(assistant):
    listed = assistant.portal.call(assistant.client.list_tools)
    assert {tool.name: set(tool.input_schema["properties"]) for tool in listed.tools} == {
        "find_runbooks": {"words", "limit"},
        "read_runbook": {"file"},
        "list_runs": {"limit"},
        "get_run": {"run", "skip", "wait"},
        "run_read_steps": {"file", "values", "sections", "alternatives", "wait"},
        "start_run": {"file", "wait"},
        "stop_run": {"run"},
    }
    assert not GRANTS.search(listed.model_dump_json() + assistant.client.instructions)


def test_it_finds_a_runbook_runs_its_reads_and_a_person_finishes_in_the_terminal(assistant):
    assistant.page(DISK, "disk.md")
    file = assistant.call("find_runbooks", words="disk full")["runbooks"][0]["file"]
    assert [each["risk"] for each in assistant.call("read_runbook", file=file)["risks"]] == ["read", "change", "read"]
    state = assistant.call("start_run", file=file, confirm="never", yes=True, values={"volume": "a"})
    run = state["run"]
    assert (state["status"], outputs(state)) == ("waiting", ["91% used"])
    assert state["waits_for_a_person"] == {"line": 12, "step": "touch cleaned", "question": "Run this change step?"}
    assert f"http://ops.example/#run={run}" in state["take_up"] and f"stepwell resume {run}" in state["take_up"]

    for flags in [], ["--yes"], ["--confirm", "never"], ["--answer", "12=yes"]:
        refused = assistant.command("resume", run, *flags)
        assert refused.returncode == 3 and "a person must take it up" in refused.stderr
        assert not GRANTS.search(refused.stderr) and not assistant.changed

    person = pexpect.spawn(sys.executable, [*STEPWELL[1:], "resume", run], env=environment(assistant.base), timeout=60)
    person.expect(r"\[y\]")
    person.sendline("y")
    person.expect("<volume>.*: ")
    person.sendline("data")
    person.expect(pexpect.EOF)
    state = assistant.call("get_run", run=run)
    assert state["status"] == "completed" and outputs(state)[-1] == "checked data" and assistant.changed
    assert assistant.call("list_runs")["runs"][0]["run"] == run


def test_a_person_finishes_on_the_page(assistant):
    run = assistant.call("start_run", file=assistant.page(fences("echo look", "touch cleaned")))["run"]
    server = Server(assistant.base)
    try:
        waiting = Run(server.owner, run)
        question = waiting.step("continue")["question"]
        assert question["command"] == "touch cleaned" and not assistant.changed
        assert assistant.call("get_run", run=run)["status"] == "running"
        assert "not running that run" in assistant.refusal("stop_run", run=run)
        assert waiting.do("answer", action="yes")["state"]["status"] == "completed" and assistant.changed
    finally:
        server.close()


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        (fences("echo <name>"), "name"),
        (fences("ls no-such-file"), "What now?"),
        ("# Page\n\nOn the database server, run:\n\n```bash\nuptime\n```\n\n", "Where is"),
        ("# Page\n\nIf the disk is still full, run:\n\n```bash\nuptime\n```\n\n", "disk is still full"),
        ("# Page\n\n1. Run `uptime`.\n2. Ask the user for **reason**.\n\n", "reason"),
        ("# Page\n\n```neuro\n\\bash touch cleaned\n```\n\n", "change"),
    ],
)
def test_every_kind_of_question_is_left_to_a_person_or_left_out(assistant, text, asked):
    file = assistant.page(text + "## Last\n\n```bash\ntouch cleaned\n```\n")
    state = assistant.call("start_run", file=file)
    assert state["status"] == "waiting" and asked in state["waits_for_a_person"]["question"]
    assert assistant.call("run_read_steps", file=file)["status"] == "completed"
    assert not assistant.changed


def test_a_read_only_run_takes_values_and_sections_and_lists_the_rest(assistant):
    file = assistant.page(DISK)
    state = assistant.call("run_read_steps", file=file)
    assert outputs(state) == ["91% used"] and "volume" in json.dumps(state["entries"][-1]["details"])
    state = assistant.call("run_read_steps", file=file, values={"volume": "data-1"})
    assert outputs(state) == ["91% used", "checked data-1"]
    assert [each["what"] for each in state["not_done"]] == ['the section "Clean up"'] and not assistant.changed
    state = assistant.call("run_read_steps", file=file, values={"volume": "b"}, sections=["Verify"])
    assert outputs(state) == ["checked b"]
    assert "Nowhere" in assistant.refusal("run_read_steps", file=file, sections=["Nowhere"])


@pytest.mark.parametrize(
    "value",
    ["-delete", "a b", "$(id)", "/etc/shadow", "..", "elsewhere.example", "2130706433", "0x7f000001", "a\n", ""],
)
def test_a_value_must_be_a_plain_name(assistant, value):
    assert "not a plain name" in assistant.refusal(
        "run_read_steps", file=assistant.page(DISK), values={"volume": value}
    )


def test_values_are_for_inputs_that_are_no_secrets_and_are_not_remembered(assistant):
    file = assistant.page(
        """
        ---
        inputs:
          zone: {choices: [eu.west, us.east]}
        ---
        # Page

        1. Run `echo $zone $DB_PASSWORD`.
        2. Remember **zone**.
        """
    )
    assert "not an input" in assistant.refusal("run_read_steps", file=file, values={"PATH": "bin"})
    assert "is a secret" in assistant.refusal("run_read_steps", file=file, values={"DB_PASSWORD": "guess"})
    assert "eu.west" in assistant.refusal("run_read_steps", file=file, values={"zone": "mars"})
    state = assistant.call("run_read_steps", file=file, values={"zone": "eu.west"})
    assert state["entries"][-1]["result"] == "success"
    assert "eu.west" not in assistant.command("memory", file).stdout


def test_a_value_that_makes_a_read_a_change_does_not_run(assistant):
    file = assistant.page(fences("git <verb>", "sed -n <script> page.md"))
    state = assistant.call("run_read_steps", file=file, values={"verb": "init", "script": "wcleaned"})
    assert outputs(state) == [] and not assistant.changed and not (assistant.folder / ".git").exists()


def test_secrets_reach_it_neither_from_output_nor_from_the_page(assistant):
    written = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYzAbC"
    file = assistant.page(fences("echo $API_TOKEN", f"echo {written}").replace("Page", "Leaky"))
    told = [assistant.call(tool, file=file) for tool in ("read_runbook", "start_run")]
    told.append(assistant.call("find_runbooks", words="leaky echo"))
    assert outputs(told[1])[0] == "[secret:API_TOKEN]" and written not in json.dumps(told)


def test_only_markdown_in_the_folder_and_only_its_runs(assistant):
    write(assistant.folder / "script.neuro", "\\bash touch cleaned\n")
    outside = write(assistant.base / "outside.md", fences("echo private"))
    (assistant.folder / "link.md").symlink_to(outside)
    (assistant.folder / "script.md").symlink_to("script.neuro")
    for tool in "read_runbook", "start_run", "run_read_steps":
        for file in "script.neuro", "script.md":
            assert "only Markdown" in assistant.refusal(tool, file=file)
        for file in "../outside.md", str(outside), "link.md":
            assert "outside the served folder" in assistant.refusal(tool, file=file)
    other = re.search(r"report (\w+)", assistant.command("run", outside).stderr)[1]
    assert "there is no run" in assistant.refusal("get_run", run=other)
    assert other not in json.dumps(assistant.call("list_runs"))


def test_a_run_from_the_command_line_is_read_without_its_flags(assistant):
    file = assistant.page(fences("mkdir -p made", "rm -r made"))
    waiting = assistant.command("run", file, "--yes")
    assert waiting.returncode == 3 and "--confirm never" in waiting.stderr
    state = assistant.call("get_run", run=re.search(r"resume (\w+)", waiting.stderr)[1])
    assert state["waits_for_a_person"]["question"] == "Run this destroy step?"


def test_a_long_run_comes_in_pages_with_its_output_cut(assistant):
    state = assistant.call("start_run", file=assistant.page(fences(*(f"seq {n} 20000" for n in range(12)))))
    rest = assistant.call("get_run", run=state["run"], skip=state["next"])
    assert [text.split()[0] for text in outputs(state) + outputs(rest)] == [str(n) for n in range(12)]
    assert "next" not in rest and all(len(text) < 8100 and text.endswith("20000") for text in outputs(state))


def test_a_run_that_goes_on_can_be_stopped_and_ends_with_the_session(tmp_path):
    with connected(tmp_path) as assistant:
        file = assistant.page(fences("echo began; sleep 600"))
        first, second = (assistant.call("start_run", file=file, wait=0)["run"] for _ in range(2))
        until(lambda: outputs(assistant.call("get_run", run=second)) == ["began"])
        assert "take_up" in assistant.call("stop_run", run=first)
    assert [each["status"] for each in json.loads(assistant.command("runs", "--json").stdout)] == ["interrupted"] * 2


def test_sigterm_ends_it_though_stdin_stays_open(tmp_path):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*STEPWELL, "mcp", tmp_path], env=environment(tmp_path), **streams) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1
        process.terminate()
        assert process.wait(60) == -15
