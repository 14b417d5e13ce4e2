"""Events as JSON, and back. A record's annotations are its schema, and nothing is ever built by pickle.

A named tuple is an array, and a dataclass an object. Where a field can hold records of several types, the stored name
of the type goes with the value.
"""

import dataclasses
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from stepwell.engine import notices
from stepwell.store import json_text
from stepwell.store.events import Advised, Record, Settled, Wrote
from stepwell.store.names import name_of, type_of

PACK = "Notices"  # the kind of a row that holds several events in a row, and has the seq of the last
PACK_SIZE = 256
PACKED = frozenset(
    {notices.StepBegan, notices.StepEnded, notices.Printed, notices.Entered, notices.TaskBegan, notices.TaskEnded}
)
BULK = PACKED | {notices.Request, Settled, Wrote}  # an event of any other kind is always notable
TAGGED_FIELDS: Mapping[type, str] = {notices.Request: "effect", Settled: "value", Advised: "value"}


def kind_of(kind: type) -> str:
    if (name := name_of(kind)) is None:
        raise TypeError(f"{kind.__name__} has no stored name in store/names.py")
    return name


def dump(event: Any) -> str:
    return "".join(dump_in_parts(event))


def dump_in_parts(event: Any) -> list[str]:
    if field := TAGGED_FIELDS.get(type(event)):
        event = event._replace(**{field: _tagged(getattr(event, field))})
    return _dumps(event)


def load(kind: str, body: str) -> Any:
    items, target = json_text.read(body), type_of(kind)
    if not (field := TAGGED_FIELDS.get(target)):
        return _convert(items, target)
    value = _untagged(*items[index := target._fields.index(field)])
    if target is notices.Request:
        return notices.Request(*items[:index], value)  # type: ignore[call-arg]
    return _convert([*items[:index], None, *items[index + 1 :]], target)._replace(**{field: value})


def pack(records: Sequence[Record]) -> list[str]:
    """Each as [microseconds before the last, kind, fields]."""
    last = records[-1].at
    return _dumps([(int((last - at) * 1e6), name_of(event.__class__), event) for _, at, _, event in records])


def unpack(last_seq: int, last_at: float, body: str, kinds: Collection[str], wanted: range) -> Iterator[Record]:
    """Those of these kinds, or of any if none is named, whose seqs are wanted, and in that order."""
    items = json_text.read(body)
    own = range(last_seq - len(items) + 1, last_seq + 1)
    for seq in own if wanted.step > 0 else reversed(own):
        earlier, kind, fields = items[seq - own.start]
        if seq in wanted and (not kinds or kind in kinds):
            yield Record(seq, last_at - earlier / 1e6, "", _convert(fields, type_of(kind)))


def digest(effect: Any) -> str:
    """Tells one instant request from another, since those are not stored. It guards against accidents only."""
    checksum = 0
    for part in _dumps({"$": kind_of(type(effect)), **_as_object(effect)}):
        checksum = zlib.crc32(part.encode(), checksum)
    return f"{checksum:08x}"


@cache
def stored_fields(kind: Any) -> Mapping[str, Any]:
    """The names and defaults of a record type's fields. One with `compare=False` is context, and is not stored."""
    if not dataclasses.is_dataclass(kind):
        return {name: kind._field_defaults.get(name, dataclasses.MISSING) for name in kind._fields}
    return {
        field.name: field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        for field in dataclasses.fields(kind)
        if field.compare
    }


def build(kind: Any, fields: Mapping[str, Any]) -> Any:
    """A record from its stored fields, with a blank for its context."""
    context = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return kind(**{field.name: None for field in context if not field.compare}, **fields)


def _as_object(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    kind: Any = type(value)
    return {name: item for name, default in stored_fields(kind).items() if (item := getattr(value, name)) != default}


_dumps = json_text.compact(_as_object)


def _tagged(value: Any) -> tuple[str, Any]:
    if type(value) is list and value and (name := name_of(value[0].__class__)):
        return f"{name}[]", value
    is_record = hasattr(value, "_fields") or dataclasses.is_dataclass(value)
    return kind_of(type(value)) if is_record else "", value


def _untagged(name: str, data: Any) -> Any:
    if name.endswith("[]"):
        return [_untagged(name[:-2], item) for item in data]
    if not name or not dataclasses.is_dataclass(kind := type_of(name)):
        return _convert(data, kind) if name else data
    return build(kind, {key: _convert(item, kind.__dataclass_fields__[key].type) for key, item in data.items()})


def _convert(data: Any, kind: Any) -> Any:
    from msgspec import convert  # a run that only writes never needs it

    return convert(data, kind)
