import io
import os
import shlex

import pexpect
import pytest

from tests.alerts.rig import Site
from tests.support import STEPWELL


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Site() as site:
        yield site


@pytest.fixture
def terminal(here):
    """Runs a shell's line, in which {} is stepwell, on a terminal."""
    children = []

    def terminal(line):
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
        arguments = ["-c", line.format(shlex.join(STEPWELL))]
        children.append(child := pexpect.spawn("bash", arguments, env=environment, encoding="utf-8", timeout=30))
        child.logfile_read = io.StringIO()
        return child

    yield terminal
    for child in children:
        child.close(force=True)
