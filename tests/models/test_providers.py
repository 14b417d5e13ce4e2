import json
import socket
import sys
import threading

import pytest

from stepwell.engine.effects.models import object_schema
from tests.models.rig import TURNS, call, failure_of
from tests.models.standin import Refuse, Say, StandIn

# What 1000 tokens in and 200 out cost, by the providers' published prices.
PRICES = {"anthropic:claude-sonnet-4-5": 0.006, "openai:gpt-4o": 0.0045, "gemini:gemini-2.5-flash": 0.0008}
each_provider = pytest.mark.parametrize("model", PRICES)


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


@pytest.mark.parametrize("model", [*PRICES, "openai:o3-pro"])
def test_a_stream_that_breaks_is_counted_by_its_length(server, model):
    server.script.append(Say(("word " * 600,), ending=None, thinking=("hmm " * 300,)))
    reply = call(model, system="long " * 600)
    assert "cut off" in reply.error
    assert reply.usage.estimated
    assert reply.usage.input_tokens >= 1000
    assert reply.usage.output_tokens == 1400
    assert reply.usage.cost > 0


def test_a_reply_without_counts_is_counted_by_its_length(server):
    server.script.append(Say(tokens=()))
    reply = call("tiny", server.url)
    assert (reply.answer(), reply.usage) == ("Hello, world.", (14, 5, None, "local:tiny", True))


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        ("gemini:gemini-3.8-flash", "OTHER"),
        ("gemini:gemini-3.8-flash", "FINISH_REASON_UNSPECIFIED"),
        ("gemini:gemini-3.8-flash", "NOT_YET_INVENTED"),
        ("anthropic:claude-sonnet-5-5", "not_yet_invented"),
    ],
)
def test_only_a_plain_stop_is_a_whole_answer(server, model, ending):
    server.script.append(Say(ending=ending))
    assert failure_of(model).message.endswith(f"stopped before the end of its reply, for the reason {ending}")


@pytest.mark.parametrize("model", ["anthropic:claude-sonnet-5-5", "openai:gpt-4o"])
def test_pings_are_not_silence(server, model):
    server.script.append(Say(("Hello.",), pings=15))
    assert call(model, parameters={"timeout": 1.2}).answer() == "Hello."


@each_provider
def test_the_client_has_no_timeout_of_its_own(server, model, monkeypatch):
    monkeypatch.setenv("STEPWELL_MODEL_TIMEOUT", "2000")
    call(model)
    headers = server.received[0].headers
    assert float(headers.get("x-stainless-read-timeout", 2000)) == 2000
    assert "x-server-timeout" not in headers


@pytest.mark.parametrize("model", [*PRICES, "openai:o3-pro"])
def test_thinking_is_shown_apart_from_the_answer(server, model):
    server.usual, shown, hidden = Say(thinking=("Let me", " see.")), [], []
    reply = call(model, write=shown.append, show_thinking=True)
    call(model, write=hidden.append)
    assert (reply.text, reply.thinking) == ("Hello, world.", ("Let me see.",))
    assert b"".join(shown) == b"<thinking>\nLet me see.\n</thinking>\n\nHello, world.\n"
    assert b"".join(hidden) == b"Hello, world.\n"


def test_a_retired_model_names_its_successor(server):
    notice = "openai:o4-mini was retired on 2026-10-23; its successor is openai:gpt-5.6-terra"
    server.script += [Say(), Refuse(404)]
    assert call("openai:o4-mini").warnings == (notice,)
    assert failure_of("openai:o4-mini").message.endswith(notice)
    assert call("local:o4-mini", server.url).warnings == ()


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


@pytest.mark.parametrize("model", [*PRICES, "openai:o3-pro", "local:tiny", None])
def test_nothing_that_is_held_for_a_provider_goes_to_a_chosen_address(server, model, monkeypatch):
    headers = "X-Gateway: private\nAuthorization: Bearer private\nUser-Agent: private\nanthropic-beta: private"
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, headers)
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("STEPWELL_MODEL_API_KEY", "its-own")
    call(model, server.root if "gemini" in str(model) else server.url).answer()
    assert "private" not in str(server.received) + str(server.listings)
    assert "its-own" in str(server.received[0].headers)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_providers_own_gateway_gets_its_custom_headers(server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Gateway: private")
    call(f"{provider}:any")
    assert server.received[0].headers["x-gateway"] == "private"


def test_a_password_in_the_address_is_sent_and_not_recorded(server):
    reply = call("tiny", server.url.replace("//", "//me:sesame@"))
    assert server.received[0].headers["authorization"] == "Basic bWU6c2VzYW1l"
    assert json.loads(reply.exchange)["http_request"]["url"] == f"{server.url}/chat/completions"


@each_provider
def test_a_redirect_takes_the_key_nowhere(server, model):
    with StandIn() as other:
        server.script.append(Refuse(307, headers={"Location": f"{other.url}/messages"}))
        assert "redirects are not followed" in failure_of(model).message
        assert not other.received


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
