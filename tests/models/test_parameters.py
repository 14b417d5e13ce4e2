"""Each parameter reaches the provider in that provider's own field, or a warning says that it did not."""

import pytest

from tests.models.documented import faults
from tests.models.rig import call

CLAUDE, ADAPTIVE_CLAUDE = "anthropic:claude-haiku-4-5", "anthropic:claude-sonnet-5-5"
GEMINI, GPT = "gemini:gemini-3.8-flash", "openai:gpt-5.6-terra"
THOUGHTS = "generationConfig.thinkingConfig"


def field(body, path):
    for name in path.split("."):
        body = body.get(name, {})
    return body


def snake_case(value):
    """Google's API takes both spellings."""
    if not isinstance(value, dict):
        return value
    return {"".join(f"_{c.lower()}" if c.isupper() else c for c in key): item for key, item in value.items()}


@pytest.mark.parametrize(
    ("model", "parameters", "path", "value"),
    [
        (CLAUDE, {"thinking_budget": 2000}, "thinking", {"type": "enabled", "budget_tokens": 2000}),
        (CLAUDE, {"thinking_budget": 0}, "thinking.budget_tokens", {}),
        (CLAUDE, {"reasoning_effort": "low"}, "thinking.budget_tokens", 2048),
        (CLAUDE, {"max_output_tokens": 77}, "max_tokens", 77),
        (CLAUDE, {"stop_sequences": ["END"]}, "stop_sequences", ["END"]),
        (ADAPTIVE_CLAUDE, {"reasoning_effort": "high"}, "output_config.effort", "high"),
        (ADAPTIVE_CLAUDE, {"thinking_budget": -1}, "thinking.type", "adaptive"),
        (ADAPTIVE_CLAUDE, {"reasoning_summary": "auto"}, "thinking.display", "summarized"),
        (GEMINI, {"thinking_budget": 4096}, THOUGHTS, {"thinking_budget": 4096, "include_thoughts": True}),
        (GEMINI, {"thinking_budget": 0}, THOUGHTS, {"thinking_budget": 0, "include_thoughts": False}),
        (GEMINI, {"reasoning_effort": "low"}, THOUGHTS, {"thinking_level": "LOW", "include_thoughts": True}),
        (GEMINI, {"max_completion_tokens": 77, "max_tokens": 99}, "generationConfig.maxOutputTokens", 77),
        (GPT, {"reasoning_effort": "high"}, "reasoning_effort", "high"),
        (GPT, {"max_tokens": 77}, "max_completion_tokens", 77),
        (GPT, {"max_output_tokens": 77}, "max_output_tokens", 77),
        (GPT, {"reasoning_effort": "low", "reasoning_summary": "detailed"}, "reasoning.effort", "low"),
        (GPT, {"reasoning_summary": "detailed"}, "reasoning.summary", "detailed"),
        (GPT, {"reasoning_summary": "auto"}, "store", False),
    ],
    ids=str,
)
def test_a_parameter_is_translated(server, model, parameters, path, value):
    server.strict = True
    assert call(model, parameters=parameters).warnings == ()
    assert snake_case(field(server.received[0].body, path)) == value


@pytest.mark.parametrize(
    ("model", "parameters", "words"),
    [
        (ADAPTIVE_CLAUDE, {"thinking_budget": 8192}, "8192 became reasoning_effort=medium"),
        (ADAPTIVE_CLAUDE, {"temperature": 0.5}, "does not take temperature"),
        (CLAUDE, {"presence_penalty": 1.0, "seed": 1}, "does not take presence_penalty, seed"),
        (CLAUDE, {"thinking_budget": 2000, "temperature": 0.5}, "does not take temperature"),
        (GEMINI, {"thinking_budget": 500, "reasoning_effort": "high"}, "reasoning_effort is left out"),
        (GEMINI, {"temprature": 0.5}, "does not take temprature"),
        (GPT, {"thinking_budget": 20000}, "20000 became reasoning_effort=high"),
        (GPT, {"top_p": 0.5}, "does not take top_p"),
        ("openai:gpt-4o", {"top_k": 5}, "does not take top_k"),
    ],
    ids=str,
)
def test_a_parameter_that_does_not_go_as_written_is_named(server, model, parameters, words):
    server.strict = True
    (warning,) = call(model, parameters=parameters).warnings
    assert words in warning


@pytest.mark.parametrize("model", ["llama3:8b", "gpt-oss:20b", "openai:llama3"])
@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_local_server_gets_the_limit_that_ollama_reads(server, model, name):
    call(model, server.url, parameters={name: 77, "reasoning_effort": "low"})
    body = server.received[0].body
    assert (body["max_tokens"], body["reasoning_effort"], "max_completion_tokens" in body) == (77, "low", False)


def test_a_local_server_gets_top_k(server):
    assert call("tiny", server.url, parameters={"top_k": 5}).warnings == ()
    assert server.received[0].body["top_k"] == 5


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages", {"model": "m", "thinking_budget": 2000}),
        ("/v1/messages", {"model": "m", "max_tokens": 4000, "thinking": {"type": "enabled", "budget": 2000}}),
        ("/v1/chat/completions", {"model": "o3", "reasoning_summary": "auto"}),
        ("/v1/responses", {"model": "o3", "reasoning": {"effort": "much"}}),
        ("/v1beta/models/m:streamGenerateContent", {"generationConfig": {"thinkingBudget": 1}}),
    ],
    ids=str,
)
def test_the_strict_stand_in_refuses_what_is_not_documented(path, body):
    assert len(faults(path, {}, body)) == 1
