"""Servers with a configuration file, and their users."""

import re
from contextlib import contextmanager
from pathlib import Path

from stepwell.service.access import tokens
from stepwell.store import Store
from stepwell.store.users import Users
from tests.web.rig import Server, accepted, write

TRUSTING = "[commands]\ntrust_each_other = true\n"


def configured(base, text, name="stepwell.toml"):
    path = write(base / name, text)
    path.chmod(0o600)
    return str(path)


@contextmanager
def serving(base, config, *flags, **environment):
    server = Server(base, "--config", configured(base, config), *flags, **environment)
    try:
        yield server
    finally:
        server.close()


def member(server, name, *groups):
    """As `stepwell user add` does, without a process."""
    store = Store(server.home, url=server.environment.get("STEPWELL_DATABASE_URL", ""))
    Users(store).add(name, groups)
    token = tokens.issue(Users(store), name)[1]
    store.close()
    return server.client(token)


def awaited(state):
    """The open request for approval."""
    assert (state["question"] or {}).get("kind") == "approval", (state["question"], state["error_state"])
    return state["question"]


def decide(client, run, question, verdict="approve", **more):
    body = {"approval": question["approval"], "verdict": verdict, **more}
    return client.post(f"/api/runs/{run.id}/approval", json=body)


def pending(client):
    return {each["run"]["id"]: each for each in accepted(client.get("/api/approvals"))["approvals"]}


def manual(tag):
    """The deployment page's block with this tag."""
    page = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    return re.search(rf"(?ms)^```{tag}\n(.*?)^```", page)[1]
