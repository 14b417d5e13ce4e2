import io
import os
import subprocess

import pexpect
import pytest

from tests.support import STEPWELL


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    (tmp_path / "gate").touch()  # for any command that outlived its run


@pytest.fixture
def start():
    """Start the command with no terminal, and do not wait for it."""
    processes = []

    def start(*arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen([*STEPWELL, *map(str, arguments)], text=True, **streams | options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def terminal():
    children = []

    def terminal(*arguments):
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
        child = pexpect.spawn(STEPWELL[0], [*STEPWELL[1:], *arguments], env=env, encoding="utf-8", timeout=60)
        child.logfile_read = io.StringIO()
        children.append(child)
        return child

    yield terminal
    for child in children:
        child.close(force=True)
