"""Against a real model, which .ci/kits/local-model serves. The file's name keeps plain pytest from collecting it.

The model is tiny, so these check the plumbing and not its judgement.
"""

import json
import os
import re
from urllib.request import Request, urlopen

import pytest

from tests.commands.rig import script
from tests.support import stepwell

URL = os.environ["LOCAL_MODEL_URL"]
SYSTEM, QUESTION = "Answer in one sentence.", "What is the capital of France?"


def asked_directly():
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": QUESTION}]
    body = json.dumps({"model": "smol", "messages": messages, "temperature": 0}).encode()
    with urlopen(
        Request(f"{URL}/chat/completions", body, {"Content-Type": "application/json"}), timeout=60
    ) as response:
        return json.load(response)


@pytest.mark.parametrize("model", ["local:smol", "anthropic:smol"])
def test_send_gives_the_servers_own_reply_and_counts(model):
    lines = (
        r"\silent \model-new[temperature=0] exact",
        rf"\silent \session-new[system={SYSTEM}]",
        rf"\send {QUESTION}",
    )
    result = stepwell("run", "-c", "\n".join([*lines, "${1}"]), "--model", model, "--model-url", URL)
    direct = asked_directly()
    text, usage = direct["choices"][0]["message"]["content"], direct["usage"]
    assert "Paris" in text
    assert result.stdout == f"{text}\n{text}\n"
    assert f"({usage['prompt_tokens']} in, {usage['completion_tokens']} out), cost unknown" in result.stderr


def test_a_cut_off_reply_is_an_error_that_still_counts():
    text = "\\model-new[max_tokens=3] short\n\\try \\send Tell me a long story.\n\\get _error"
    result = stepwell("run", "-c", text, "--model-url", URL)
    assert "_error = local:smol was cut off" in result.stdout
    assert " in, 3 out)" in result.stderr


def test_extract_fills_its_variables(tmp_path):
    listing = 'Set **listing** to `"name: web-7, state: Running"`.'
    book = tmp_path / "book.md"
    script(book, "# Book", listing, "", "Extract **name** and **state** from **listing**.", "", 'Say "$name|$state".')
    result = stepwell("run", book, "--model", "smol", "--model-url", URL)
    assert result.stdout == "web-7|Running\n", result.stderr
    assert re.search(r"\([1-9]\d* in, [1-9]\d* out\)", result.stderr)
