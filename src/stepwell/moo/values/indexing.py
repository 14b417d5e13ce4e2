"""Building, reading and updating lists, maps and strings.

Lists and maps are values, so an update gives a new one. But when the variable being updated is the only holder of the
old one, nobody can tell if it is reused, and CPython's reference count says when that is so. Any reference that we do
not know of only raises the count, and so only costs a copy.
"""

from collections.abc import Iterable, Iterator, Sequence
from sys import getrefcount
from typing import Any, Protocol

from stepwell.moo.values import (
    SLOT,
    Err,
    Limits,
    MooError,
    MooList,
    MooMap,
    Obj,
    TooBig,
    Value,
    Waif,
    key_rank,
    map_key,
    mismatch,
    size_of,
    total_size,
)


class WaifCaller(Protocol):
    """Indexing a waif calls a verb of its class."""

    def call_index_verb(self, waif: Waif, name: str, *args: Value) -> Value: ...


def _sole_counts() -> tuple[int, int]:
    def as_argument(value: Value) -> int:
        return getrefcount(value)

    value = MooList()
    # Newer Pythons count fewer. A tracer makes it seem more, which must not pass for the norm.
    return min(getrefcount(value), 2), min(as_argument(value), 3)


#: What `getrefcount` says of a value that one variable holds: asked there, and in a function that it is passed to.
SOLE, SOLE_ARGUMENT = _sole_counts()


def as_list(value: Value) -> MooList:
    if type(value) is not MooList:
        raise mismatch(value, MooList)
    return value


def listed(items: tuple[Value, ...], limits: Limits) -> MooList:
    """The list that a display with no splices makes."""
    result = MooList(items)
    result.size = size = 2 * SLOT + total_size(items)
    if size > limits.list:
        raise TooBig
    return result


def joined(parts: Sequence[Sequence[Value]], limits: Limits) -> MooList:
    """The list that a display with splices makes."""
    size = 2 * SLOT
    for part in parts:
        size += size_of(part) - 2 * SLOT if type(part) is MooList else total_size(part)
    if size > limits.list:
        raise TooBig
    result = MooList()
    for part in parts:
        result += part
    result.size = size
    return result


def extended(items: Value, more: MooList, limits: Limits) -> MooList:
    """For `items = {@items, @more}`."""
    mine = getrefcount(items) == SOLE_ARGUMENT
    size = size_of(as_list(items)) + size_of(more) - 2 * SLOT
    if size > limits.list:
        raise TooBig
    result: MooList = items if mine else MooList(items)
    result += more
    result.size = size
    return result


def appended(items: MooList, value: Value, limits: Limits) -> MooList:
    """For `items = {@items, value}`."""
    size = size_of(items) + size_of(value)
    if size > limits.list:
        raise TooBig
    result = items if getrefcount(items) == SOLE_ARGUMENT else MooList(items)
    result.append(value)
    result.size = size
    return result


def spliced(items: MooList, start: int, stop: int, new: list[Value]) -> MooList:
    """A copy with `new` in place of a Python slice. Its size is worked out from what changed."""
    result = MooList(items)
    result[start:stop] = new
    result.size = size_of(items) - total_size(items[start:stop]) + total_size(new)
    return result


def index(container: Value, key: Value, caller: WaifCaller | None = None) -> Value:
    kind = type(container)
    if kind is MooMap:
        found = container.values.get(map_key(key))
        if found is None:
            raise MooError(Err.RANGE)
        return found
    if (kind is not MooList and kind is not str) or type(key) is not int:
        if kind is Waif and caller is not None:
            return caller.call_index_verb(container, "_index", key)
        raise MooError(Err.TYPE)
    if not 0 < key <= len(container):
        raise MooError(Err.RANGE)
    return container[key - 1]


def edge(container: Value, last: bool) -> Value:
    """What `$` or `^` stands for."""
    kind = type(container)
    if kind is MooMap:
        return container.spelled(container.order()[-1 if last else 0]) if container else 0
    if kind is not MooList and kind is not str:
        raise mismatch(container, str, MooList, MooMap)
    return len(container) if last else min(len(container), 1)


def index_range(container: Value, first: Value, last: Value) -> Value:
    if type(container) is MooMap:
        if key_rank(map_key(first)) > key_rank(map_key(last)):
            return MooMap()
        return MooMap(container.items()[_place(container, first) : _place(container, last) + 1])
    _need_sequence(container, first, last)
    if first > last:
        return type(container)()
    if first < 1 or last > len(container):
        raise MooError(Err.RANGE)
    return type(container)(container[first - 1 : last])


def with_range(container: Value, first: Value, last: Value, new: Value, limits: Limits) -> Value:
    if type(new) is not type(container):
        raise mismatch(new, type(container))
    if type(container) is MooMap:
        map_key(last)  # a bad type is reported ahead of a missing key
        pairs = container.items()
        before, after = pairs[: _place(container, first)], pairs[_place(container, last) + 1 :]
        return limits.checked(MooMap(before + new.items() + after))
    _need_sequence(container, first, last)
    if first > len(container) + 1 or last < 0:
        raise MooError(Err.RANGE)
    return limits.checked(type(container)(container[: max(first - 1, 0)] + new + container[last:]))


def with_item(container: Value, keys: tuple[Value, ...], value: Value, limits: Limits, caller: WaifCaller) -> Value:
    """For `container[a][b]... = value`. If this raises, nothing has changed."""
    mine = getrefcount(container) == SOLE_ARGUMENT
    if mine and len(keys) == 1 and type(container) is MooMap:
        return _with_entry(container, keys[0], value, limits)
    room = (limits.map if type(container) is MooMap else limits.list) - size_of(container)
    return _updated(container, keys, value, mine, room, caller)


def _with_entry(mapping: MooMap, key: Value, value: Value, limits: Limits) -> MooMap:
    old = mapping.values.get(map_key(key))
    size = size_of(mapping) + size_of(value) - (-SLOT - size_of(key) if old is None else size_of(old))
    if size > limits.map:
        raise TooBig
    mapping.put(key, value)
    mapping.size = size
    return mapping


def _updated(
    container: Value, keys: tuple[Value, ...], value: Value, mine: bool, room: int, caller: WaifCaller
) -> Value:
    key, kind, size = keys[0], type(container), size_of(container)
    if kind is str:
        return _with_character(container, keys, value)
    if kind is Waif:
        if len(keys) > 1:
            value = _updated(index(container, key, caller), keys[1:], value, False, room, caller)
        return caller.call_index_verb(container, "_set_index", key, value)
    if len(keys) > 1:
        old = index(container, key)
        # The container holds it, and so does `old`.
        inner_is_mine = mine and getrefcount(old) == SOLE + 1
        before = size_of(old)
        value = _updated(old, keys[1:], value, inner_is_mine, room, caller)
    elif kind is MooMap and container.get(key) is None:
        before = -SLOT - size_of(key)
    else:
        before = size_of(index(container, key))
    growth = size_of(value) - before
    if growth > room:
        raise TooBig
    if kind is MooMap:
        container = container if mine else container.copy()
        container.put(key, value)
    else:
        container = container if mine else MooList(container)
        container[key - 1] = value
    container.size = size + growth
    return container


def _with_character(text: str, keys: tuple[Value, ...], character: Value) -> str:
    if len(keys) > 1 or type(character) is not str:
        raise MooError(Err.TYPE)
    index(text, place := keys[0])
    if len(character) != 1:
        raise MooError(Err.INVARG)
    return text[: place - 1] + character + text[place:]


def scatter(value: Value, shape: str) -> list[Value | None]:
    """A value for each target, or None. The shape has a mark for each: `!` required, `?` optional, `@` the rest."""
    items = value if type(value) is tuple else as_list(value)
    spare = len(items) - shape.count("!")
    optional = min(spare, shape.count("?"))
    if spare < 0 or (spare > optional and "@" not in shape):
        raise MooError(Err.ARGS)
    rest, place = spare - optional, 0
    values: list[Value | None] = []
    for mark in shape:
        if mark == "@":
            values.append(MooList(items[place : place + rest]))
            place += rest
        elif mark == "!" or optional:
            values.append(items[place])
            place += 1
            optional -= mark == "?"
        else:
            values.append(None)
    return values


class ObjectRange:
    """Like `range`, of object numbers."""

    def __init__(self, numbers: range) -> None:
        self.numbers = numbers

    def __getitem__(self, place: int) -> Obj:
        return Obj(self.numbers[place])


def each(container: Value) -> Iterator[Value]:
    """Like the two below, this gives an iterator over a sequence, so that `remaining` can tell where a loop stands."""
    kind = type(container)
    if kind is MooMap:
        return iter([value for _, value in container.items()])
    if kind is not MooList and kind is not str:
        raise mismatch(container, str, MooList, MooMap)
    items: Iterable[Value] = container
    return iter(items)


def each_keyed(container: Value) -> Iterator[Sequence[Value]]:
    return iter(container.items() if type(container) is MooMap else list(enumerate(each(container), 1)))


def each_between(first: Value, last: Value) -> Iterator[Value]:
    kind = type(first)
    if kind is not type(last) or (kind is not int and kind is not Obj):
        raise mismatch(first if type(last) in (int, Obj) else last, int, Obj)
    numbers = range(first, last + 1)
    return iter(numbers if kind is int else ObjectRange(numbers))


def remaining(loop: Any) -> MooList:
    """What a loop has yet to go through: the items, the pairs of key and item, or the two ends of a range."""
    _, (sequence,), *taken = loop.__reduce__()
    start = (taken and taken[0]) or 0
    if type(sequence) not in (range, ObjectRange):
        return MooList(MooList(item) if type(item) is tuple else item for item in sequence[start:])
    kind, numbers = (int, sequence[start:]) if type(sequence) is range else (Obj, sequence.numbers[start:])
    return MooList((kind(numbers[0]), kind(numbers[-1])) if numbers else ())


def _place(mapping: MooMap, key: Value) -> int:
    index(mapping, key)
    return mapping.order().index(map_key(key))


def _need_sequence(container: Value, first: Value, last: Value) -> None:
    if type(container) not in (MooList, str):
        raise mismatch(container, MooList, MooMap, str)
    if type(first) is not int or type(last) is not int:
        raise mismatch(first if type(last) is int else last, int)
