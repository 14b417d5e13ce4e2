"""NeuroShell's own example scripts, which .ci/kits/neuro-examples runs. The name keeps plain pytest away.

The stand-in refuses any request that its provider's documented fields and rules do not allow.
"""

import json
import os
import re
from pathlib import Path

import pytest

from tests.models.standin import Say
from tests.support import stepwell

EXAMPLES = sorted(Path(os.environ["SHARED"], "neuro/golden/examples").glob("*.neuro"))
MODEL_OPTIONS = re.compile(r"^\\[a-z-]*model-new\[(.*)\]", re.MULTILINE)


def test_all_are_there():
    assert len(EXAMPLES) == 21


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_finishes(server, monkeypatch, example):
    server.strict, server.usual = True, Say(thinking=("Let me see.",))
    keys = [name for name in server.as_every_provider if name.endswith("_KEY")]
    Path(".env").write_text("".join(f"{name}={os.environ[name]}\n" for name in keys))
    for name in keys:
        monkeypatch.delenv(name)
    result, text = stepwell("run", example), example.read_text().partition("\n\\exit")[0]

    assert result.returncode == 0, result.stderr
    assert len(server.received) == len(re.findall(r"^\\(?:send|llm-call)\b", text, re.MULTILINE))
    assert result.stdout.count("<thinking>\nLet me see.\n</thinking>\n") == len(re.findall(r"(?m)^\\send ", text))
    for unwanted in ("key-for-", "Error:", ".py:"):
        assert unwanted not in result.stdout + result.stderr
    for name, value in re.findall(r'(\w+)="?([^",]+)', "".join(MODEL_OPTIONS.findall(text))):
        if name != "catalog_id" and f"does not take {name}" not in result.stderr:
            assert all(re.search(rf': "?{value}"?[,}}]', json.dumps(each.body)) for each in server.received), name
