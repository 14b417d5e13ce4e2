"""The providers of language models, as scripts and the host both know them."""

from types import MappingProxyType
from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    protocol: str  # as the model library and the price list call it
    key_variables: tuple[str, ...]
    url_variable: str  # points its clients at a gateway
    url: str = ""
    default_model: str = ""  # for a script that names none


OPENAI = Provider(
    "openai",
    "openai",
    ("OPENAI_API_KEY", "NEURO_OPENAI_API_KEY"),
    "OPENAI_BASE_URL",
    "https://api.openai.com/v1",
    "gpt-5.6-terra",
)
ANTHROPIC = Provider(
    "anthropic",
    "anthropic",
    ("ANTHROPIC_API_KEY", "NEURO_ANTHROPIC_API_KEY"),
    "ANTHROPIC_BASE_URL",
    "https://api.anthropic.com",
    "claude-sonnet-5-5",
)
GEMINI = Provider(
    "gemini",
    "google",
    ("GEMINI_API_KEY", "GOOGLE_API_KEY", "NEURO_GEMINI_API_KEY"),
    "GOOGLE_GEMINI_BASE_URL",
    "https://generativelanguage.googleapis.com",
    "gemini-3.8-flash",
)
LOCAL = Provider("local", "openai", ("STEPWELL_MODEL_API_KEY",), "STEPWELL_MODEL_URL")

HOSTED = (OPENAI, ANTHROPIC, GEMINI)  # in the order in which a default model is sought
PROVIDERS = MappingProxyType({each.name: each for each in (*HOSTED, LOCAL)} | {"google": GEMINI})


def split_model(model: str) -> tuple[Provider, str]:
    """The two halves of PROVIDER:NAME. A name alone is a local model's, and may have a colon too: llama3:8b."""
    prefix, colon, name = model.strip().partition(":")
    provider = PROVIDERS.get(prefix.lower()) if colon else None
    return (provider, name) if provider else (LOCAL, model.strip())


class Retirement(NamedTuple):
    """A provider's notice that it stops serving a model."""

    date: str  # YYYY-MM-DD, or empty if none is announced
    successor: str  # a model of the same provider, or empty

    def status(self, today: str) -> str:
        if not self.date:
            return "deprecated"
        return f"retired on {self.date}" if self.date <= today else f"to be retired on {self.date}"

    def notice(self, model: str, today: str) -> str:
        successor = f"; its successor is {split_model(model)[0].name}:{self.successor}" if self.successor else ""
        return f"{model} {'was' if '' < self.date <= today else 'is'} {self.status(today)}{successor}"
