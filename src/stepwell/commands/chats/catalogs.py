"""Lists of the models and providers that can be named."""

from typing import NamedTuple

from stepwell.commands.calls import Call, command
from stepwell.commands.chats.codes import CODED_MODELS
from stepwell.commands.scope import now
from stepwell.engine.effects.models import ListedModel, ListModels
from stepwell.engine.effects.providers import ANTHROPIC, GEMINI, HOSTED, LOCAL, OPENAI, Provider, split_model
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

# Each with NeuroShell's code for it, and its path below the provider's URL.
APIS = (
    (ANTHROPIC, "ANC", "Anthropic Messages", "/v1/messages"),
    (GEMINI, "GMC", "Gemini generateContent", "/v1beta/models"),
    (OPENAI, "OAC", "OpenAI Chat Completions", "/chat/completions"),
    (OPENAI, "OAR", "OpenAI Responses", "/responses"),
    (LOCAL, "", "Any server like OpenAI's", "--model-url"),
)


class Row(NamedTuple):
    provider: Provider
    name: str
    cells: tuple[str, ...]


@command("model-catalog", options="provider sort search")
def model_catalog(call: Call) -> Work[None]:
    r"""List today's hosted models, and NeuroShell's codes. `sort` is provider or name.

    Example: \model-catalog[provider=anthropic, search=sonnet]
    """
    today = (yield from now()).date().isoformat()
    try:
        listed = yield from ListModels()
    except Failure as failure:
        if failure.interrupted:
            raise
        call.warn(f"only the codes are listed: {failure.message}")
        listed = []
    current = [Row(*split_model(each.model), _facts(each)) for each in listed]
    coded = []
    for model, codes, retirement in CODED_MODELS:
        provider, name = split_model(model)
        status = (retirement.status(today), f"{provider.name}:{retirement.successor}") if retirement else ("", "")
        coded.append(Row(provider, name, (codes, model, *status)))
    tables = (
        _table(call, ("model=", "context", "$ per million tokens in, out"), current),
        _table(call, ("catalog_id=", "model", "status", "successor"), coded),
    )
    call.report("\n\n".join(filter(None, tables)) or "No models found.")


@command("provider-catalog", options="provider sort search")
def provider_catalog(call: Call) -> None:
    r"""List the providers' APIs, with the variable that holds each key. `sort` is provider or name.

    Example: \provider-catalog[provider=openai]
    """
    rows = [
        Row(provider, name, (provider.name, code, name, provider.url + path, provider.key_variables[0]))
        for provider, code, name, path in APIS
    ]
    call.report(_table(call, ("provider", "code", "API", "address", "key"), rows) or "No providers found.")


def _facts(model: ListedModel) -> tuple[str, ...]:
    context = f"{model.context_window:,}" if model.context_window else ""
    priced = model.input_price is not None and model.output_price is not None
    return model.model, context, f"{model.input_price:g}, {model.output_price:g}" if priced else ""


def _table(call: Call, headings: tuple[str, ...], rows: list[Row]) -> str:
    """The rows that the options ask for, in columns. Empty if there are none."""
    provider = call.choice("provider", "all", *(each.name for each in (*HOSTED, LOCAL)))
    by_name, wanted = call.choice("sort", "provider", "name") == "name", call.option("search").lower()
    lines = [
        row.cells
        for row in sorted(rows, key=lambda row: ("" if by_name else row.provider.name, row.name))
        if provider in ("all", row.provider.name) and any(wanted in cell.lower() for cell in row.cells)
    ]
    if not lines:
        return ""
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in (headings, *lines))
