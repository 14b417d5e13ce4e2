"""Calls to language models, what they cost, and what can be known of models and keys without one."""

import json
import re
from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.records import record
from stepwell.engine.signals import Failure

MAX_QUOTED = 8000  # characters of one value or output in a prompt
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
THINKING_START, THINKING_END = "<thinking>\n", "\n</thinking>\n\n"
JSON_TYPES = {"string": str, "boolean": bool, "null": type(None)}


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    content: str


class Usage(NamedTuple):
    """The tokens and the cost of one call."""

    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars; None for a model with no known price
    model: str  # PROVIDER:NAME
    estimated: bool = False  # from the length of the text, since the provider's counts did not come


class ModelReply(NamedTuple):
    text: str
    usage: Usage
    thinking: tuple[str, ...] = ()
    error: str = ""  # why the text is no answer, although tokens were spent on it: refused, cut off
    warnings: tuple[str, ...] = ()  # for the person: a retired model, a parameter that was left out
    exchange: str = ""  # JSON about the HTTP request

    def answer(self) -> str:
        """The text, if it can be used."""
        if self.error:
            raise Failure(self.error, "tool")
        return self.text

    def fields(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        """The answer, checked against a schema that `object_schema` made. Not every provider enforces one."""
        text = self.answer()
        try:
            found, _ = json.JSONDecoder().raw_decode(text, text.index("{"))  # it may come in a code fence
        except (ValueError, RecursionError):
            raise Failure(f"the model's reply is not the JSON that was asked for: {text[:200]!r}", "tool") from None
        for name, shape in schema["properties"].items():
            kinds = [shape["type"]] if isinstance(shape["type"], str) else shape["type"]
            if name not in found or not any(isinstance(found[name], JSON_TYPES[kind]) for kind in kinds):
                raise Failure(f"the model's reply has no {kinds[0]} called {name}: {text[:200]!r}", "tool")
        return {name: found[name] for name in schema["properties"]}


@record
class CallModel(Effect[ModelReply]):
    """One request. If it is refused or never arrives, and so has cost nothing, that raises Failure."""

    touches_world = True
    turns: tuple[Turn, ...]
    system: str = ""
    model: str = ""  # PROVIDER:NAME, in place of the run's own
    parameters: Mapping[str, Any] = field(default_factory=dict)  # temperature, max_tokens...
    schema: Mapping[str, Any] | None = (
        None  # the JSON schema that the reply is asked to follow; see `ModelReply.fields`
    )
    stream: bool = False  # the reply goes to the output as it arrives, and then ends its line
    keys: Mapping[str, str] = field(default_factory=dict)  # that a script has put in the environment
    key_sources: Mapping[str, str] = field(default_factory=dict, compare=False)  # by provider: "local.OPENAI_API_KEY"
    may_default: bool = field(default=False, compare=False)  # with no model set, a provider's default one will do
    show_thinking: bool = field(default=False, compare=False)  # in the stream


class ListedModel(NamedTuple):
    model: str  # PROVIDER:NAME
    context_window: int | None = None
    input_price: float | None = None  # in US dollars for a million tokens
    output_price: float | None = None


@record
class ListModels(Effect[list[ListedModel]]):
    """The current hosted models, according to the installed libraries."""


class Configuration(NamedTuple):
    paths: Mapping[str, str]  # of the "folder", the "settings", and the "local" and "config" .env files
    existing: tuple[str, ...]  # which of them are there
    keys: Mapping[str, str]  # where each provider's key is, and never its value


@record
class FindConfiguration(Effect[Configuration]):
    keeps_turn = True


def object_schema(types: Mapping[str, str | list[str]]) -> dict[str, Any]:
    """For an object with just these fields, each of one or more of the `JSON_TYPES`."""
    properties = {name: {"type": kind} for name, kind in types.items()}
    return {"type": "object", "properties": properties, "required": list(types), "additionalProperties": False}


def trimmed(text: str) -> str:
    """Cut in the middle if it is long. More is kept of the end, where errors tend to be."""
    if len(text) <= MAX_QUOTED:
        return text
    head, tail = text[: MAX_QUOTED // 4], text[-MAX_QUOTED * 3 // 4 :]
    return f"{head}\n[{len(text) - MAX_QUOTED} characters left out]\n{tail}"


def quoted(label: str, text: str) -> str:
    """Outside text for a prompt: trimmed, and fenced so that it cannot end itself."""
    text = trimmed(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{label}:\n{fence}\n{text}\n{fence}"


def harmless(text: str) -> str:
    """A model's words without the control characters that would drive a terminal."""
    return CONTROLS.sub("", text)
