"""Checks a request against what its provider documents: the fields in its own SDK's types, and its rules for them."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

SAMPLING = {"temperature", "top_p", "top_k"}
OPENAI_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9]")


def faults(path, headers, body):
    """What the provider would refuse in this request."""
    if "streamGenerateContent" in path:
        return list(_gemini(body))
    check = {"/v1/messages": _anthropic, "/v1/chat/completions": _chat, "/v1/responses": _responses}
    return list(check[path.split("?")[0]](headers, body))


def _anthropic(headers, body):
    from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming

    allowed = SAMPLING if headers.get("anthropic-version") == "2023-06-01" else ()
    yield from _against(MessageCreateParamsStreaming, {key: body[key] for key in body if key not in allowed})
    if budget := body.get("thinking", {}).get("budget_tokens"):
        if not 1024 <= budget < body["max_tokens"]:
            yield "budget_tokens must be at least 1024, and less than max_tokens"
        if body.get("temperature", 1) != 1 or "top_k" in body or body.get("top_p", 1) < 0.95:
            yield "thinking does not go with these sampling settings"


def _chat(headers, body):
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    yield from _against(CompletionCreateParamsStreaming, body)
    yield from _openai_rules(body)


def _responses(headers, body):
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    yield from _against(ResponseCreateParamsStreaming, body)
    yield from _openai_rules(body)


def _openai_rules(body):
    if OPENAI_REASONING_MODEL.match(body["model"]):
        if "max_tokens" in body or "top_p" in body or body.get("temperature", 1) != 1:
            yield "a reasoning model takes neither max_tokens nor sampling settings"
    elif body.keys() & {"reasoning", "reasoning_effort"}:
        yield "this model does not reason"


def _gemini(body):
    from google.genai import types
    from pydantic import TypeAdapter, ValidationError

    fields = {
        "contents": list[types.Content],
        "systemInstruction": types.Content,
        "generationConfig": types.GenerationConfig,
        "safetySettings": list[types.SafetySetting],
    }
    for name, value in body.items():
        try:
            TypeAdapter(fields[name]).validate_python(value)
        except (KeyError, ValidationError) as error:
            yield f"{name}: {error}"


def _against(kind, body):
    hints = _hints(kind)
    yield from (f"unknown field {name}" for name in body if name not in hints)
    yield from (f"bad value for {name}" for name in body if name in hints and not _fits(body[name], hints[name]))


@cache
def _hints(kind):
    return get_type_hints(kind)


def _fits(value, hint):
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (Any, object):
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(hint):
        return isinstance(value, dict) and not any(_against(hint, value))
    if hint in (str, int, float, bool, NoneType):
        return type(value) is hint or (hint is float and type(value) is int)
    if origin in (dict, Mapping):
        return isinstance(value, dict)
    if origin is not None and issubclass(origin, Iterable):
        return isinstance(value, list) and all(_fits(item, arguments[0]) for item in value)
    return False
