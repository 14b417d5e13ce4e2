"""Calls to language models.

`choice` says where a call goes, `clients` and `transport` connect, `parameters` shapes the request, and `replies`
reads what comes. All but the first need the extra `llm`, and are imported at the first call.
"""

import asyncio
import logging
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.models import CallModel, Configuration, FindConfiguration, ListModels
from stepwell.engine.effects.providers import HOSTED
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings, Performer
from stepwell.host.model_keys import env_files, find_key
from stepwell.host.models.choice import choose, config_file, hosted_url


class Models(Performer):
    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        match effect:
            case CallModel():
                endpoint = choose(self.settings, effect)
                await _load("genai_prices", "pydantic_ai.direct", f"pydantic_ai.models.{endpoint.provider.protocol}")
                _quiet_libraries()
                from stepwell.host.models.replies import request

                return await request(endpoint, effect, context.write, self.settings.step_timeout)
            case ListModels():
                await _load("genai_prices.data", "pydantic_ai.models")
                from stepwell.host.models.catalog import current_models

                return current_models()
            case FindConfiguration():
                return _configuration(self.settings)
        raise TypeError(f"no performer for {effect!r}")


async def _load(*modules: str) -> None:
    """Import in a thread. It takes seconds, during which Ctrl-C and other runs must still be heard."""
    try:
        for module in modules:
            await asyncio.to_thread(import_module, module)
    except ImportError:
        raise Failure("models need an extra that is not installed: pip install 'stepwell[llm]'", "system") from None


def _quiet_libraries() -> None:
    """A reply says in its own warnings what these would: a retired model, a dropped setting, an odd ending."""
    warnings.filterwarnings("ignore", module=r"pydantic_ai\.|google\.genai\.")
    logging.getLogger("google_genai").setLevel(logging.ERROR)


def _configuration(settings: HostSettings) -> Configuration:
    file, keys = config_file(settings), {}
    paths = {"folder": file.parent, "settings": file, **env_files(settings)}
    for provider in HOSTED:
        with suppress(Failure):  # a call would say why
            if key := find_key(settings, provider, hosted_url(settings, provider)):
                keys[provider.name] = key.origin
    found = [name for name, path in paths.items() if (path.is_dir() if name == "folder" else path.is_file())]
    return Configuration({name: str(path) for name, path in paths.items()}, tuple(found), keys)
