"""A script's parameters as pydantic-ai's settings, and warnings for those that the model does not get as written."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, cast

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from stepwell.engine.effects.models import CallModel
from stepwell.engine.effects.providers import ANTHROPIC, GEMINI, LOCAL, OPENAI, Provider

COMMON = ("temperature", "top_p", "top_k", "presence_penalty", "frequency_penalty", "seed", "stop_sequences")
LIMITS = ("max_tokens", "max_output_tokens", "max_completion_tokens")
THINKING = ("thinking_budget", "reasoning_effort", "reasoning_summary")
EFFORT_UP_TO = ((0, "none"), (2048, "low"), (10_000, "medium"))  # tokens of thinking; any more is high
THINKING_FIELDS = ("thinking", "thinkingbudget", "thinkinglevel", "reasoningeffort", "effort")
# Where a parameter may show in a request, if not under its own name. Case and underscores do not count.
REQUEST_FIELDS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {
        **dict.fromkeys(LIMITS, ("maxtokens", "maxoutputtokens", "maxcompletiontokens")),
        "stop_sequences": ("stop", "stopsequences"),
        "thinking_budget": THINKING_FIELDS,
        "reasoning_effort": THINKING_FIELDS,
        "reasoning_summary": ("summary", "display", "includethoughts"),
    }
)


def uses_responses_api(provider: Provider, name: str, parameters: Mapping[str, Any]) -> bool:
    """OpenAI's Chat Completions gives no summaries of reasoning, and does not serve the pro models."""
    asked_for = not parameters.keys().isdisjoint({"reasoning_summary", "max_output_tokens"})
    return provider is OPENAI and (asked_for or "pro" in name.split("-"))


class Translation:
    """The settings for one call."""

    def __init__(self, call: CallModel, provider: Provider, model: Model) -> None:
        self._provider, self._model = provider, model
        self._label = f"{provider.name}:{model.model_name}"
        self._given = {name: value for name, value in call.parameters.items() if name != "timeout"}
        self._changes: list[str] = []
        self._settings: dict[str, Any] = {name: value for name, value in self._given.items() if name in COMMON}
        if limits := [self._given[name] for name in LIMITS if name in self._given]:
            self._settings["max_tokens"] = min(limits)
        if provider is LOCAL and call.schema is not None:
            self._settings.setdefault("temperature", 0)  # to copy facts faithfully; many hosted models reject it
        self._add_thinking()
        self._add_provider_fields()

    @property
    def settings(self) -> ModelSettings:
        return cast(ModelSettings, self._settings)

    def warnings(self, body: Mapping[str, Any]) -> list[str]:
        """Going by the request as it was sent, since the library drops what it knows that a model would refuse."""
        sent = set(_field_names(body))
        dropped = [
            name
            for name, value in self._given.items()
            if sent.isdisjoint(REQUEST_FIELDS.get(name, (_folded(name),)))
            and not (name in THINKING and value in (0, "none"))  # off may be said by saying nothing
        ]
        left_out = [f"{self._label} does not take {', '.join(dropped)} in this request, so it went without"]
        return self._changes + left_out * bool(dropped)

    def _add_thinking(self) -> None:
        budget, effort, summary = (self._given.get(name) for name in THINKING)
        settings, profile = self._settings, self._model.profile
        takes_budget = self._provider is GEMINI or (
            self._provider is ANTHROPIC and not profile.get("anthropic_disallows_budget_thinking")
        )
        if budget is not None and effort is not None:
            unused = "reasoning_effort" if takes_budget else "thinking_budget"
            self._changes.append(f"{self._label} takes a budget or an effort, not both, so {unused} is left out")
            budget, effort = (budget, None) if takes_budget else (None, effort)
        if budget is not None and budget >= 0 and not takes_budget:
            effort = next((name for most, name in EFFORT_UP_TO if budget <= most), "high")
            self._changes.append(
                f"{self._label} takes no thinking_budget, so {budget} became reasoning_effort={effort}"
            )
            budget = None
        if self._provider.protocol == "openai":
            if effort is not None:
                settings["openai_reasoning_effort"] = effort
            if summary not in (None, "none") and self._provider is not LOCAL:
                settings["openai_reasoning_summary"] = summary
            return
        if summary is not None:
            settings["thinking_summary"] = summary != "none"
            if summary in ("concise", "detailed"):
                self._changes.append(f"{self._label} has one kind of summary, so reasoning_summary is taken as auto")
        if effort is not None:
            settings["thinking"] = effort != "none" and effort
        elif budget is not None:
            settings |= self._budget_settings(budget, summary)

    def _budget_settings(self, budget: int, summary: str | None) -> dict[str, Any]:
        """A budget of 0 turns thinking off, and -1 leaves the amount to the model."""
        if self._provider is GEMINI:
            shown = budget != 0 and summary != "none"
            return {"google_thinking_config": {"thinking_budget": budget, "include_thoughts": shown}}
        if budget <= 0:
            return {"thinking": budget < 0}
        display = {} if summary is None else {"display": "omitted" if summary == "none" else "summarized"}
        return {"anthropic_thinking": {"type": "enabled", "budget_tokens": budget, **display}}

    def _add_provider_fields(self) -> None:
        settings = self._settings
        extra = {name: value for name, value in self._given.items() if name not in (*COMMON, *LIMITS, *THINKING)}
        if self._provider is ANTHROPIC and settings.keys() & {"temperature", "top_p", "top_k"}:
            settings["extra_headers"] = {"anthropic-version": "2023-06-01"}  # later versions take none of them
        if self._provider is LOCAL and "top_k" in settings:  # not in OpenAI's protocol, but llama.cpp and vLLM read it
            extra["top_k"] = settings.pop("top_k")
        if uses_responses_api(self._provider, self._model.model_name, self._given):
            settings["openai_store"] = False  # unlike Chat Completions, it would keep the conversation
        if self._provider is GEMINI:  # its client takes no fields that it does not know
            settings |= {f"google_{name}": value for name, value in extra.items()}
        elif extra:
            settings["extra_body"] = extra


def _field_names(body: Mapping[str, Any]) -> Iterator[str]:
    for name, value in body.items():
        yield _folded(name)
        if isinstance(value, dict):
            yield from _field_names(value)


def _folded(name: str) -> str:
    return name.replace("_", "").lower()
