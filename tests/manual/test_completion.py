import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support import stepwell


@pytest.mark.parametrize(("typed", "offered"), [("stepwell res", "resume"), ("stepwell run --read", "--read-only")])
def test_bash_completes_commands_and_options(typed, offered):
    script = f"""
        eval "$(stepwell completion bash)"
        COMP_WORDS=({typed}) COMP_CWORD={typed.count(" ")}
        _stepwell_completion stepwell
        echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env={**os.environ, "PATH": path})
    assert done.stdout.split() == [offered], done.stderr


def test_version():
    assert version("stepwell") in stepwell("--version").stdout
