"""Named models: which one to call, and with what parameters."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from stepwell.commands.calls import Call, command
from stepwell.commands.chat_state import clean_name, search
from stepwell.commands.chats.changes import new_id, shown, timestamp
from stepwell.commands.chats.codes import CODES
from stepwell.engine.effects.providers import ANTHROPIC, GEMINI, LOCAL, OPENAI, Provider, split_model
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

# Each numeric parameter that is translated for the provider: its type, and its lowest and highest values.
RANGES: Mapping[str, tuple[type[int] | type[float], float, float]] = MappingProxyType(
    {
        "temperature": (float, 0, 2),
        "max_tokens": (int, 1, math.inf),
        "max_output_tokens": (int, 1, math.inf),
        "max_completion_tokens": (int, 1, math.inf),
        "thinking_budget": (int, -1, math.inf),
        "top_p": (float, 0, 1),
        "top_k": (int, 1, math.inf),
        "presence_penalty": (float, -2, 2),
        "frequency_penalty": (float, -2, 2),
        "timeout": (float, 0.001, math.inf),
    }
)
CHOICES: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {
        "reasoning_effort": ("none", "minimal", "low", "medium", "high", "xhigh", "max"),
        "reasoning_summary": ("auto", "concise", "detailed", "none"),
    }
)
NOT_PARAMETERS = ("catalog_id", "model", "description")
OPTIONS = " ".join((*NOT_PARAMETERS, *RANGES, *CHOICES))


class NamedModel(NamedTuple):
    id: str
    name: str
    model: str  # PROVIDER:NAME, or empty for the one that the run was given
    parameters: Mapping[str, Any]
    description: str
    created: str

    @property
    def provider(self) -> str:
        return self.model.rpartition(":")[0].partition(":")[0]

    @property
    def base(self) -> str:
        return self.model.split(":", 1)[-1]

    def __str__(self) -> str:
        return f"'{self.name}' (ID: {self.id[:8]}, {self.model or 'the model of the run'})"


@dataclass
class NamedModels:
    all: list[NamedModel] = field(default_factory=list)
    active_id: str = ""

    @property
    def active(self) -> NamedModel | None:
        return next((model for model in self.all if model.id == self.active_id), None)


@command("model-new", "NAME", options=OPTIONS, any_options=True)
def new(call: Call) -> Work[None]:
    r"""Name a model with its parameters, and make it the active one. Other options go to the provider.

    Say which with model=PROVIDER:NAME or a code from \model-catalog. With neither, it is the one given by --model.
    Example: \model-new[model=anthropic:claude-sonnet-5-5, reasoning_effort=high] careful
    """
    return _new(call, None)


@command("openai-model-new", "NAME", options=OPTIONS, any_options=True)
def new_openai(call: Call) -> Work[None]:
    r"""Name one of OpenAI's models, as \model-new does.

    Example: \openai-model-new[model=gpt-6.1-sol, reasoning_effort=high, reasoning_summary=auto] careful
    """
    return _new(call, OPENAI)


@command("anthropic-model-new", "NAME", options=OPTIONS, any_options=True)
def new_anthropic(call: Call) -> Work[None]:
    r"""Name one of Anthropic's models, as \model-new does.

    Example: \anthropic-model-new[model=claude-sonnet-5-5, reasoning_effort=low] quick
    """
    return _new(call, ANTHROPIC)


@command("gemini-model-new", "NAME", options=OPTIONS, any_options=True)
def new_gemini(call: Call) -> Work[None]:
    r"""Name one of Google's models, as \model-new does.

    Example: \gemini-model-new[model=gemini-3.8-flash, reasoning_effort=low] quick
    """
    return _new(call, GEMINI)


@command("model-activate", "TEXT", options="id")
def activate(call: Call) -> None:
    """Switch to the model whose name contains the text. With no text, says which is active."""
    models = call.services.shared(NamedModels)
    model = search(models.all, "model", call.text, by_id=call.flag("id")) if call.text else models.active
    if model is None:
        call.report(r"No model has been named. Use \model-new to name one.")
    else:
        _activate(call, model)
        call.report(f"{'Activated' if call.text else 'Active'} model {model}")


@command("model-delete", "TEXT", options="id")
def delete(call: Call) -> None:
    """Forget the model whose name contains the text. If it was active, the newest other one takes over."""
    models = call.services.shared(NamedModels)
    model = search(models.all, "model", call.required_text("a model's name"), by_id=call.flag("id"))
    models.all.remove(model)
    if model.id == models.active_id:
        models.active_id = ""
        if models.all:
            _activate(call, models.all[-1])
    call.report(f"Deleted model {model}")


@command("model-status", options="name provider sort")
def status(call: Call) -> None:
    """List the named models. `sort` is name, created or provider."""
    models, order = call.services.shared(NamedModels), call.choice("sort", "name", "created", "provider")
    name, provider = call.option("name").lower(), call.option("provider").lower()
    rows = [
        f"{'*' if model is models.active else ' '} {model} {json.dumps(model.parameters)} {model.description}".rstrip()
        for model in sorted(models.all, key=lambda model: getattr(model, order))
        if name in model.name.lower() and provider in ("", model.provider)
    ]
    call.report("\n".join(rows) or "No models found.")


def _new(call: Call, provider: Provider | None) -> Work[None]:
    name = clean_name(call.required_text("a name"))
    if any(model.name == name for model in call.services.shared(NamedModels).all):
        raise Failure(f"model name '{name}' is already in use")
    if call.option("model") and call.option("catalog_id"):
        call.ignore("catalog_id", "model is given too")
    which = call.option("model") or call.option("catalog_id") or (name if ":" in name else "")
    coded = CODES.get(which.upper())
    if coded and split_model(coded.model)[1] == call.option("model"):  # model=o3 is a name, and not the code O3
        coded = None
    if coded:
        which = coded.model
    elif ":" not in which and call.option("catalog_id"):
        raise Failure(rf"'{which}' is not in \model-catalog; any other model is named as model=PROVIDER:NAME")
    if provider is not None:
        which = _of_provider(call, provider, which)
    model = yield from create_model(call, name, which, _parameters(call))
    call.scope.describe("_model_", id=model.id, name=model.name)
    call.report(f"Created model {model}")
    if coded and coded.retirement:
        call.warn(coded.retirement.notice(which, today=shown(model.created, "%Y-%m-%d")))


def _of_provider(call: Call, provider: Provider, which: str) -> str:
    if not which:
        raise call.misuse("model or catalog_id is required")
    named, name = split_model(which)
    if named not in (provider, LOCAL):
        raise Failure(rf"{which} is not a model of {provider.name}: use \model-new")
    return f"{provider.name}:{name}"


def create_model(call: Call, name: str, which: str, parameters: Mapping[str, Any]) -> Work[NamedModel]:
    model = NamedModel(
        (yield from new_id()), name, which, parameters, call.option("description"), (yield from timestamp())
    )
    call.services.shared(NamedModels).all.append(model)
    _describe(call, "#model_", model)
    call.scope.describe("#model_", created=shown(model.created), description=model.description)
    _activate(call, model)
    return model


def _activate(call: Call, model: NamedModel) -> None:
    call.services.shared(NamedModels).active_id = model.id
    _describe(call, "#active_model_", model)


def _describe(call: Call, prefix: str, model: NamedModel) -> None:
    call.scope.describe(prefix, id=model.id, name=model.name, provider=model.provider, base=model.base)
    call.scope.describe(prefix, param_count=len(model.parameters))


def _parameters(call: Call) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for name in call.options:
        if name in RANGES:
            kind, lowest, highest = RANGES[name]
            if (value := call.number(name, kind(lowest - 1), lowest, highest)) >= lowest:
                parameters[name] = value
        elif name in CHOICES:
            if call.option(name):
                parameters[name] = call.choice(name, *CHOICES[name])
        elif name not in NOT_PARAMETERS:
            try:
                parameters[name] = json.loads(call.option(name), parse_constant=str)
            except (ValueError, RecursionError):
                parameters[name] = call.option(name)
    return parameters
