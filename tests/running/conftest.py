import io
import os
import textwrap

import pexpect
import pytest

from tests.running.rig import Page
from tests.support import STEPWELL, stepwell

# A shell on "another host": it knows its name, and nothing of ours.
SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do [ "$1" = -o ] && shift; shift; done
host=$1; shift
[ -e "down-$host" ] && { echo "ssh: connect to host $host: Connection refused" >&2; exit 255; }
exec env -i PATH="$PATH" ON="$host" bash -c "${*:-bash}"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write(folder):
    def write(text, name="book.md"):
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
        return name

    return write


@pytest.fixture
def run(write):
    """Run a runbook with nobody there, and by default with consent to everything."""

    def run(text, *flags, consent=("--confirm", "never"), **options):
        done = stepwell("run", write(text), *consent, *flags, **options)
        assert "internal error" not in done.stderr, done.stderr
        done.lines = done.stdout.splitlines()
        return done

    return run


@pytest.fixture
def terminal(write):
    children = []

    def terminal(text, *flags, **environment):
        arguments = [*STEPWELL[1:], "run", write(text), *flags]
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", **environment}
        children.append(child := pexpect.spawn(STEPWELL[0], arguments, env=env, encoding="utf-8", timeout=40))
        child.logfile_read = io.StringIO()
        return child

    yield terminal
    for child in children:
        child.close(force=True)


@pytest.fixture
def ssh(folder, monkeypatch):
    (folder / "bin").mkdir()
    (folder / "bin/ssh").write_text(SSH)
    (folder / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")


@pytest.fixture
def page():
    return Page()
