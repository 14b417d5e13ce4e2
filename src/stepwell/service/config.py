"""The team's configuration: one TOML file, which every `stepwell serve` and `stepwell worker` of the team reads."""

import os
import re
import stat
import tomllib
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, field

from stepwell.engine.effects.people import ApprovalLevel
from stepwell.engine.text import BadInput, decode
from stepwell.host.system import read_bytes

LARGEST_FILE = 2**20
TOML_WORDS = {"object": "table", "str": "string", "int": "integer", "bool": "boolean"}

Text = Annotated[str, Meta(min_length=1)]


class Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of the file. A misspelt key is an error, and so is a ValueError from `__post_init__`."""


class SignIn(Table, frozen=True):
    """An OpenID Connect provider, and this server's registration with it."""

    issuer: Text
    client_id: Text
    client_secret: str = ""
    scopes: tuple[Text, ...] = ("openid", "profile", "email")
    name_claim: Text = "email"
    groups_claim: Text = "groups"
    session_hours: Annotated[float, Meta(gt=0, le=24 * 31)] = 12

    def __post_init__(self) -> None:
        address = urlsplit(self.issuer)
        if address.scheme != "https" and (address.scheme, address.hostname) not in _PLAIN_LOOPBACK:
            raise ValueError("the issuer must begin with https://")


class Roles(Table, frozen=True):
    """The groups that have each role in a folder. "*" is everyone who can sign in."""

    viewer: tuple[Text, ...] = ()
    operator: tuple[Text, ...] = ()
    admin: tuple[Text, ...] = ()


class Commands(Table, frozen=True):
    """The accounts that commands run as, each a name or a numeric id."""

    accounts: dict[str, Text | int] = field(default_factory=dict)  # by user
    pool: tuple[Text | int, ...] = ()  # any other user is given one of these, for good
    environment: tuple[Text, ...] = ()  # the names of the server's variables that commands get too
    trust_each_other: bool = False

    def __post_init__(self) -> None:
        if self.trust_each_other and (self.accounts or self.pool):
            raise ValueError("trust_each_other runs commands as the server's own account: leave out accounts and pool")


class Alerts(Table, frozen=True):
    """The webhook. Without a token it is shut."""

    token: str = ""
    user: str = ""  # who owns the runs, and whose roles say which pages can be started; by default the server's account
    runs_per_page: Annotated[int, Meta(ge=1)] = 5  # in ten minutes; further alerts join the latest

    def __post_init__(self) -> None:
        if self.token and not re.fullmatch(r"[!-~]{16,}", self.token):
            raise ValueError("the token must be 16 or more characters of ASCII, such as 'openssl rand -hex 32' prints")


class Config(Table, frozen=True):
    """With no file, every default holds."""

    public_url: str = ""  # at which people reach the page; after `load`, without a final slash
    approval: ApprovalLevel = "none"
    sign_in: SignIn | None = None
    folders: dict[str, Roles] = field(default_factory=dict)  # by path within the served folder, which is "."
    commands: Commands = Commands()
    alerts: Alerts = Alerts()
    notify: tuple[Text, ...] = ()  # Apprise's URLs

    def __post_init__(self) -> None:
        address = urlsplit(self.public_url)
        if self.public_url and (address.scheme not in ("http", "https") or not address.hostname):
            raise ValueError("public_url must be an address such as https://stepwell.example.com")
        if self.sign_in and (not self.public_url or address.path.strip("/")):
            raise ValueError("[sign_in] needs public_url, with no path: the provider sends people back there")
        if self.sign_in and not self.folders:
            raise ValueError(
                '[sign_in] needs roles, or all whom the provider knows could run commands: add [folders."."]'
            )
        for name in self.folders:
            if (path := PurePosixPath(name)).is_absolute() or ".." in path.parts:
                raise ValueError(f'[folders."{name}"] must be a path within the served folder, which is "."')


_PLAIN_LOOPBACK = (("http", "localhost"), ("http", "127.0.0.1"), ("http", "::1"))


def load(path: Path | None) -> Config:
    """Raises BadInput, with the file and the key."""
    if path is None:
        return Config()
    name = str(path)
    text = decode(read_bytes(path, name, LARGEST_FILE), name)
    _require_private(path)
    try:
        config = msgspec.convert(tomllib.loads(text), Config)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"this is not valid TOML: {error}", name) from None
    except msgspec.ValidationError as error:
        raise BadInput(_in_toml_words(str(error)), name) from None
    return msgspec.structs.replace(config, public_url=config.public_url.rstrip("/"))


def _require_private(path: Path) -> None:
    """It holds the server's keys, and whoever could replace it would write the policy."""
    real = path.resolve()
    is_our_group = real.stat().st_gid in (0, os.getegid())
    if real.stat().st_mode & (stat.S_IRWXO | (stat.S_IWGRP if is_our_group else stat.S_IRWXG)):
        raise BadInput(f"other accounts can read or change it: run 'chmod 600 {real}'", str(path))
    for each in (real, *real.parents, *path.absolute().parents):
        found = each.stat()
        open_to_all = found.st_mode & stat.S_IWOTH and not found.st_mode & stat.S_ISVTX
        if open_to_all or found.st_uid not in (0, os.geteuid()):
            raise BadInput(f"another account could replace it, through {each}: keep it in /etc/stepwell", str(path))


def _in_toml_words(message: str) -> str:
    message, _, key = message.partition(" - at `$.")
    message = message.replace("Object contains unknown field", "there is no key")
    message = message.replace("Object missing required field", "it needs the key").replace("Invalid enum", "unknown")
    if message.startswith("Expected"):
        message = re.sub(r"\b(object|str|int|bool)\b", lambda word: TOML_WORDS[word[0]], message.replace(" | null", ""))
    message = message[:1].lower() + message[1:]
    return f"{key.rstrip('`')}: {message}" if key else message
