"""Named models: which one to call, and with what parameters."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from stepwell.commands.calls import Call, command
from stepwell.commands.chats.changes import new_id, shown, timestamp
from stepwell.commands.chats.store import clean_name, search
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

CATALOG = MappingProxyType(
    {
        "CS4": "anthropic:claude-sonnet-4-0",
        "CS45": "anthropic:claude-sonnet-4-5",
        "CO41": "anthropic:claude-opus-4-1",
        "G4OC": "openai:gpt-4o",
        "G41C": "openai:gpt-4.1",
        "G5C": "openai:gpt-5",
        "G5R": "openai:gpt-5",
        "G5MC": "openai:gpt-5-mini",
        "G5MR": "openai:gpt-5-mini",
        "O4MC": "openai:o4-mini",
        "O4MR": "openai:o4-mini",
        "GM25F": "gemini:gemini-2.5-flash",
        "GM25P": "gemini:gemini-2.5-pro",
    }
)
# Each parameter that all providers know: its type, and its lowest and highest values.
RANGES: Mapping[str, tuple[type[int] | type[float], float, float]] = MappingProxyType(
    {
        "temperature": (float, 0, 2),
        "max_tokens": (int, 1, math.inf),
        "top_p": (float, 0, 1),
        "top_k": (int, 1, math.inf),
        "presence_penalty": (float, -2, 2),
        "frequency_penalty": (float, -2, 2),
        "timeout": (float, 0.001, math.inf),
    }
)
NOT_PARAMETERS = ("catalog_id", "model", "description")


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


@command("model-new", "NAME", options=" ".join((*NOT_PARAMETERS, *RANGES)), any_options=True)
def new(call: Call) -> Work[None]:
    r"""Name a model with its parameters, and make it the active one. Other options go to the provider.

    Say which with model=PROVIDER:NAME or a code from \model-catalog. With neither, it is the one given by --model.
    Example: \model-new[model=anthropic:claude-sonnet-4-5, temperature=0] careful
    """
    name = clean_name(call.required_text("a name"))
    if any(model.name == name for model in call.services.shared(NamedModels).all):
        raise Failure(f"model name '{name}' is already in use")
    which = call.option("model") or call.option("catalog_id") or (name if ":" in name else "")
    which = CATALOG.get(which.upper(), which)
    if ":" not in which and call.option("catalog_id"):
        raise Failure(rf"'{which}' is not in \model-catalog; any other model is named as model=PROVIDER:NAME")
    model = yield from create_model(call, name, which, _parameters(call))
    call.report(f"Created model {model}")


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


@command("model-catalog")
def catalog(call: Call) -> None:
    r"""List the codes that \model-new[catalog_id=CODE] knows."""
    call.report("\n".join(f"{code:<6} {model}" for code, model in CATALOG.items()))


def create_model(call: Call, name: str, which: str, parameters: Mapping[str, Any]) -> Work[NamedModel]:
    model = NamedModel(
        (yield from new_id()), name, which, parameters, call.option("description"), (yield from timestamp())
    )
    call.services.shared(NamedModels).all.append(model)
    _describe(call, "#model_", model)
    call.scope.describe("#model_", created=shown(model.created))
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
        elif name not in NOT_PARAMETERS:
            try:
                parameters[name] = json.loads(call.option(name), parse_constant=str)
            except (ValueError, RecursionError):
                parameters[name] = call.option(name)
    return parameters
