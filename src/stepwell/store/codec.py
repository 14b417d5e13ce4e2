"""Events as JSON, and back. Only our own record types are ever built from it, and never by pickle.

A record is an object with its class under "$", less the fields that have their defaults. The notices that a script
makes for each line are plain arrays in field order, many to a pack, which is several times quicker. So in both forms
a field may be added, last and with a default, and none may be renamed.
"""

import dataclasses
import json
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, get_origin

from stepwell.engine import effects, notices
from stepwell.engine.effects.people import Question
from stepwell.engine.frames import Variable
from stepwell.engine.places import Place
from stepwell.store.events import Record

PACK = "Notices"  # the kind of a row that holds several events in a row, and has the seq of the last
PACK_SIZE = 256
PACKED = frozenset(
    {notices.StepBegan, notices.StepEnded, notices.Printed, notices.Entered, notices.TaskBegan, notices.TaskEnded}
)
MODULES = ("engine.inputs", "engine.notices", "engine.places", "engine.signals", "store.events")
NO_DEFAULT = object()

_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def dump(event: Any) -> str:
    return _dumps(encode(event))


def load(body: str) -> Any:
    return decode(json.loads(body))


def pack(records: Sequence[Record]) -> str:
    """Each as [microseconds before the last, fuel, kind, fields]."""
    last = records[-1].at
    return _dumps([(int((last - at) * 1e6), fuel, type(event).__name__, event) for _, fuel, at, _, event in records])


def unpack(last_seq: int, last_at: float, body: str, kinds: Collection[str], after: int) -> Iterator[Record]:
    """Those of these kinds, or of any if none is named, that come after this seq."""
    items = json.loads(body)
    for seq, (earlier, fuel, kind, fields) in enumerate(items, last_seq - len(items) + 1):
        if seq > after and (not kinds or kind in kinds):
            yield Record(seq, fuel, last_at - earlier / 1e6, "", _notice(kind, fields))


def digest(effect: Any) -> str:
    """Tells a request from a different one. It guards against accidents, not against forgery."""
    if isinstance(effect, Question):  # a later release may word it differently, and still mean the same
        subject = getattr(effect, "command", "") or getattr(effect, "name", "")
        effect = (type(effect).__name__, effect.place and effect.place.address, subject)
    return f"{zlib.crc32(dump(effect).encode()):08x}"


def encode(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    kind: type = type(value)
    if (fields := stored_fields(kind)) is not None:
        record = {"$": kind.__name__}
        for name, default in fields:
            if (item := getattr(value, name)) != default or type(item) is not type(default):
                record[name] = encode(item)
        return record
    if isinstance(value, Mapping):
        items = {key: encode(item) for key, item in value.items()}
        return {"$": "", "items": items} if "$" in items else items
    return [encode(item) for item in value]


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if not (tag := data.get("$")):
        return {key: decode(item) for key, item in (data if tag is None else data["items"]).items()}
    kind = _classes()[tag]
    tuples, context = _shape(kind)
    values = {name: decode(item) for name, item in data.items() if name != "$"}
    return kind(**context, **{name: tuple(item) if name in tuples else item for name, item in values.items()})


def _notice(kind: str, fields: list[Any]) -> Any:
    event = _classes()[kind](*fields)
    if hasattr(event, "place"):
        event = event._replace(place=Place(*event.place))
    if hasattr(event, "changes"):
        changes = tuple((frame, name, value and Variable(*value)) for frame, name, value in event.changes)
        event = event._replace(changes=changes)
    return event


@cache
def stored_fields(kind: Any) -> tuple[tuple[str, Any], ...] | None:
    """The names and defaults of a record type's fields, or None for any other type."""
    if dataclasses.is_dataclass(kind):
        return tuple(
            (field.name, field.default if field.default_factory is dataclasses.MISSING else field.default_factory())
            for field in dataclasses.fields(kind)
            if field.compare
        )
    if hasattr(kind, "_fields"):
        return tuple((name, kind._field_defaults.get(name, NO_DEFAULT)) for name in kind._fields)
    return None


@cache
def _shape(kind: Any) -> tuple[frozenset[str], Mapping[str, None]]:
    """Which fields are tuples, and a blank for each that is not stored."""
    tuples = frozenset(name for name, hint in kind.__annotations__.items() if get_origin(hint) is tuple)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return tuples, {field.name: None for field in fields if not field.compare}


@cache
def _classes() -> Mapping[str, Any]:
    names = [*MODULES, *(f"engine.effects.{module.name}" for module in iter_modules(effects.__path__))]
    members = (member for name in names for member in vars(import_module(f"stepwell.{name}")).values())
    return {kind.__name__: kind for kind in members if isinstance(kind, type) and stored_fields(kind) is not None}
