"""Which names hold a secret, and which values are plainly none."""

import re
from functools import lru_cache
from typing import Literal

# A password may be any text. The other kinds are made by programs, so a short one or a word is seldom real.
Kind = Literal["password", "token", "secret", "key"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    (
        "password",
        re.compile(r".*pass(?:w(?:or)?d|phrase|code)s?|(?:ssh|pg|db|require|store|key|root|admin)?p(?:ass|wd?)"),
    ),
    ("token", re.compile(r".*tokens?|authorization|credentials?|dockerconfigjson|masterauth")),
    ("secret", re.compile(r".*secrets?")),
    ("key", re.compile(r".*(?:api|access|secret|private)keys?|psk")),
)
# What makes a `key` a credential, and not that of a map, a cache or an object in a bucket.
KEY_OWNERS = _words(
    "api access secret private priv signing encryption master license account auth app application client ssh tls "
    "deploy shared preshared storage subscription unseal recovery routing integration hmac"
)
# After the secret word, these make it a fact about a secret: SECRET_NAME, token_ttl.
ATTRIBUTES = _words(
    "name names namespace ns file files filename path dir directory url uri endpoint host port user username id ids "
    "arn ref refs type kind count total length len size limit budget usage used ttl timeout lifetime duration age "
    "expiry expires expiration expire expired date time at days seconds version policy policies enabled disabled "
    "required authentication encryption method mode format header prefix suffix field label provider manager store "
    "engine backend mount region project command cmd helper source status state rate ratio stdin prompt env var "
    "accessor issuer audience scope scopes renewable rotation reset changed last algorithm fingerprint list exists "
    "spec expression strategy"
)
# Before it, these make it a switch or a count.
SWITCHES = _words("max min num total has is use uses need needs no skip ask enable disable allow require show")
# Names of cursors, of guards against a repeated request, and of Kubernetes objects.
LOOKALIKES = re.compile(
    r"(?:next|next page|^page|starting|continuation|pagination|sequence|forward|backward|idempotency|request|lock"
    r"|change|creation) token$|(?:pull|existing) secrets?$|^(?:first|second) pass$|old pwd$"
)
NO_VALUES = _words(
    "true false yes no on off none null nil undefined unset empty required optional enabled disabled default auto "
    "string str text bytes int bool redacted hidden masked sensitive filtered omitted unknown expired invalid valid "
    "missing not failed error denied forbidden unauthorized incorrect wrong ok set is the a an must cannot changed "
    "updated created unchanged configured found include same-origin omit"
)
PLACEHOLDER = re.compile(
    r"[*xX.#•_-]+|<.*>|\$[A-Z_]+|\$[a-z_]+|\$[{(].*|\{\{.*|\{\w*\}|%\(?\w*\)?s|\(.*\)|arn:.*|[\w\\]*\*{3,}\w*"
    r"|\[[A-Za-z]+\]?|fileb?://.*|\$[a-z_]+[/:].*|(?i:\W*(?:redacted|filtered|hidden|masked|data\+omitted)\W*)"
)
PATH = re.compile(r"(?:~|\.{1,2})?(?:/(?![^/]*[a-z][A-Z][^/]*[a-z][A-Z])[\w.@-]+)+/?")
PLAIN_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[\d.,]+")
# Words joined as in a resource's name, with perhaps the suffix that Kubernetes generates.
RESOURCE_NAME = re.compile(
    r"[a-z]+\d{0,2}(?:[-_./:]+(?:[a-z]+\d{0,2}|k8s|\d{1,4}))*(?:-[a-z\d]{8,10}(?=-))?(?:-[a-z\d]{5})?"
)
SHORTEST = 6  # of a value that only its name or its place speaks for


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    """The kind of secret that a variable, field or option of this name holds."""
    words = [word.lower() for word in WORD.findall(name)]
    # AWS's ClientToken is no credential, unlike Vault's client_token.
    if name in ("PWD", "pwd", "ClientToken", "clientToken", "client-token") or LOOKALIKES.search(" ".join(words)):
        return None
    for index in reversed(range(len(words))):
        word, before, after = words[index], words[index - 1] if index else "", words[index + 1 :]
        kind = next((kind for kind, pattern in KINDS if pattern.fullmatch(word)), None)
        if word == "key" and before in KEY_OWNERS:
            kind = "key"
        elif word == "auth" and not after:
            kind = "token"
        if kind is None:
            continue
        if (word, after) == ("secret", ["id"]):  # Vault's is a credential, and AWS's a name: the value tells
            return kind
        return None if before in SWITCHES or (after and after[-1] in ATTRIBUTES) else kind
    return None


def is_named_secret(name: str, value: str, origin: str) -> bool:
    """Whether a variable's name makes the whole of this value a secret."""
    if (kind := kind_of(name)) is None or not value.strip():
        return False
    if origin == "input" and kind == "password":
        return True
    if is_placeholder(value) or (value.isdigit() and name.lower().endswith("s")):  # prompt_tokens
        return False
    if is_vague(name):
        return looks_random(value)
    if origin == "input" or len(value) >= SHORTEST:
        return True
    # With MYSQL_ROOT_PASSWORD=root in the environment, no path could be read.
    return kind == "password" and len(value) > 2 and (origin != "environment" or not PLAIN_WORD.fullmatch(value))


def is_vague(name: str) -> bool:
    """Whether such a name as often holds a method or a profile: `auth: ldap`."""
    return name.lower().endswith(("auth", "authorization", "credential", "credentials", "id"))


def is_placeholder(value: str) -> bool:
    """Whether it stands where a secret could, and says that there is none, or where it is."""
    return value.lower() in NO_VALUES or bool(PLACEHOLDER.fullmatch(value) or PATH.fullmatch(value))


def is_distinctive(value: str) -> bool:
    """Whether it is unlikely to turn up by chance, as `postgres` or `8080` would."""
    return len(value) >= SHORTEST and not PLAIN_WORD.fullmatch(value)


def looks_random(value: str) -> bool:
    return is_distinctive(value) and not is_placeholder(value) and not RESOURCE_NAME.fullmatch(value)
