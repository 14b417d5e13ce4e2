"""Secrets stop at the door.

Whatever goes into the engine has each secret replaced by a reference, `[secret:NAME]`, and whatever comes out to be
performed has the values put back. So the journal, the state view, reports and model prompts never hold one.
"""

import codecs
import dataclasses
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote

from stepwell.engine.signals import Failure
from stepwell.engine.text import SECRET_MARK, BadInput
from stepwell.store.events import SecretUsed

SECRET_NAME = re.compile(r"token|secret|passw(or)?d|api[\W_]?key", re.IGNORECASE)
SHORTEST_BY_NAME = 6
SHORTEST_SEARCHED_FOR = 3  # a declared secret shorter than this is hidden only where it is the whole value

# Outside text that looks like a reference gets a second colon, so that it can never fetch a secret.
ESCAPED = f"{SECRET_MARK}:"
REFERENCE = re.compile(rf"{re.escape(SECRET_MARK)}(?::|([^\]:]+)\])")

# How programs commonly print a value. Each has a reference of its own, `[secret:NAME~url]`, so masking can be undone.
SPELLINGS: Mapping[str, Callable[[str], str]] = {
    "trimmed": str.strip,
    "crlf": lambda value: value.replace("\n", "\r\n"),  # as a terminal echoes it
    "json": lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    "url": lambda value: quote(value, safe="", errors="replace"),
    "shell": lambda value: value.replace("'", "'\\''"),  # as `set -x` shows it
}


def reference(label: str) -> str:
    return f"{SECRET_MARK}{label}]"


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The single values in a list or a map, under names such as `db_password`."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(f"{name}_{key}", item)
    else:
        yield name, value


def _plain(label: str) -> str:
    """Less the spelling."""
    return label.partition("~")[0]


class Vault:
    def __init__(self, record: Callable[[SecretUsed], None]) -> None:
        self.declared: set[str] = set()  # names that are secret whatever they say
        self.secrets: dict[str, SecretUsed] = {}  # by label
        self.recorded: set[str] = set()  # labels that the journal knows
        self.values: dict[str, str] = {}  # by label
        self.in_use = False  # whether the engine may hold anything to reveal
        self._record = record
        self._labels: dict[str, str] = {}  # by value
        self._pattern = re.compile(re.escape(SECRET_MARK))

    def is_secret(self, name: str) -> bool:
        return name in self.declared or SECRET_NAME.search(name) is not None

    def learn(self, name: str, value: Any, origin: str, command: Any = None, captured: bool = False) -> bool:
        """Hide the value from now on, if its name makes it a secret. Lists and maps are searched for such values."""
        if isinstance(value, list | dict):
            for inner, item in leaves(name, value):
                self.learn(inner, item, origin)
        if not (isinstance(value, str) and self.is_secret(name) and len(value) >= self._shortest(name)):
            return False
        if value not in self._labels:
            base = re.sub(r"[^\w-]+", "_", name).strip("_") or "value"
            earlier = [label for label in self.secrets if label.partition(".")[0] == base]
            for label in earlier:  # a resume must know that the name alone no longer finds the value
                self._use(label)
            label = f"{base}.{len(earlier) + 1}" if earlier else base
            self.secrets[label] = SecretUsed(label, name, origin, command, captured)
            self.bind(label, value)
        return True

    def learn_assignments(self, typed: str) -> None:
        """What a person types into a paused run is no script, so `TOKEN=...` in it is a secret."""
        for name, value in re.findall(r"""(\w+)=["']?([^\s"'$`;]+)""", typed):
            self.learn(name, value, "input")

    def consider(self, name: str, value: Any, origin: str) -> Any:
        """What the engine may see of a named value."""
        return self._use(self._labels[value]) if self.learn(name, value, origin) else self.mask(value)

    def bind(self, label: str, value: str) -> None:
        self.values[label] = value
        self._labels.setdefault(value, label)
        for form, spell in SPELLINGS.items():
            self.values[f"{label}~{form}"] = spelled = spell(value)
            if len(spelled) >= SHORTEST_BY_NAME:
                self._labels.setdefault(spelled, f"{label}~{form}")
        sought = sorted((text for text in self._labels if len(text) >= SHORTEST_SEARCHED_FOR), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, (*sought, SECRET_MARK))))

    def mask(self, value: Any) -> Any:
        """For the engine. `reveal` undoes it exactly."""
        return map_text(value, self._masked, self._masked_key)

    def hide(self, text: str) -> str:
        """For eyes only."""
        if not any(value in text for value in self._labels):
            return text
        return self._pattern.sub(
            lambda found: reference(self._labels[found[0]]) if found[0] in self._labels else found[0], text
        )

    def reveal(self, value: Any) -> Any:
        return map_text(value, self._revealed, self._revealed)

    def lookup(self, text: str) -> tuple[str, str]:
        """The label and the value of a secret, given its label or its whole reference."""
        label = _plain(text.strip().removeprefix(SECRET_MARK).removesuffix("]"))
        if label not in self.values:
            raise BadInput(f"this run holds no secret {label}")
        return label, self.values[label]

    def missing(self, value: Any) -> list[str]:
        """The labels that it refers to, and whose values a resume has not got back."""
        texts: list[str] = []

        def note(text: str) -> str:
            texts.append(text)
            return text

        map_text(value, note, note)
        labels = dict.fromkeys(_plain(label) for text in texts for label in REFERENCE.findall(text))
        return [label for label in labels if label in self.recorded and label not in self.values]

    def undecided(self, text: str) -> int:
        """How much of the text's end could be the start of a secret."""
        longest = 0
        for value in self._labels:
            start = text.find(value[0], max(len(text) - len(value) + 1, 0))
            while start >= 0 and not value.startswith(text[start:]):
                start = text.find(value[0], start + 1)
            longest = max(longest, len(text) - start if start >= 0 else 0)
        if longest:  # never cut through a whole secret that overlaps this one's start
            cut = len(text) - longest
            reach = max(cut - max(map(len, self._labels)), 0)
            for found in self._pattern.finditer(text, reach):
                if found.start() < cut < found.end():
                    return len(text) - found.start()
        return longest

    def _masked(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def _masked_key(self, key: str) -> str:
        """Only as a whole: most keys are names, and a password such as "postgres" may be part of one."""
        return self._masked(key) if key in self._labels else key

    def _revealed(self, text: str) -> str:
        return REFERENCE.sub(self._value, text) if SECRET_MARK in text else text

    def _shortest(self, name: str) -> int:
        return 1 if name in self.declared else SHORTEST_BY_NAME

    def _use(self, label: str) -> str:
        self.in_use = True
        if (plain := _plain(label)) not in self.recorded:
            self.recorded.add(plain)
            self._record(self.secrets[plain])
        return reference(label)

    def _replacement(self, found: re.Match[str]) -> str:
        self.in_use = True
        return self._use(self._labels[found[0]]) if found[0] in self._labels else ESCAPED

    def _value(self, found: re.Match[str]) -> str:
        if found[1] is None:
            return SECRET_MARK
        if _plain(found[1]) not in self.recorded:  # a script's own text, and no reference of ours
            return found[0]
        if found[1] not in self.values:
            raise Failure(f"the secret {found[1]} was not given again when the run was resumed", "variable")
        return self.values[found[1]]


class MaskedStream:
    """Output that comes in chunks, which may split a character or a secret."""

    def __init__(self, vault: Vault, write: Callable[[str], None]) -> None:
        self._vault = vault
        self._write = write
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
        self.held = ""
        self.holding = False  # everything, until a secret that the command is making is known

    def feed(self, chunk: bytes) -> None:
        self.held += self._decode(chunk)
        if not self.holding:
            self.release_decided()

    def release_decided(self) -> None:
        self.release(self._vault.undecided(self.held))

    def release(self, keep: int = 0) -> None:
        cut = len(self.held) - keep
        ready, self.held = self.held[:cut], self.held[cut:]
        if ready:
            self._write(self._vault.hide(ready))

    def finish(self) -> None:
        """The command is over. Jobs that it left behind may still write."""
        self.holding = False
        self.held += self._decode(b"", True)
        self.release()


def map_text(value: Any, change: Callable[[str], str], change_key: Callable[[str], str] = str) -> Any:
    """A copy of a JSON value or a record with every text in it changed."""
    if isinstance(value, str):
        return change(value)
    if value is None or isinstance(value, int | float):
        return value
    mapped = partial(map_text, change=change, change_key=change_key)  # an inner function would be a cycle to collect
    if isinstance(value, tuple | list):
        return getattr(type(value), "_make", type(value))([mapped(item) for item in value])
    if isinstance(value, Mapping):
        return {change_key(key) if isinstance(key, str) else key: mapped(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value)(**{each.name: mapped(getattr(value, each.name)) for each in dataclasses.fields(value)})
    return value
