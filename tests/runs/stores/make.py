"""Writes a store of runs that stopped in every way, as format-N.db beside this file. Once released, it never changes.

It uses only the command line and the Python API, so any release can run it. It needs root, for namespaces in which
the store names no real machine and a crash leaves no process behind:

    unshare --uts --mount --pid --fork --mount-proc python tests/runs/stores/make.py

The pages write no files. Those that fail or crash get further once MENDED is in the environment.
"""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import stepwell

HERE = Path(__file__).resolve().parent
PAGES, HOME = Path("/srv/runbooks"), Path("/srv/store")


def run(page, *flags):
    """A page that crashes kills the process that VICTIM names."""
    command = [sys.executable, "-m", "stepwell", "run", page, "--confirm", "never", *flags]
    subprocess.run(["sh", "-c", 'VICTIM=$$ exec "$@"', "sh", *command], stdin=subprocess.DEVNULL, check=False)


def debug(page):
    with stepwell.Debugger(page, confirm="change") as debugger:
        debugger.continue_()
        debugger.answer("answer", "red")
        debugger.answer("answer", "large")
        debugger.execute("!typed=by-hand")
        debugger.set_breakpoint("main:step_3")
        debugger.answer("edit", "echo in its place")
        debugger.set_variable("edited", "too")
        debugger.jump("main:step_4")


def stay(page):
    """Stays in a shell, leaves it, retries a failed wait, and is aborted at a later failure."""
    with stepwell.Debugger(page, confirm="never") as debugger:
        debugger.continue_()
        debugger.answer("yes")
        debugger.answer("here" if "'here'" in str(debugger.state["question"]) else "skip")
        at_the_wait, line = iter(("retry", "skip")), 0
        while line != 16:
            while debugger.status != "error":
                debugger.continue_()
            line = debugger.state["error_state"]["line"]
            debugger.answer(next(at_the_wait) if line == 15 else "abort")


def main():
    socket.sethostname("host")
    subprocess.run(["mount", "-t", "tmpfs", "none", "/srv"], check=True)
    shutil.copytree(HERE / "pages", PAGES)
    os.chdir(PAGES)
    Path("executables").mkdir()
    Path("executables/sh").write_text('#!/bin/sh\neval "$1"\n')
    Path("executables/sh").chmod(0o755)
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, STEPWELL_HOME=str(HOME))

    for page in ("finished", "waiting", "crashed", "loop", "call", "tasks", "target"):
        run(f"{page}.md")
    run("failed.md", "--var", "pin=123456")
    run("hosts.md", "--on", "env SIDE=a sh", "--on", "env SIDE=b sh", "--parallel", "1")
    for page in ("cut.neuro", "chat.neuro", "cut.moo"):
        run(page)
    debug("debugged.md")
    stay("stayed.md")

    with closing(sqlite3.connect(HOME / "stepwell.db")) as database:
        target = HERE / f"format-{database.execute('PRAGMA user_version').fetchone()[0]}.db"
        target.unlink(missing_ok=True)
        database.execute("VACUUM INTO ?", (str(target),))
    with closing(sqlite3.connect(target)) as database:
        database.execute("PRAGMA journal_mode = WAL")


if __name__ == "__main__":
    main()
