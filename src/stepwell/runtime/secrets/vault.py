"""A run's secrets, and the references that stand for them.

Whatever goes into the engine has each secret replaced by a reference, `[secret:NAME]`, and whatever comes out to be
performed has the values put back. So the journal, the state view, reports and model prompts never hold one.
"""

import dataclasses
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any
from urllib.parse import quote, unquote

from stepwell.engine.effects.shell import Lent, RunShell, values_of
from stepwell.engine.signals import Failure
from stepwell.engine.text import SECRET_MARK, BadInput
from stepwell.gradual import breathe, paced
from stepwell.runtime.secrets.fields import LONGEST
from stepwell.runtime.secrets.names import SHORTEST, is_distinctive, is_named_secret, kind_of
from stepwell.runtime.secrets.search import TextSearch
from stepwell.runtime.secrets.shapes import Finding, find_secrets
from stepwell.store.events import SecretUsed

SHORTEST_SEARCHED_FOR = 3  # a secret shorter than this is hidden only where it is the whole value
MOST_PRINTED = 20_000  # secrets kept from output, which has no end. Later ones are hidden and forgotten

# Outside text that looks like a reference gets a second colon, so that it can never fetch a secret.
ESCAPED = f"{SECRET_MARK}:"
REFERENCE = re.compile(rf"{re.escape(SECRET_MARK)}(?::|([^\]:]+)\])")


def _unescaped(value: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{value}"')) if "\\" in value else value
    return value


# How programs commonly print a value. Each has a reference of its own, `[secret:NAME~url]`, so masking can be undone.
SPELLINGS: Mapping[str, Callable[[str], str]] = {
    "trimmed": str.strip,
    "crlf": lambda value: value.replace("\n", "\r\n"),  # as a terminal echoes it
    "json": lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    "ascii": lambda value: json.dumps(value)[1:-1],
    "bytes": lambda value: value.encode(errors="replace").decode("latin-1"),  # as MOO's exec() reads it
    "url": lambda value: quote(value, safe="", errors="replace"),
    "shell": lambda value: value.replace("'", "'\\''"),  # as `set -x` shows it
    "sql": lambda value: value.replace("'", "''"),  # as an error quotes its statement
    "unescaped": _unescaped,  # it was found in JSON
    "unquoted": unquote,  # it was found in a URL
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


def _is_traceable(secret: SecretUsed) -> bool:
    """Whether a resume can tell where to get it."""
    return secret.origin in ("environment", "input") or secret.command is not None


def _plain(label: str) -> str:
    """Less the spelling."""
    return label.partition("~")[0]


class Vault:
    """The secrets that one run has met, by label. It masks text with them, and puts them back."""

    def __init__(self, record: Callable[[SecretUsed], None]) -> None:
        self.declared: set[str] = set()  # names that are secret whatever they say
        self.programs: list[str] = []  # stored as they are written, so their literals are no secrets
        self.secrets: dict[str, SecretUsed] = {}  # by label
        self.recorded: set[str] = set()  # labels that the journal knows
        self.values: dict[str, str] = {}  # by label
        self.in_use = False  # whether the engine may hold anything to reveal
        self._record = record
        self._labels: dict[str, str] = {}  # by value, in every spelling
        self._namesakes: Counter[str] = Counter()
        self._searched: set[str] = set()
        self._search = TextSearch()

    def is_secret(self, name: str) -> bool:
        return name in self.declared or kind_of(name) is not None

    def learn(self, name: str, value: Any, origin: str, command: Any = None, captured: bool = False) -> bool:
        """Hide from now on the secrets in a named value. True if its name makes the whole of it one."""
        if isinstance(value, list | dict):
            for inner, item in leaves(name, value):
                self.learn(inner, item, origin)
        if not isinstance(value, str) or not value:
            return False
        secret = SecretUsed("", name, origin, command, captured)
        if whole := name in self.declared or is_named_secret(name, value, origin):
            self.add(secret, value)
        if not whole or re.search(r"[\s:=]", value):
            findings = self._findings(value)
            counts = Counter(found.name for found in findings)
            for start, end, field in paced(findings):  # only the one field of its name can be found again by that
                known = secret._replace(field=field) if counts[field] == 1 else SecretUsed("", field, "output")
                self.add(known, value[start:end])
        return whole

    def learn_assignments(self, typed: str) -> None:
        """What a person types into a paused run is no script, so `TOKEN=...` in it is a secret."""
        for name, value in re.findall(r"""(\w+)=["']?([^\s"'$`;]+)""", typed):
            if SECRET_MARK not in value:
                self.learn(name, value, "input")

    def consider(self, name: str, value: Any, origin: str) -> Any:
        """What the engine may see of a named value."""
        if self.learn(name, value, origin):
            return self._use(self._labels[value])
        return self.mask_derived(value) if isinstance(value, list | dict) else self.mask(value)

    def add(self, secret: SecretUsed, value: str) -> str:
        """The value's label, which is made here if the value is new."""
        if (label := self._labels.get(value)) is None:
            label = self._new_label(secret)
            self.secrets[label] = secret._replace(label=label)
        elif label not in self.secrets:  # another's spelling
            self._search_for(value, secret)
            return label
        elif _is_traceable(secret) and not _is_traceable(self.secrets[label]):
            self.secrets[label] = secret._replace(label=label)
            if label in self.recorded:
                self._record(self.secrets[label])
        if label not in self.values or value not in self._searched:
            self.bind(label, value, secret)
        return label

    def bind(self, label: str, value: str, secret: SecretUsed | None = None) -> None:
        secret = secret or self.secrets[label]
        self.values[label] = value
        self._labels.setdefault(value, label)
        self._search_for(value, secret)
        for form in SPELLINGS if len(value) <= LONGEST else ("trimmed", "crlf"):
            spelled = SPELLINGS[form](value)
            if spelled not in self._labels and spelled:
                self._labels[spelled] = f"{label}~{form}"
                if len(spelled) >= SHORTEST:
                    self._search_for(spelled, secret)

    def mask(self, value: Any) -> Any:
        """For the engine. `reveal` undoes it exactly."""
        return map_text(value, self._masked, self._masked_key)

    def mask_derived(self, value: Any) -> Any:
        """The same for values taken from around a secret: even a plain word is known, if it is all of one."""
        return map_text(
            value,
            lambda text: self._use(self._labels[text]) if text in self._labels else self._masked(text),
            self._masked_key,
        )

    def hide(self, text: str) -> str:
        """For eyes only. It writes nothing to the journal."""
        return splice(text, ((start, end, reference(label)) for start, end, label in self._labelled(text)))

    def scan(self, text: str, sequel: str = "") -> list[Finding]:
        """The secrets in a text, in order. With a `sequel`, also any that go on into it. Known ones have no name."""
        findings = self._findings(text + sequel)
        for start, end, name in paced(findings):  # first, so that each is also found where it stands alone
            if end <= len(text) and (not sequel or len(self.secrets) < MOST_PRINTED):
                self._learn_printed(text[start:end], name)
        findings += (Finding(*span, "") for span in paced(self._search.find(text, unfinished=bool(sequel))))
        findings.sort(key=attrgetter("end"), reverse=True)
        breathe()
        return sorted(findings, key=attrgetter("start"))

    def printed(self, value: str, name: str) -> str:
        """The reference to a secret in output. It is recorded, so that its label never means another value."""
        if value not in self._labels and len(self.secrets) >= MOST_PRINTED:
            return reference(f"{name}.many")
        label = self._label(value, name)
        if self.secrets[_plain(label)].origin == "output":
            self._note(label)
        return reference(label)

    def reveal(self, value: Any) -> Any:
        if isinstance(value, RunShell):  # a list or a map is lent as JSON, within which a secret must be escaped
            rest = map_text(dataclasses.replace(value, variables={}), self._revealed, self._revealed)
            return dataclasses.replace(rest, variables=Lent(values_of(value.variables), self.reveal))
        return map_text(value, self._revealed, self._revealed)

    def lookup(self, text: str) -> tuple[str, str]:
        """The label and the value of a secret, given its label or its whole reference."""
        label = _plain(text.strip().removeprefix(SECRET_MARK).removesuffix("]"))
        if label not in self.values:
            raise BadInput(f"this run holds no secret {label}")
        return label, self.values[label]

    @property
    def incomplete(self) -> bool:
        """Whether a resume has left any secret without its value."""
        return len(self.values) < len(self.secrets)

    def missing(self, value: Any) -> list[str]:
        """The labels that it refers to, and whose values a resume has not got back."""
        texts: list[str] = []

        def note(text: str) -> str:
            texts.append(text)
            return text

        map_text(value, note, note)
        labels = dict.fromkeys(_plain(label) for text in texts for label in REFERENCE.findall(text))
        return [label for label in labels if label in self.recorded and label not in self.values]

    def _findings(self, text: str) -> list[Finding]:
        return (
            [found for found in find_secrets(text) if not self._is_literal(text, found)] if len(text) > SHORTEST else []
        )

    def _is_literal(self, text: str, found: Finding) -> bool:
        """A plain word may be in the program by chance, so it counts only together with what leads up to it."""
        value = text[found.start : found.end]
        written = value if is_distinctive(value) and len(value) >= 8 else text[max(found.start - 4, 0) : found.end]
        return any(written in program for program in self.programs)

    def _search_for(self, value: str, secret: SecretUsed) -> None:
        """One that only its place gave away, such as `postgres` in a URL, stays readable elsewhere."""
        by_shape = secret.field or secret.origin == "output"
        if value not in self._searched and (is_distinctive(value) if by_shape else len(value) >= SHORTEST_SEARCHED_FOR):
            self._searched.add(value)
            self._search.add(value)

    def _new_label(self, secret: SecretUsed) -> str:
        label = base = re.sub(r"[^\w-]+", "_", f"{secret.name} {secret.field}").strip("_") or "value"
        first = self.secrets.get(base)
        if first and first.origin == "environment" and secret.origin != "output":
            self._note(base)  # a resume must know that the name alone no longer finds the value
        while label in self.secrets:
            self._namesakes[base] += 1
            label = f"{base}.{self._namesakes[base] + 1}"
        return label

    def _label(self, value: str, name: str) -> str:
        return self._labels.get(value) or self.add(SecretUsed("", name, "output"), value)

    def _learn_printed(self, value: str, name: str) -> None:
        """It may hold others, as the SecretString of AWS holds JSON."""
        if value not in self._labels:
            self._label(value, name)
            for start, end, inner in self._findings(value) if ":" in value else ():
                self._label(value[start:end], inner)

    def _labelled(self, text: str) -> Iterator[tuple[int, int, str]]:
        findings = disjoint(paced(self.scan(text)))
        return ((start, end, self._label(text[start:end], name)) for start, end, name in findings)

    def _masked(self, text: str) -> str:
        if not text:
            return text
        if SECRET_MARK in text:
            self.in_use = True
        references = ((start, end, self._use(label)) for start, end, label in self._labelled(text))
        return splice(text, references, lambda plain: plain.replace(SECRET_MARK, ESCAPED))

    def _masked_key(self, key: str) -> str:
        """Only as a whole: most keys are names, and a password such as "postgres" may be part of one."""
        return self._masked(key) if key in self._searched else key

    def _revealed(self, text: str) -> str:
        return REFERENCE.sub(self._value, text) if SECRET_MARK in text else text

    def _use(self, label: str) -> str:
        self.in_use = True
        self._note(label)
        return reference(label)

    def _note(self, label: str) -> None:
        if (plain := _plain(label)) not in self.recorded:
            self.recorded.add(plain)
            self._record(self.secrets[plain])

    def _value(self, found: re.Match[str]) -> str:
        if found[1] is None:
            return SECRET_MARK
        label, _, form = found[1].partition("~")
        if label not in self.recorded or (form and form not in SPELLINGS):  # a script's own text, and no reference
            return found[0]
        if label not in self.values:
            raise Failure(f"the secret {label} was not given again when the run was resumed", "variable")
        return SPELLINGS[form](self.values[label]) if form else self.values[label]


def disjoint(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Of findings in order, those that begin after the one before has ended."""
    done = 0
    for found in findings:
        if found.start >= done:
            done = found.end
            yield found


def splice(text: str, replacements: Iterable[tuple[int, int, str]], between: Callable[[str], str] = str) -> str:
    """The text with these spans replaced. If nothing changes, it is not copied."""
    pieces, done = [], 0
    for start, end, replacement in replacements:
        pieces += [between(text[done:start]), replacement]
        done = end
    return "".join([*pieces, between(text[done:])])


def map_text(value: Any, change: Callable[[str], str], change_key: Callable[[str], str] = str) -> Any:
    """A copy of a JSON value or a record with every text in it changed."""
    if isinstance(value, str):
        return change(value)
    if value is None or isinstance(value, int | float):
        return value
    mapped = partial(map_text, change=change, change_key=change_key)  # an inner function would be a cycle to collect
    if isinstance(value, tuple | list):
        return getattr(type(value), "_make", type(value))([mapped(item) for item in paced(value)])
    if isinstance(value, Mapping):
        return {change_key(key) if isinstance(key, str) else key: mapped(item) for key, item in paced(value.items())}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value)(**{each.name: mapped(getattr(value, each.name)) for each in dataclasses.fields(value)})
    return value
