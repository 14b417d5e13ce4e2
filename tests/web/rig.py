"""A real `stepwell serve` on loopback, and clients of it."""

import json
import os
import subprocess
import tempfile
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support import STEPWELL, stepwell

TOKEN, HOOK_TOKEN = "the-owners-token", "only-for-sending-alerts"

BOOK = """
    # Book

    ## Check

    1. Run `echo eth0` and save as **name**.
    2. Follow [Helper](#helper) with **who** = `name` and save as **got**.
    3. Remember **got**.

    ## Verify DNS

    1. Run `echo $got`.
    2. Run `echo done`.

    ## Helper

    1. Run `echo $who`.
    2. Return `who + "!"`.
"""


def book(*steps):
    """A runbook whose steps are `work:step_1` and so on. A step without a full stop is a command."""
    sentences = (step if step.endswith((".", ":")) else f"Run `{step}`." for step in steps)
    return "# Book\n\n## Work\n\n" + "".join(f"1. {sentence}\n" for sentence in sentences)


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


class Server:
    expected = ("Serving ",)  # how the lines of its log may begin

    def __init__(self, base, *flags, **environment):
        self.folder, self.home, self.flags = base / "books", base / "home", flags
        self.folder.mkdir(exist_ok=True)
        ours = {"STEPWELL_HOME": str(self.home), "XDG_CONFIG_HOME": str(base), "STEPWELL_TOKEN": TOKEN}
        ours["XDG_CACHE_HOME"] = str(base / "cache")
        trusting = write(base / "trusting.toml", f'commands.trust_each_other = true\nalerts.token = "{HOOK_TOKEN}"\n')
        trusting.chmod(0o600)
        ours["STEPWELL_CONFIG"] = str(trusting)
        theirs = {name: value for name, value in os.environ.items() if not name.startswith(("STEPWELL_", "NEURO_"))}
        self.environment = {k: v for k, v in theirs.items() if not k.endswith("_API_KEY")} | ours | environment
        self._clients = []
        self.start()

    def start(self):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [*STEPWELL, "serve", str(self.folder), "--port", "0", *self.flags]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": self._log}
        self.process = subprocess.Popen(command, env=self.environment, text=True, **streams)
        self.link = self.process.stdout.readline().strip()
        self.url, _, token = self.link.partition("#token=")
        self.port = httpx.URL(self.url).port
        self.owner = self.client(token or TOKEN)

    def stop(self, signal=15):
        """Its exit status. It must have had nothing to complain of."""
        self.process.send_signal(signal)
        status = self.process.wait(60)
        complaints = [line for line in self.logged() if not line.startswith(self.expected)]
        assert not complaints, "\n".join(complaints)
        return status

    def logged(self):
        return os.pread(self._log.fileno(), 2**20, 0).decode().splitlines()

    def close(self):
        self.stop()
        for each in (*self._clients, self._log, self.process.stdout):
            each.close()

    def crash_and_restart(self):
        self.stop(9)
        self._log.close()
        self.process.stdout.close()
        self.start()

    def command(self, *arguments):
        return stepwell(*arguments, env=self.environment, cwd=self.folder)

    def client(self, token):
        self._clients.append(client := Client(self, token))
        return client

    def teammate(self, name):
        added = self.command("user", "add", name)
        assert added.returncode == 0, added.stderr
        return self.client(added.stdout.strip())

    def stored(self):
        return b"".join(path.read_bytes() for path in Path(self.home).rglob("*") if path.is_file())


class Client(httpx.Client):
    def __init__(self, server, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=server.url, headers=headers, timeout=60, trust_env=False, verify=False)
        self.token = token

    def send_json(self, route, **body):
        return self.post(f"/api/execute/{route}", content=json.dumps(body))

    def read(self, path, **query):
        return accepted(self.get(f"/api/{path}", params=query))

    def start(self, markdown=None, confirm="destroy", **body):
        body |= {"confirm": confirm} if confirm else {}
        given = {} if markdown is None else {"markdown": textwrap.dedent(markdown).lstrip("\n")}
        return Run(self, accepted(self.send_json("start", **given, **body))["execution_id"])


class Run:
    def __init__(self, client, run_id):
        self.client, self.id = client, run_id

    def by(self, client):
        return Run(client, self.id)

    def ask(self, route, **body):
        return self.client.send_json(route, execution_id=self.id, **body)

    def do(self, route, **body):
        return accepted(self.ask(route, **body))

    def step(self, command="step_over", **more):
        return self.do("step", command=command, **more)["state"]

    def run_to(self, step):
        self.do("breakpoint", step_id=step, action="set")
        return self.step("continue")

    def read(self, what, **query):
        return self.client.read(f"runs/{self.id}/{what}", **query)

    @property
    def state(self):
        return self.client.read(f"execute/state/{self.id}")["state"]

    def printed(self, text):
        return until(lambda: text in "".join(outputs(self.state)))

    @contextmanager
    def events(self, headers=None, **query):
        with self.client.stream("GET", f"/api/runs/{self.id}/events", params=query, headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            yield _events(response.iter_lines())


def _events(lines):
    """Each as its name, its id and its data."""
    fields = {}
    for line in lines:
        if line:
            fields.update([line.partition(": ")[::2]])
        elif "event" in fields:
            yield fields["event"], fields.get("id"), json.loads(fields["data"])
            fields = {}


def accepted(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response):
    """Its status and the field at fault, which the message must name."""
    problem = response.json()
    assert "detail" in problem and (problem["field"] or "") in problem["detail"], problem
    return response.status_code, problem["field"]


def place(state):
    return "{procedure_id}:{step_id}".format_map(state["current_step"])


def outputs(state):
    return [each["output"] for each in state["heap"]["tool_outputs"].values()]


def values(state):
    return {name: each["value"] for frame in state["stack"] for name, each in frame["variables"].items()}
