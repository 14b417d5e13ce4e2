"""The command in a process of its own, forked from one that has done the importing. That is most of a short run."""

import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

IMPORTED = (
    "pytest",  # each child imports the main module
    "stepwell.frontends.cli",
    "stepwell.frontends.terminal.session",
    "stepwell.host.shell",
    "stepwell.moo",
    "stepwell.runbook.execution",
    "stepwell.runbook.expressions",
    "stepwell.runbook.reader",
    "stepwell.runtime.bridges",
    "stepwell.runtime.resume.resuming",
)
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(list(IMPORTED))


def start(*arguments, streams=(os.devnull, os.devnull)):
    process = FORKS.Process(target=_main, args=([*map(str, arguments)], dict(os.environ), streams))
    process.start()
    return process


def stepwell(*arguments):
    """Like the one in tests.support."""
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("out", "err")]
        process = start(*arguments, streams=streams)
        try:
            process.join()
        finally:
            process.kill()
        return CompletedProcess(arguments, process.exitcode, *(path.read_text(errors="replace") for path in streams))


def _main(arguments, environment, streams):
    from stepwell.frontends.cli import main

    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate([os.devnull, *streams]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.argv = ["stepwell", *arguments]
    main()
