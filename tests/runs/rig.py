"""Programs on disk, commands that wait to be let go, and what the store then says."""

import json
import textwrap
import time
from contextlib import closing
from pathlib import Path

import pexpect

from stepwell.history import report
from stepwell.store import Store
from tests.support import stepwell

NEVER = ("--confirm", "never")
# Says that it has begun, and ends once the file `gate` is there.
HELD = "echo held >>log; until [ -e gate ]; do sleep 0.02; done"


def write(name, text):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"))
    return name


def book(*steps, name="book.md"):
    """A paragraph for each step. One that ends in no full stop or colon is a block of commands."""
    blocks = (each if each.endswith((".", ":")) or each[0] == "#" else f"```bash\n{each}\n```" for each in steps)
    Path(name).write_text("# Book\n\n" + "\n\n".join(blocks) + "\n")
    return name


def run(*steps, flags=()):
    return stepwell("run", book(*steps), *NEVER, *flags)


def give_moo_a_shell():
    Path("executables").mkdir()
    Path(write("executables/sh", '#!/bin/sh\neval "$1"\n')).chmod(0o755)


def log():
    return Path("log").read_text().splitlines() if Path("log").exists() else []


def until(condition, pause=0.01):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "this never came about"
        time.sleep(pause)


def held(process):
    """The process, once it is in HELD."""
    until(lambda: "held" in log() or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process


def crash(process):
    held(process).kill()
    process.wait()


def open_gate():
    Path("gate").touch()


def latest():
    with closing(Store()) as store:
        return store.find()


def rendered(form, run_id=None, full=True):
    with closing(Store()) as store:
        return "".join(report.render(store, store.find(run_id), form, full))


def timeline(run_id=None):
    return json.loads(rendered("json", run_id))


def converse(child, *exchanges):
    """Answer each prompt in turn. Returns the exit status and all that was shown."""
    for prompt, answer in exchanges:
        child.expect_exact(prompt)
        child.sendline(answer)
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus, child.logfile_read.getvalue()
