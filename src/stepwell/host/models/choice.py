"""The choice of a model, an address and a key for a call.

A provider's key goes only to that provider. A server named by `model_url` gets a key of its own, or none.
"""

import math
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from stepwell.engine.effects.models import CallModel
from stepwell.engine.effects.providers import HOSTED, LOCAL, Provider, split_model
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.host.context import HostSettings
from stepwell.host.facts import describe_host
from stepwell.host.model_keys import Key, find_key
from stepwell.host.system import read_settings_file

DEFAULT_TIMEOUT = 300.0


class Endpoint(NamedTuple):
    provider: Provider
    name: str  # empty for whichever model the server has
    url: str
    key: Key | None
    timeout: float  # seconds of silence
    hosted: bool  # it is the provider or its gateway, and not a server named by `model_url`
    warnings: tuple[str, ...] = ()


class Settings(NamedTuple):
    model: str = ""
    model_url: str = ""
    model_timeout: str = ""


def choose(settings: HostSettings, call: CallModel | None = None) -> Endpoint:
    """The model that a script named, or else the run's: by the flags, the environment, then the config file."""
    call = call or CallModel(())
    settings = settings._replace(environment={**settings.environment, **call.keys})
    file = config_file(settings)
    layers = (
        Settings(settings.model or "", settings.model_url or ""),
        Settings(*(settings.environment.get(f"STEPWELL_{name.upper()}", "") for name in Settings._fields)),
        _read_settings(file, settings),
    )
    wanted = call.model or _run_model(layers)
    provider, name = split_model(wanted)
    # An address that was given along with a model is for that model's provider only.
    urls = (layer.model_url for layer in layers if not layer.model or split_model(layer.model)[0] == provider)
    url, timeout = next(filter(None, urls), ""), call.parameters.get("timeout") or _timeout(layers)
    if not wanted and not url and call.may_default and (default := _default(settings, call, timeout)):
        return default
    if not name and (wanted or not url):
        raise Failure(
            f"no model is set: give --model PROVIDER:NAME or --model-url URL, or set model in {file}", "system"
        )
    if url:
        unused = f"the key that the script chose for {provider.name} is not sent to the model's URL"
        warnings = (unused,) if provider.name in call.key_sources else ()
        return Endpoint(provider, name, _checked(url), _own_key(settings, url), timeout, False, warnings)
    if provider is LOCAL:
        raise Failure(f"'{wanted}' needs --model-url, or a provider in front: anthropic:, openai: or gemini:", "system")
    if endpoint := _hosted(settings, call, provider, name, timeout):
        return endpoint
    raise Failure(f"{wanted} needs a key: set {provider.key_variables[0]} in the environment or in .env", "system")


def config_file(settings: HostSettings) -> Path:
    return Path(describe_host(settings).config_folder, "config.toml")


def hosted_url(settings: HostSettings, provider: Provider) -> str:
    return settings.environment.get(provider.url_variable) or provider.url


def _hosted(settings: HostSettings, call: CallModel, provider: Provider, name: str, timeout: float) -> Endpoint | None:
    """The provider's own endpoint, if there is a key for it."""
    url, wanted = hosted_url(settings, provider), call.key_sources.get(provider.name, "")
    if key := find_key(settings, provider, url, wanted):
        return Endpoint(provider, name, url, key, timeout, hosted=True)
    if not wanted:
        return None
    # The usual name means the same key wherever it is kept. Any other name may mean another account.
    if wanted.partition(".")[2] in provider.key_variables and (key := find_key(settings, provider, url)):
        return Endpoint(provider, name, url, key, timeout, True, (f"there is no {wanted}, so {key.origin} is used",))
    raise Failure(rf"there is no key {wanted}; \config-path shows where keys are read from", "system")


def _default(settings: HostSettings, call: CallModel, timeout: float) -> Endpoint | None:
    """The default model of the first provider that has a key, starting with any whose key the script chose."""
    for provider in sorted(HOSTED, key=lambda each: each.name not in call.key_sources):
        if endpoint := _hosted(settings, call, provider, provider.default_model, timeout):
            note = f"no model is set, so {provider.name}:{endpoint.name} answers; choose one with --model"
            return endpoint._replace(warnings=(*endpoint.warnings, note))
    return None


def _own_key(settings: HostSettings, url: str) -> Key | None:
    """Most such servers need none, so a .env file that is no use to this one is no reason to fail."""
    if key := find_key(settings, LOCAL, url, f"os.{LOCAL.key_variables[0]}"):
        return key
    with suppress(Failure):
        return find_key(settings, LOCAL, url)
    return None


def _run_model(layers: tuple[Settings, ...]) -> str:
    """An address alone means that server's model, and not a hosted one that is named further down."""
    for index, layer in enumerate(layers):
        if layer.model:
            redirected = any(above.model_url for above in layers[:index])
            return "" if redirected and split_model(layer.model)[0] is not LOCAL else layer.model
    return ""


def _read_settings(file: Path, settings: HostSettings) -> Settings:
    try:
        table = tomllib.loads(read_settings_file(file, settings))
    except BadInput as error:
        raise Failure(str(error), "system") from None
    except tomllib.TOMLDecodeError as error:
        raise Failure(f"{file}: {error}", "system") from None
    for name in Settings._fields:
        if not isinstance(table.get(name, ""), str | int | float):
            raise Failure(f'{file}: {name} must be a single value, as in model = "openai:gpt-5.6-terra"', "system")
    return Settings(*(str(table.get(name, "")) for name in Settings._fields))


def _timeout(layers: tuple[Settings, ...]) -> float:
    setting = next((layer.model_timeout for layer in layers if layer.model_timeout), DEFAULT_TIMEOUT)
    try:
        seconds = float(setting)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise Failure(f"model_timeout must be a number of seconds above zero, not '{setting}'", "system")
    return seconds


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise Failure("the model's URL must look like http://localhost:8080/v1", "system")
