"""Which model a call goes to, at what address, and with which key.

A provider's key goes only to that provider. A server named by `model_url` gets a key of its own, or none.
"""

import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import urlsplit

from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput, decode
from stepwell.host.context import HostSettings
from stepwell.host.facts import describe_host
from stepwell.host.system import read_bytes

OWN_KEY = "STEPWELL_MODEL_API_KEY"
DEFAULT_TIMEOUT = 300.0


class Provider(NamedTuple):
    name: str
    protocol: str  # as the model library and the price list call it
    keys: tuple[str, ...] = ()
    address: str = ""  # the variable by which its own clients are pointed at a gateway


LOCAL = Provider("local", "openai")
GEMINI = Provider("gemini", "google", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL")
PROVIDERS = MappingProxyType(
    {
        "anthropic": Provider("anthropic", "anthropic", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
        "openai": Provider("openai", "openai", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
        "gemini": GEMINI,
        "google": GEMINI,
        "local": LOCAL,
    }
)


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    name: str  # empty for whichever model the server has
    url: str | None
    key: str = field(repr=False)
    key_name: str
    timeout: float  # for the reply to begin, and for each piece of it after that


class Settings(NamedTuple):
    model: str = ""
    model_url: str = ""
    model_timeout: str = ""


def choose(settings: HostSettings, named: str = "") -> Endpoint:
    """For the model that a script named, or else the run's: by the flags, the environment, then the config file."""
    environment, file = settings.environment, config_file(settings)
    layers = (
        Settings(settings.model or "", settings.model_url or ""),
        Settings(*(environment.get(f"STEPWELL_{name.upper()}", "") for name in Settings._fields)),
        _read_settings(file),
    )
    wanted = named or _run_model(layers)
    provider, name = _split(wanted)
    # An address that was given along with a model is for that model's provider only.
    urls = (layer.model_url for layer in layers if not layer.model or _split(layer.model)[0] == provider)
    url, timeout = next(filter(None, urls), ""), _timeout(layers)
    if not name and (wanted or not url):
        raise Failure(
            f"no model is set: give --model PROVIDER:NAME or --model-url URL, or set model in {file}", "system"
        )
    if url:
        return Endpoint(provider, name, _checked(url), _key(environment.get(OWN_KEY, ""), OWN_KEY), OWN_KEY, timeout)
    if provider is LOCAL:
        raise Failure(f"'{wanted}' needs --model-url, or a provider in front: anthropic:, openai: or gemini:", "system")
    key_name = next((key for key in provider.keys if environment.get(key, "").strip()), None)
    if key_name is None:
        raise Failure(f"{wanted} needs a key: set {provider.keys[0]} in the environment", "system")
    gateway = environment.get(provider.address) or None
    return Endpoint(provider, name, gateway, _key(environment[key_name], key_name), key_name, timeout)


def config_file(settings: HostSettings) -> Path:
    return Path(describe_host(settings).config_folder, "config.toml")


def _run_model(layers: tuple[Settings, ...]) -> str:
    """An address alone means that server's model, and not a hosted one that is named further down."""
    for index, layer in enumerate(layers):
        if layer.model:
            redirected = any(above.model_url for above in layers[:index])
            return "" if redirected and _split(layer.model)[0] is not LOCAL else layer.model
    return ""


def _split(model: str) -> tuple[Provider, str]:
    prefix, colon, name = model.strip().partition(":")
    provider = PROVIDERS.get(prefix.lower()) if colon else None
    return (provider, name) if provider else (LOCAL, model.strip())  # local names have colons too: llama3:8b


def _read_settings(file: Path) -> Settings:
    if not file.exists():
        return Settings()
    try:
        table = tomllib.loads(decode(read_bytes(file, str(file)), str(file)))
    except BadInput as error:
        raise Failure(str(error), "system") from None
    except tomllib.TOMLDecodeError as error:
        raise Failure(f"{file}: {error}", "system") from None
    for name in Settings._fields:
        if not isinstance(table.get(name, ""), str | int | float):
            raise Failure(f'{file}: {name} must be a single value, as in model = "openai:gpt-4o"', "system")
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


def _key(value: str, name: str) -> str:
    key = value.strip()
    if not (key.isascii() and key.isprintable()):
        raise Failure(f"{name} holds a character that no key has", "system")
    return key
