"""Runs the JavaScript tests beside this file, which drive the adapter with the protocol's own client."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import STEPWELL, need

HERE = Path(__file__).parent


@pytest.mark.parametrize("file", sorted(path.name for path in HERE.glob("*.test.js")))
def test_with_the_protocols_client(file, capfd):
    node = need("node")
    if not (HERE / "node_modules/@vscode/debugadapter-testsupport").is_dir():
        pytest.skip("@vscode/debugadapter-testsupport is not installed: npm install --prefix tests/dap")
    environment = os.environ | {"STEPWELL_COMMAND": json.dumps(STEPWELL)}
    # Its output goes to pytest, which shows it even after a hang.
    assert subprocess.run([node, file], cwd=HERE, env=environment).returncode == 0
    assert re.search(r"pass [1-9]", capfd.readouterr().out)
