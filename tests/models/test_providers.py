import asyncio
import json
import os
import socket
import sys
import threading
from pathlib import Path

import pytest

from stepwell.engine.effects.models import CallModel, Turn, object_schema
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.models import Models
from tests.models.standin import Refuse, Say

# What 1000 tokens in and 200 out cost, by the providers' published prices.
PRICES = {"anthropic:claude-sonnet-4-5": 0.006, "openai:gpt-4o": 0.0045, "gemini:gemini-2.5-flash": 0.0008}
TURNS = (Turn("user", "first question"), Turn("assistant", "first answer"), Turn("user", "second question"))
each_provider = pytest.mark.parametrize("model", PRICES)


def call(model, url=None, write=None, step_timeout=None, **fields):
    async def perform():
        models = Models(HostSettings(Path.cwd(), os.environ, None, step_timeout, model, url))
        try:
            return await models.perform(CallModel(TURNS, stream=bool(write), **fields), EffectContext(1, write, print))
        finally:
            await models.close()

    return asyncio.run(perform())


def failure_of(*arguments, **fields):
    with pytest.raises(Failure) as caught:
        call(*arguments, **fields).answer()
    assert "\n" not in caught.value.message
    return caught.value


@each_provider
def test_a_reply_with_its_usage_and_cost(server, model):
    reply = call(model, system="the system prompt", parameters={"temperature": 0.25, "max_tokens": 77})
    assert (reply.answer(), reply.usage) == ("Hello, world.", (1000, 200, pytest.approx(PRICES[model]), model, False))
    ((_, headers, body),) = server.received
    assert f"key-for-{model.partition(':')[0]}" in str(headers)
    assert str(headers).count("key-for") == 1
    for expected in ("the system prompt", *(turn.content for turn in TURNS), "0.25", "77"):
        assert expected in json.dumps(body)


@each_provider
def test_a_reply_is_shown_while_it_is_still_coming(server, model):
    seen, shown = threading.Event(), []
    server.script.append(Say(("one\x1b", " two"), hold=seen))
    call(model, write=lambda piece: (shown.append(piece), seen.set()))
    assert shown == [b"one", b" two", b"\n"]


@each_provider
@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "rejected the request"),
        (401, "did not accept the key in"),
        (404, "was not found"),
        (429, "is rate limited"),
        (500, "failed"),
        (503, "is unavailable"),
    ],
)
def test_an_error_is_explained_and_not_retried(server, model, status, words):
    server.script.append(Refuse(status))
    failure = failure_of(model)
    assert failure.message.startswith(f"{model} {words}")
    assert "the provider's own words" in failure.message
    assert (failure.status, len(server.received)) == (status, 1)


@each_provider
def test_a_rate_limit_says_how_long_to_wait(server, model):
    server.script.append(Refuse(429, headers={"Retry-After": "7"}))
    assert "try again in 7 s" in failure_of(model).message


@each_provider
@pytest.mark.parametrize(("ending", "words"), [("length", "was cut off at its limit"), ("refusal", "refused")])
def test_a_reply_that_is_no_answer_still_counts_its_tokens(server, model, ending, words):
    server.script.append(Say(ending=ending))
    reply = call(model)
    assert words in reply.error
    assert reply.usage[:2] == (1000, 200)


@each_provider
@pytest.mark.parametrize("action", [Say(ending=None), Say(()), b"<html>a proxy's page</html>", b""], ids=str)
def test_half_a_reply_or_none_is_an_error(server, model, action):
    server.script.append(action)
    assert failure_of(model).message.startswith(model)


@each_provider
def test_silence_times_out(server, model):
    server.script.append(Say(hold=threading.Event()))
    assert failure_of(model, parameters={"timeout": 0.2}).message == f"{model} timed out after 0.2 s"


def test_the_step_timeout_covers_a_model(server):
    server.script.append(Say(hold=threading.Event()))
    assert "timed out after 0.1 s" in failure_of("tiny", server.url, step_timeout=0.1).message


@each_provider
def test_a_server_that_is_down(server, model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "cannot be reached" in failure_of(model, f"http://127.0.0.1:{closed.getsockname()[1]}").message


@pytest.mark.parametrize("model", [*PRICES, "tiny", "anthropic:claude-without-schemas"])
def test_a_schema_goes_with_the_request(server, model):
    server.will_say({"pod_name": "db-0"})
    schema = object_schema({"pod_name": "string"})
    assert call(model, server.url if model == "tiny" else None, schema=schema).fields(schema) == {"pod_name": "db-0"}
    assert "pod_name" in json.dumps(server.received[0].body)


@pytest.mark.parametrize("model", [*PRICES, "local:gpt-4o"])
def test_no_providers_key_goes_to_a_chosen_address(server, model, monkeypatch):
    url = server.root if model.startswith("gemini") else server.url
    call(model, url)
    monkeypatch.setenv("STEPWELL_MODEL_API_KEY", "its-own")
    call(model, url)
    assert "key-for" not in str(server.received)
    assert "its-own" in str(server.received[1].headers)


def test_a_key_that_the_provider_repeats_is_not_shown(server):
    server.script.append(Refuse(401, "key-for-openai is wrong"))
    assert failure_of("openai:gpt-4o").message.endswith("OPENAI_API_KEY: [key] is wrong")


def test_a_cost_is_unknown_and_never_zero(server):
    models = (("openai:not-on-the-list", None), ("local:gpt-4o", server.url))
    assert [call(*model).usage.cost for model in models] == [None] * 2


def test_other_parameters_go_to_the_provider(server):
    call("openai:gpt-4o", parameters={"service_tier": "flex"})
    call("gemini:gemini-2.5-flash", parameters={"thinking_config": {"thinking_budget": 321}})
    assert server.received[0].body["service_tier"] == "flex"
    assert "321" in json.dumps(server.received[1].body)


def test_an_address_alone_means_the_one_model_there(server):
    assert call(None, server.url).usage.model == "local:tiny"
    server.models = ["a", "b"]
    assert failure_of(None, server.url).message.endswith("--model: a, b")


def test_a_missing_extra_says_what_to_install(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai.direct", None)
    assert "stepwell[llm]" in failure_of("openai:gpt-4o").message
