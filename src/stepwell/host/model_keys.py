"""Model providers' API keys, from the environment and from .env files.

A .env file may have come with somebody else's repository. So it supplies keys and nothing else: no address, no header,
and no ${NAME} that would copy a value out of the environment.
"""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from stepwell.engine.effects.providers import Provider
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.host.context import HostSettings
from stepwell.host.facts import describe_host
from stepwell.host.system import read_settings_file

KEY_VARIABLE = re.compile(r"(OPENAI|ANTHROPIC|GEMINI|GOOGLE|STEPWELL_MODEL).*KEY", re.IGNORECASE)
MAX_FILE_BYTES = 2**20
SHORTEST_KEY = 8  # anything shorter is a placeholder, such as "ollama", and too common a word to mask


@dataclass(frozen=True)
class Key:
    value: str = field(repr=False)
    origin: str  # for messages: "OPENAI_API_KEY in /srv/app/.env"


def env_files(settings: HostSettings) -> dict[str, Path]:
    """The .env files, by the prefix that a script knows them by, in the order in which they are tried."""
    return {"local": settings.directory / ".env", "config": Path(describe_host(settings).config_folder, ".env")}


def keys_in_files(settings: HostSettings) -> dict[str, str]:
    """Every key that the .env files hold, under names such as local.OPENAI_API_KEY, so that all can be masked."""
    found = {}
    for source, path in env_files(settings).items():
        with suppress(Failure):  # a run that calls no model has no need of the file
            for name, value in _read(path, settings).items():
                if KEY_VARIABLE.search(name) and len(value) >= SHORTEST_KEY:
                    found[f"{source}.{name}"] = value
    return found


def find_key(settings: HostSettings, provider: Provider, url: str, wanted: str = "") -> Key | None:
    """The key to send to this URL: the first under one of the provider's names, or the one wanted as SOURCE.NAME."""
    source, _, name = wanted.partition(".")
    names = (name,) if wanted else provider.key_variables
    if source in ("", "os"):
        for name in names:
            if value := settings.environment.get(name, "").strip():
                return _checked(value, name)
    for prefix, path in env_files(settings).items():
        variables = _read(path, settings) if source in ("", prefix) else {}
        for name in filter(KEY_VARIABLE.search, names):
            if variables.get(name):
                _check_address(path, variables.get(provider.url_variable, ""), provider, url)
                return _checked(variables[name], f"{name} in {path}")
    return None


def _read(path: Path, settings: HostSettings) -> dict[str, str]:
    try:
        if not (text := read_settings_file(path, settings, MAX_FILE_BYTES)):
            return {}
    except BadInput as error:
        raise Failure(str(error), "system") from None
    from dotenv.parser import parse_stream

    return {each.key: (each.value or "").strip() for each in parse_stream(io.StringIO(text)) if each.key}


def _check_address(path: Path, meant: str, provider: Provider, url: str) -> None:
    """A key that stands beside a gateway's address is that gateway's, and must go nowhere else."""
    with suppress(ValueError):
        if not meant or urlsplit(meant).netloc == urlsplit(url).netloc:
            return
    raise Failure(
        f"the key in {path} goes with its {provider.url_variable}, and addresses are not taken from .env files: "
        f"if you trust that one, set {provider.url_variable} in the environment",
        "system",
    )


def _checked(value: str, origin: str) -> Key:
    if not (value.isascii() and value.isprintable()):
        raise Failure(f"{origin} holds a character that no key has", "system")
    return Key(value, origin)
