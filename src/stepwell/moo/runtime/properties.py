"""Reading and setting `object.name`."""

from collections.abc import Callable
from operator import attrgetter

from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import Anon, Err, MooError, MooList, MooMap, Obj, Value, Waif, fold, mismatch, references
from stepwell.moo.world.caches import PropertyCache
from stepwell.moo.world.objects import BUILT_IN, CHOWN, FLAGS, PLAYER, READ, WIZARD, WRITE, MooObject, Slot, Verb

PRIVILEGES = ("programmer", "wizard")


def _flag(bit: int) -> Callable[[MooObject], int]:
    return lambda thing: 1 if thing.flags & bit else 0


READERS: dict[str, Callable[[MooObject], Value]] = {
    **{name: _flag(bit) for name, bit in FLAGS.items()},
    **{name: attrgetter(name) for name in ("name", "owner", "location")},
    "contents": lambda thing: MooList(thing.contents),
    "last_move": lambda thing: thing.last_move or MooMap(),
}


def get_cached(act: Activation, subject: Value, name: str, cache: PropertyCache) -> Value:
    """For a name that is known as the code is compiled, when the cache has another subject."""
    if type(subject) is not Obj:
        return get_property(act, subject, name)
    if (found := cache.found.get(subject)) is None:
        world = act.realm.world
        if (thing := world.objects.get(subject)) is None or cache.key not in thing.slots:
            return get_property(act, subject, name)
        found = cache.found[subject] = thing.slots[cache.key], world.holder(thing, cache.key)
    slot, holder = found
    if slot.permissions & READ:
        cache.subject, cache.holder = subject, holder
    elif slot.owner != act.programmer:
        act.require(False)
    return holder.value


def set_cached(act: Activation, subject: Value, name: str, value: Value, cache: PropertyCache) -> None:
    world = act.realm.world
    if type(subject) is not Obj or (thing := world.objects.get(subject)) is None or cache.key not in thing.slots:
        set_property(act, subject, name, value)
        return
    slot = thing.slots[cache.key]
    allowed = slot.permissions & WRITE or slot.owner == act.programmer
    act.require(allowed)
    world.assign(thing, cache.key, value)
    if allowed:  # a wizard's right is not remembered, since it can be taken away
        cache.target, cache.slot, cache.writer = subject, slot, act.programmer


def get_built_in(act: Activation, subject: Value, key: str) -> Value:
    realm = act.realm
    if type(subject) is Obj and (thing := realm.world.objects.get(subject)) and key not in realm.protected:
        return READERS[key](thing)
    return get_property(act, subject, key)


def get_property(act: Activation, subject: Value, name: Value) -> Value:
    if type(subject) is Waif and type(name) is str:
        return _get_of_waif(act, subject, name)
    thing, realm = _holder(act, subject, name), act.realm
    key = name if name in BUILT_IN or name in thing.slots else fold(name)
    if key not in BUILT_IN:
        permit(act, _slot(thing, key, subject, name), READ)
        return realm.world.value(thing, key)
    if key in realm.protected:
        act.require(False)
    return READERS[key](thing)


def set_property(act: Activation, subject: Value, name: Value, value: Value) -> None:
    if type(subject) is Waif and type(name) is str:
        _set_of_waif(act, subject, name, value)
        return
    thing, key = _holder(act, subject, name), fold(name)
    if key not in BUILT_IN:
        permit(act, _slot(thing, key, subject, name), WRITE)
        act.world.assign(thing, key, value)
        return
    owns = thing.owner == act.programmer and key not in act.realm.protected
    if key in FLAGS:
        act.require(owns and key not in PRIVILEGES)
        if key in PRIVILEGES and type(subject) is Anon:
            raise MooError(Err.INVARG)
        if key == "wizard" and bool(value) != bool(thing.flags & WIZARD):
            act.task.services.output.remark(f"{'' if value else 'DE'}WIZARDED: {thing.id} by {act.programmer}")
        thing.flags = thing.flags | FLAGS[key] if value else thing.flags & ~FLAGS[key]
    elif key in ("name", "owner"):
        if type(value) is not (str if key == "name" else Obj):
            raise MooError(Err.TYPE)
        act.require(owns and key == "name" and not thing.flags & PLAYER)
        setattr(thing, key, value)
        act.world.owners.add(thing.owner)
    else:
        raise MooError(Err.PERM)


def permit(act: Activation, item: Slot | Verb, permission: int) -> None:
    if not item.permissions & permission:
        act.require(item.owner == act.programmer)


def _holder(act: Activation, subject: Value, name: Value) -> MooObject:
    if (type(subject) is not Obj and type(subject) is not Anon) or type(name) is not str:
        raise mismatch(subject, Obj) if type(name) is str else mismatch(name, str)
    if (thing := act.realm.world.get(subject)) is None:
        raise MooError(Err.INVIND)
    return thing


def _slot(thing: MooObject, key: str, subject: Value, name: str) -> Slot:
    if (slot := thing.slots.get(key)) is None:
        raise MooError(Err.PROPNF, f"Property not found: {subject!r}.{name}", MooList((subject, name)))
    return slot


def _get_of_waif(act: Activation, waif: Waif, name: str) -> Value:
    if (key := fold(name)) in ("class", "owner", *PRIVILEGES):
        return waif.class_.id if key == "class" else waif.owner if key == "owner" else 0
    value = waif.values.get(_defining_slot(act, waif, name, READ))
    return act.world.value(waif.class_, f":{key}") if value is None else value


def _set_of_waif(act: Activation, waif: Waif, name: str, value: Value) -> None:
    if fold(name) in ("class", "owner", *PRIVILEGES):
        raise MooError(Err.PERM)
    slot = _defining_slot(act, waif, name, WRITE)
    if any(inner is waif for inner in references(value)):
        raise MooError(Err.RECMOVE)
    waif.values[slot] = value


def _defining_slot(act: Activation, waif: Waif, name: str, permission: int) -> Slot:
    if waif.class_.id not in act.world.objects:
        raise MooError(Err.INVIND)
    slot = _slot(waif.class_, key := f":{fold(name)}", waif, name)
    if not slot.permissions & permission:
        act.require(act.programmer == (waif.owner if slot.permissions & CHOWN else slot.owner))
    return slot.definer.slots[key]
