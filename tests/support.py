"""What tests of every part share: the real command, and skipping for a missing program."""

import shutil
import socket
import subprocess
import sys

import pytest

from tests import forked

STEPWELL = [sys.executable, "-m", "stepwell"]


def stepwell(*arguments, timeout=60, **options):
    """Run the command with no terminal. Unless it needs a process that is set up in some way, that is a fork."""
    if options.keys() <= {"cwd", "input"}:
        return forked.run(*arguments, timeout=timeout, **options)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    command = [*STEPWELL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
