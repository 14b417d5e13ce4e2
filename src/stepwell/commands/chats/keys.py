"""Choosing a provider's key, and showing where keys and settings are read from.

A script only names a key. The host looks it up at each call, so its value never enters the run.
"""

import re
from dataclasses import dataclass, field

from stepwell.commands.calls import Call, command
from stepwell.engine.effects.models import FindConfiguration
from stepwell.engine.effects.providers import ANTHROPIC, GEMINI, HOSTED, OPENAI, PROVIDERS, Provider
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

KEY_SOURCE = re.compile(r"(os|local|config)\.\w+")
PROVIDER_NAMES = tuple(provider.name for provider in HOSTED)


@dataclass
class ChosenKeys:
    """The keys that a script has chosen, by provider: as SOURCE.NAME, or else as the key itself."""

    sources: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)


@command("llm-api-load", options="provider")
def load(call: Call) -> None:
    r"""Say where each provider's key is looked for. Keys need no loading, and \config-path shows which are there."""
    wanted, chosen = call.choice("provider", "all", *PROVIDER_NAMES), call.services.shared(ChosenKeys)
    for provider in HOSTED:
        if wanted in ("all", provider.name):
            usual = f"{provider.key_variables[0]} in the environment or a .env file"
            source = "given by the script" if provider.name in chosen.values else chosen.sources.get(provider.name)
            call.print(f"Key for {provider.name}: {source or usual}")


@command("llm-api-activate", options="provider key")
def activate(call: Call) -> None:
    r"""Choose a provider's key: os.NAME is in the environment, local.NAME in ./.env, config.NAME in the other .env.

    Example: \llm-api-activate[provider=openai, key=local.WORK_OPENAI_KEY]
    """
    call.required_option("provider")
    provider, source = PROVIDERS[call.choice("provider", *PROVIDER_NAMES)], call.required_option("key")
    if not KEY_SOURCE.fullmatch(source):  # it may be the key itself, so it is not repeated
        raise Failure("key must say where the key is: os.NAME, local.NAME or config.NAME")
    _choose(call, provider)
    call.print(f"Key for {provider.name}: {source}")


@command("openai-client-new", options="key client_type")
def new_openai_client(call: Call) -> None:
    r"""Choose OpenAI's key: as \llm-api-activate does, or by its value. A client needs no setting up."""
    if call.option("client_type"):
        call.ignore("client_type", "the API follows from the model's parameters")
    _choose(call, OPENAI)


@command("anthropic-client-new", options="key")
def new_anthropic_client(call: Call) -> None:
    r"""Choose Anthropic's key: as \llm-api-activate does, or by its value. A client needs no setting up."""
    _choose(call, ANTHROPIC)


@command("gemini-client-new", options="key")
def new_gemini_client(call: Call) -> None:
    r"""Choose Gemini's key: as \llm-api-activate does, or by its value. A client needs no setting up."""
    _choose(call, GEMINI)


@command("llm-client-activate", "CLIENT")
def activate_client(call: Call) -> None:
    """Do nothing: each call goes to its model's provider."""


@command("config-path")
def config_path(call: Call) -> Work[None]:
    """Show the files that settings and keys are read from, and where each provider's key was found."""
    paths, existing, keys = yield from FindConfiguration()
    found = {name: str(name in existing).lower() for name in paths}
    call.scope.describe("#config_", dir=paths["folder"], dir_exists=found["folder"])
    call.scope.describe("#config_env_", path=paths["config"], loaded=found["config"])
    call.scope.describe("#local_env_", path=paths["local"], loaded=found["local"])
    titles = {"folder": "Config Directory", "settings": "Settings", "config": "Config .env", "local": "Local .env"}
    for name, title in titles.items():
        call.print(f"{title}: {paths[name]} ({'exists' if name in existing else 'not found'})")
    if startup := call.services.variables.get("#neurorc_path"):
        call.print(f".neurorc: {startup.text}")
    for name in PROVIDER_NAMES:
        call.print(f"Key for {name}: {keys.get(name, 'none')}")


def _choose(call: Call, provider: Provider) -> None:
    chosen, key = call.services.shared(ChosenKeys), call.option("key")
    if KEY_SOURCE.fullmatch(key):
        chosen.sources[provider.name] = key
        chosen.values.pop(provider.name, None)
    elif key:
        chosen.values[provider.name] = key
        chosen.sources.pop(provider.name, None)
    elif "key" in call.options:
        call.ignore("key", "it is empty")
