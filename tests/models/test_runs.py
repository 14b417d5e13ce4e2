"""Models in whole runs: in scripts and runbooks, and what is counted and recorded."""

import json

import pexpect
import pytest

from stepwell.engine.effects import advice
from stepwell.engine.effects.models import MAX_QUOTED, ModelReply, Usage, object_schema, quoted, trimmed
from stepwell.engine.effects.people import Consent, Doubt, Recover
from stepwell.engine.frames import Variable
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from tests.commands.rig import script
from tests.models.standin import Say
from tests.support import STEPWELL, stepwell

MODEL = ("--model", "openai:gpt-4o")
EXTRACT = ("# Book", 'Set **listing** to `"db-0 Running"`.', "", "Extract **name** and **state** from **listing**.")


def reply(value):
    return ModelReply(value if isinstance(value, str) else json.dumps(value), Usage(1, 1, None, "local:x"))


def test_a_budget_stops_a_run_and_resuming_asks_nothing_twice(server):
    server.will_say("first reply", "second reply")
    stopped = stepwell("run", "-c", "\\send one\n\\try \\send two\n\\echo ${3}", *MODEL, "--max-tokens", "1200")
    assert (stopped.stdout, stopped.returncode, len(server.received)) == ("first reply\n", 3, 1)
    resumed = stepwell("resume", "--max-tokens", "5000")
    assert (resumed.stdout, len(server.received)) == ("second reply\nfirst reply\n", 2)
    assert "2400 tokens (2000 in, 400 out), cost $0.009" in resumed.stderr


@pytest.mark.parametrize("limit", [("--max-tokens", "1000"), ("--max-cost", "0.01")])
def test_broken_streams_use_up_a_budget(server, limit):
    server.usual = Say(("word " * 600,), ending=None)
    result = stepwell("run", "-c", "\\try \\send one\n" * 5, *MODEL, *limit)
    assert (result.returncode, len(server.received)) == (3, 1)


def test_send_has_a_default_model_and_no_library_speaks_for_itself(server):
    lines = (r"\send one", r"\model-new[catalog_id=O4MC, temperature=0.5] old", r"\send two", r"\send three")
    result = stepwell("run", "-c", "\n".join(lines))
    assert [each.body["model"] for each in server.received] == ["gpt-5.6-terra", "o4-mini", "o4-mini"]
    for words in ("no model is set, so openai:gpt-5.6-terra answers", "was retired on", "does not take temperature"):
        assert result.stderr.count(words) == 1
    assert ".py:" not in result.stderr


def test_a_runbook_asks_with_secrets_masked_and_output_trimmed(server, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    server.will_say("$(touch ran) the disk")
    collect = "Run `echo $DB_PASSWORD; seq 20000` and save as **log**."
    ask = 'Ask the model "Why did it crash?" about **log** and save as **cause**.'
    script("book.md", "# Book", collect, "", ask, "", 'Say "cause: $cause".')
    result = stepwell("run", "book.md", "--yes", *MODEL)
    assert result.stdout.endswith("cause: $(touch ran) the disk\n")
    sent = server.received[0].body["messages"][-1]["content"]
    assert all(part in sent for part in ("[secret:DB_PASSWORD]", "20000", "Why did it crash?"))
    assert "hunter2" not in sent
    assert len(sent) < MAX_QUOTED + 200


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"name": "db-0", "state": "Running"}, "db-0 is Running"),
        ({"name": "db-0", "state": None}, "the model found no state in listing"),
    ],
)
def test_extract(server, answer, outcome):
    server.will_say(answer)
    script("book.md", *EXTRACT, "", 'Say "$name is $state".')
    result = stepwell("run", "book.md", *MODEL)
    assert outcome in result.stdout + result.stderr
    assert server.received[0].body["response_format"]["json_schema"]["schema"]["required"] == ["name", "state"]


def test_with_no_model_a_runbook_sends_nothing_and_says_how_to_set_one(server):
    script("book.md", *EXTRACT)
    script("fence.md", "# Book", "```neuro", r"\send hello", "```")
    for result in (stepwell("run", "book.md"), stepwell("run", "fence.md", "--yes")):
        assert (result.returncode, result.stdout) == (1, "")
        assert "no model is set: give --model" in result.stderr
    assert not server.received


def test_a_person_can_stand_in_for_the_model(server):
    script("book.md", *EXTRACT, "", 'Say "$name is $state".')
    with pexpect.spawn(STEPWELL[0], [*STEPWELL[1:], "run", "book.md"], encoding="utf-8", timeout=60) as terminal:
        for question, answer in (("abort:", "m"), ("result:", "db-0"), ("name [db-0]", ""), ("state", "up")):
            terminal.expect_exact(question)
            terminal.sendline(answer)
        terminal.expect(pexpect.EOF)
        assert "db-0 is up" in terminal.before


@pytest.mark.parametrize(
    "text", ["no JSON", "{", '{"b": "x"}', '{"a": 1}', '{"a": null}', '{"a":' + "[" * 9999], ids=len
)
def test_a_reply_is_checked_against_its_schema(text):
    with pytest.raises(Failure, match="the model's reply"):
        reply(text).fields(object_schema({"a": "string"}))


def test_json_may_come_wrapped_and_gives_only_what_was_asked_for():
    assert reply('```json\n{"a": "x", "PATH": "/"}\n```').fields(object_schema({"a": "string"})) == {"a": "x"}


def test_text_is_trimmed_only_over_the_limit_and_cannot_close_its_fence():
    assert trimmed("x" * MAX_QUOTED) == "x" * MAX_QUOTED
    assert "[1 characters left out]" in trimmed("x" * (MAX_QUOTED + 1))
    assert quoted("log", "```\nout") == "log:\n````\n```\nout\n````"


def test_judging():
    question = Consent(Place("book.md", 3), doubts=(Doubt("condition", "If the disk is full"),))
    (turn,) = advice.judgement_request(question, "Use% 99", {"host": Variable("db1")}).turns
    assert all(part in turn.content for part in ("If the disk is full", "Use% 99", "host = db1"))
    assert advice.read_judgement(reply({"reason": "It is\nat 99%.", "holds": True})) == (True, "It is at 99%.")
    assert advice.read_judgement(reply({"reason": "", "holds": None})).holds is None
    with pytest.raises(Failure):
        advice.read_judgement(reply({"reason": "", "holds": "no"}))


def test_explaining():
    (turn,) = advice.explanation_request(Recover(Failure("exit status 2"), None, "ls /x"), "no such file").turns
    assert all(part in turn.content for part in ("exit status 2", "ls /x", "no such file"))
    assert advice.read_explanation(reply({"explanation": "Gone.", "command": "ls\r /"})) == ("Gone.", "ls /")
    assert advice.read_explanation(reply({"explanation": "Gone.", "command": None})).command == ""


def test_a_script_can_set_a_key_but_not_an_address(server, monkeypatch):
    monkeypatch.setenv("SPARE_API_KEY", "the-spare-key")
    settings = rf"\set-env[OPENAI_API_KEY=${{#os.SPARE_API_KEY}}, OPENAI_BASE_URL={server.root}/other]"
    result = stepwell("run", "-c", f"\\get-env SPARE_API_KEY\n{settings}\n\\send hi", *MODEL)
    (received,) = server.received
    assert (received.headers["authorization"], "other" in received.path) == ("Bearer the-spare-key", False)
    assert "the-spare-key" not in result.stdout + stepwell("report", "--format", "json").stdout
