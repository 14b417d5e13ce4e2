"""The command in a process of its own, forked from one that has done the importing. That is most of a short run."""

import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired
from tempfile import TemporaryDirectory

IMPORTED = (
    "pytest",  # each child imports the main module
    "msgspec",
    "stepwell.boil",
    "stepwell.frontends.cli",
    "stepwell.frontends.terminal.prose",
    "stepwell.frontends.terminal.session",
    "stepwell.history.report.timeline",
    "stepwell.host.consoles.performer",
    "stepwell.host.shell",
    "stepwell.moo.scripts.script",
    "stepwell.runbook.execution",
    "stepwell.runbook.expressions",
    "stepwell.runbook.reader",
    "stepwell.runtime.bridges",
    "stepwell.runtime.resume.resuming",
    "stepwell.shellsyntax.consoles.sql_risk",
)
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(list(IMPORTED))


def start(*arguments, streams=(os.devnull,) * 3, cwd=None):
    """`streams` are the files for its stdin, stdout and stderr."""
    process = FORKS.Process(target=_main, args=([*map(str, arguments)], dict(os.environ), streams, cwd))
    process.start()
    return process


def run(*arguments, timeout, cwd=None, input=""):
    with TemporaryDirectory() as folder:
        given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
        given.write_text(input)
        process = start(*arguments, streams=(given if input else os.devnull, out, err), cwd=cwd)
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise TimeoutExpired(arguments, timeout)
        finally:
            process.kill()
        return CompletedProcess(arguments, process.exitcode, *(each.read_text(errors="replace") for each in (out, err)))


def _main(arguments, environment, streams, cwd):
    from stepwell.frontends.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd or ".")
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND if descriptor else os.O_RDONLY), descriptor)
    sys.argv, sys.stdin = ["stepwell", *arguments], open(0, closefd=False)  # noqa: SIM115
    main()
