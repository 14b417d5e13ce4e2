"""Lists and maps."""

import re
from typing import Any

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.values import Anon, Err, MooError, MooList, MooMap, Value, Waif, equal, fold, map_key
from stepwell.moo.values.indexing import index, spliced
from stepwell.moo.values.operators import position
from stepwell.moo.values.text import to_literal

DIGITS = re.compile(r"(\d+)", re.ASCII)


@builtin
def length(value: Value) -> int:
    if type(value) not in (MooList, MooMap, str):
        raise MooError(Err.TYPE)
    return len(value)


@builtin
def listappend(items: MooList, value: Value, after: int | None = None) -> MooList:
    place = len(items) if after is None else max(after, 0)
    return spliced(items, place, place, [value])


@builtin
def listinsert(items: MooList, value: Value, before: int = 1) -> MooList:
    place = max(before - 1, 0)
    return spliced(items, place, place, [value])


@builtin
def listdelete(items: MooList, place: int) -> MooList:
    index(items, place)
    return spliced(items, place - 1, place, [])


@builtin
def listset(items: MooList, value: Value, place: int) -> MooList:
    index(items, place)
    return spliced(items, place - 1, place, [value])


@builtin
def setadd(items: MooList, value: Value) -> MooList:
    return items if position(value, items) else spliced(items, len(items), len(items), [value])


@builtin
def setremove(items: MooList, value: Value) -> MooList:
    place = position(value, items)
    return spliced(items, place - 1, place, []) if place else items


@builtin
def is_member(value: Value, collection: Value, case_matters: int = 1) -> int:
    if type(collection) not in (MooList, MooMap):
        raise MooError(Err.INVARG)
    return position(value, collection, bool(case_matters))


@builtin
def all_members(value: Value, items: MooList) -> list[int]:
    return [place for place, item in enumerate(items, 1) if equal(value, item)]


@builtin
def reverse(value: Value) -> Value:
    if type(value) not in (MooList, str):
        raise MooError(Err.INVARG)
    return type(value)(value[::-1])


@builtin
def sort(items: MooList, keys: MooList | None = None, natural: int = 0, backwards: int = 0) -> MooList:
    keys = keys or items
    if len(keys) != len(items):
        raise MooError(Err.INVARG)
    kinds = set(map(type, keys))
    if len(kinds) > 1 or kinds & {MooList, MooMap, Anon, Waif, bool}:
        raise MooError(Err.TYPE)
    ranks: list[Any] = list(map(_natural if natural else fold, keys)) if str in kinds else keys
    order = sorted(range(len(items)), key=ranks.__getitem__)
    return MooList(items[place] for place in (order[::-1] if backwards else order))


@builtin
def slice_(rows: MooList, column: Value = 1, default: Value = None) -> list[Value]:
    """A column of a table: by its place, by several places, or by a map's key."""
    if type(column) is str:
        if any(type(row) is not MooMap for row in rows):
            raise MooError(Err.INVARG)
        cells = [default if (cell := row.get(column)) is None else cell for row in rows]
        return [cell for cell in cells if cell is not None]
    places = column if type(column) is MooList else [column]
    if any(type(place) is not int for place in places):
        raise MooError(Err.INVARG)
    if not places or min(places) < 1:
        raise MooError(Err.RANGE)
    if any(type(row) not in (MooList, str) for row in rows):
        raise MooError(Err.INVARG)
    return [index(row, column) if type(column) is int else [index(row, place) for place in places] for row in rows]


@builtin
def mapkeys(mapping: MooMap) -> MooList:
    return MooList(map(mapping.spelled, mapping.order()))


@builtin
def mapvalues(mapping: MooMap, *keys: Value) -> MooList:
    if not all(type(key) not in (MooList, MooMap) and _has_exactly(mapping, key) for key in keys):
        raise MooError(Err.RANGE)
    return MooList(map(mapping.get, keys) if keys else map(mapping.values.get, mapping.order()))


@builtin
def maphaskey(mapping: MooMap, key: Value, case_matters: int = 0) -> bool:
    return _has_exactly(mapping, key) if case_matters else mapping.get(key) is not None


@builtin
def mapdelete(mapping: MooMap, keys: Value) -> MooMap:
    result = mapping.copy()
    for key in keys if type(keys) is MooList else [keys]:
        if result.get(key) is not None:
            result.remove(key)
        elif type(keys) is MooList:
            raise MooError(Err.RANGE, f"Key {to_literal(key)} not found in map", key)
        else:
            raise MooError(Err.RANGE)
    return result


def _has_exactly(mapping: MooMap, key: Value) -> bool:
    return mapping.get(key) is not None and mapping.spelled(map_key(key)) == key


def _natural(text: str) -> list[Any]:
    """Runs of digits go by their value, so x2 comes before x10."""
    parts = DIGITS.split(fold(text))
    return [(len(part.lstrip("0")), part.lstrip("0")) if place % 2 else part for place, part in enumerate(parts)]
