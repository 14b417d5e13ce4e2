"""Checkpoints as JSON, and back.

A checkpoint is a graph of numbered nodes, and a row holds just the nodes that earlier rows lack. Once those add up to
more than the whole, the next row starts afresh. So the store grows with what changed, and reading a checkpoint costs a
few times its size at most, however long the run.

    value  null, a boolean, a number or a short text; [N] for node N; ["tuple", ...]; ["task" or "frame", ID]
    node   ["text", TEXT]  ["set", ITEMS]  ["list", BASE, KEPT, ADDED]   ["map", BASE, PAIRS, REMOVED]   [NAME, FIELDS]
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, is_dataclass
from itertools import chain, takewhile
from operator import is_
from typing import Any, NamedTuple

from stepwell.engine import boundaries
from stepwell.engine.checkpoints import Checkpoint, Restorer
from stepwell.engine.entries import Entry
from stepwell.engine.frames import Frame
from stepwell.engine.recovery import Recovery
from stepwell.engine.signals import Jump, Killed, Skip
from stepwell.engine.stored import StoredType, StoredTypes, Unstorable
from stepwell.engine.tasks import Task
from stepwell.gradual import LARGE, paced
from stepwell.store import codec, json_text, names

LONG_TEXT = 100  # from here on it is a node, and so is stored once
LEAST_CHANGES = 16_000  # characters, below which starting afresh gains nothing
SCALARS = frozenset({type(None), bool, int, float})

ENGINE_TYPES: StoredTypes = {
    "Entry": StoredType(Entry),
    "StepEnd": StoredType(boundaries.StepEnd, "step"),
    "Resignal": StoredType(boundaries.Resignal, "signal"),
    "Recovery": StoredType(Recovery, "failed failure where again"),
    "Skip": StoredType(Skip),
    "Killed": StoredType(Killed),
    "Jump": StoredType(Jump),
}

_dumps = json_text.compact()

Saver = Callable[[Any], dict[str, Any]]


class Catalog:
    """The stored types of one run: the engine's, the store's records, and those of the languages that it has used."""

    def __init__(self, load_language: Callable[[str], object] | None = None) -> None:
        """With no languages, their objects are read as None, which is enough to see frames and variables."""
        self._load_language = load_language
        self._by_name: dict[str, StoredType] = {}
        self._by_kind: dict[type, tuple[str, Saver]] = {}
        self.add(ENGINE_TYPES)

    def add(self, types: StoredTypes, language: str = "") -> None:
        for own, stored in types.items():
            name = f"{language}.{own}" if language else own
            self._by_name[name], self._by_kind[stored.kind] = stored, (name, _saver(stored))

    def save(self, value: object) -> tuple[str, dict[str, Any]]:
        """Its stored name and its fields."""
        kind: Any = type(value)
        if kind not in self._by_kind:
            if (name := names.name_of(kind)) is None:
                raise Unstorable(f"{kind.__qualname__} has no stored name")
            self._by_kind[kind] = name, _saver(StoredType(kind))
        name, save = self._by_kind[kind]
        return name, save(value)

    def load(self, name: str, fields: Callable[[], Mapping[str, Any]]) -> Any:
        language, dot, _ = name.partition(".")
        if dot and name not in self._by_name:
            if self._load_language is None:
                return None
            self._load_language(language)
        stored = self._by_name[name] if dot or name in self._by_name else StoredType(names.type_of(name))
        return stored.load(**fields()) if stored.load else codec.build(stored.kind, fields())


def _saver(stored: StoredType) -> Saver:
    kind: Any = stored.kind
    if stored.save is not None:
        return stored.save
    if stored.fields or not (issubclass(kind, tuple) or is_dataclass(kind)):
        fields = stored.fields.split()
        return lambda value: {field: getattr(value, field) for field in fields}
    defaults = codec.stored_fields(kind).items()
    return lambda value: {field: item for field, default in defaults if (item := getattr(value, field)) is not default}


class Written(NamedTuple):
    value: Any  # held, so that its id stays its own
    reference: list[int]
    fields: dict[str, Any] | None = None


class Encoder:
    """Writes a run's checkpoints in turn. It goes by identity, since what a checkpoint holds never changes in place."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._written: dict[int, Written] = {}
        self._fresh: list[Any] = []
        self._latest: Checkpoint | None = None
        self._count = self._whole_size = self._changes_size = 0

    @property
    def is_known_small(self) -> bool:
        """Whether all that it has written would be quick to write again."""
        return 0 < self._whole_size + self._changes_size <= LARGE

    def encode(self, checkpoint: Checkpoint) -> tuple[bool, list[str]]:
        """Whether the row is whole, and its text in parts. Raises Unstorable."""
        if self._whole_size and self._changes_size > max(self._whole_size, LEAST_CHANGES):
            self._start_afresh()
        try:
            root = self._value(checkpoint, self._latest)
        except RecursionError:
            raise Unstorable("a value is nested too deeply") from None
        body, whole = _dumps([root, self._fresh]), not self._whole_size
        self._fresh, self._latest, size = [], checkpoint, sum(map(len, body))
        self._whole_size = self._whole_size or size
        self._changes_size += 0 if whole else size
        return whole, body

    def _value(self, value: Any, before: Any = None) -> Any:
        """`before` is what stood in the same position in the last checkpoint."""
        kind = type(value)
        if kind in SCALARS or (kind is str and len(value) < LONG_TEXT):
            return value
        if (known := self._written.get(id(value))) is not None:
            return known.reference
        if kind is tuple:
            return ["tuple", *map(self._value, value)]
        if kind is Task or kind is Frame:
            return ["task" if kind is Task else "frame", value.id]
        old = self._written.get(id(before)) if type(before) is kind else None
        fields = None
        if kind is str:
            node = None if old and value == before else ["text", value]
        elif kind is frozenset:
            node = ["set", [*map(self._value, value)]]
        elif kind is list:
            node = self._list(value, old)
        elif kind is dict or (isinstance(value, Mapping) and not value):
            node = self._map(value, old)
        else:
            old = old if isinstance(value, tuple) else None  # any other object may be in use elsewhere
            name, saved = self._catalog.save(value)
            fields = self._fields(saved, old)
            node = None if old and _same(fields, old.fields) else [name, fields]
        if old is not None:  # or every copy of a growing list would be held
            self._written.pop(id(before), None)
        reference = old.reference if old and node is None else self._add(node)
        self._written[id(value)] = Written(value, reference, fields)
        return reference

    def _fields(self, saved: dict[str, Any], old: Written | None) -> dict[str, Any]:
        """As `_value` would give each. This is the hot loop, and most are plain or were written before."""
        fields = {}
        for key, item in saved.items():
            if (kind := type(item)) in SCALARS or (kind is str and len(item) < LONG_TEXT):
                fields[key] = item
            elif (known := self._written.get(id(item))) is not None:
                fields[key] = known.reference
            else:
                fields[key] = self._value(item, old and getattr(old.value, key, None))
        return fields

    def _list(self, items: list[Any], old: Written | None) -> list[Any] | None:
        kept = len(list(takewhile(bool, map(is_, items, old.value)))) if old else 0
        if old and kept == len(items) == len(old.value):
            return None
        return ["list", old.reference[0] if old and kept else None, kept, [*map(self._value, paced(items[kept:]))]]

    def _map(self, items: Mapping[Any, Any], old: Written | None) -> list[Any] | None:
        earlier, pairs = old.value if old else {}, []
        if old and len(items) == len(earlier) and all(map(is_, _flat(items), _flat(earlier))):
            return None
        # Order counts, as a loop shows. A key that has moved is removed, and added again.
        later = iter(earlier)
        kept = set(takewhile(lambda key: key in later, items))
        for key, item in paced(items.items()):
            if (before := earlier[key] if key in kept else MISSING) is not item:
                known = self._written.get(id(before))
                if (written := self._value(item, before)) is not (known.reference if known else MISSING):
                    pairs.append([self._value(key), written])
        removed = [self._value(key) for key in earlier.keys() - kept]
        return ["map", old.reference[0] if old else None, pairs, removed] if pairs or removed or not old else None

    def _add(self, node: Any) -> list[int]:
        self._fresh.append(node)
        self._count += 1
        return [self._count - 1]


def _flat(items: Mapping[Any, Any]) -> Iterable[Any]:
    return chain(items.values(), items)


def _same(one: dict[str, Any], other: dict[str, Any] | None) -> bool:
    """True and 1 are equal, and are not the same."""
    return one == other and repr(one) == repr(other)


class Decoder:
    """Reads the last of these rows, the first of which is whole."""

    def __init__(self, rows: Iterable[str], catalog: Catalog) -> None:
        self.restorer = Restorer()
        self._catalog = catalog
        self._nodes: list[Any] = []
        self._built: dict[int, Any] = {}
        for row in rows:
            root, nodes = json_text.read(row)
            self._nodes += nodes
        self.checkpoint: Checkpoint = self._value(root)

    def shared(self) -> list[object]:
        return [self._catalog.load(name, fields.copy) for name, fields in self.checkpoint.shared.items()]

    def _value(self, data: Any) -> Any:
        match data:
            case [int(number)]:
                if number not in self._built:
                    self._built[number] = self._node(*self._nodes[number])
                return self._built[number]
            case ["tuple", *items]:
                return tuple(map(self._value, items))
            case ["task", number]:
                return self.restorer.task(number)
            case ["frame", number]:
                return self.restorer.frame(number)
        return data

    def _node(self, name: str, *parts: Any) -> Any:
        if name == "text":
            return parts[0]
        if name == "set":
            return frozenset(map(self._value, parts[0]))
        if name not in ("list", "map"):
            return self._catalog.load(name, lambda: {key: self._value(item) for key, item in parts[0].items()})
        changes = [parts]
        while (base := changes[-1][0]) is not None:
            changes.append(self._nodes[base][1:])
        if name == "list":
            items: list[Any] = []
            for _, kept, added in reversed(changes):
                items[kept:] = added
            return [*map(self._value, paced(items))]
        found: dict[Any, Any] = {}
        for _, pairs, removed in reversed(changes):
            for key in removed:
                del found[self._value(key)]
            found.update((self._value(key), item) for key, item in paced(pairs))
        return {key: self._value(item) for key, item in paced(found.items())}
