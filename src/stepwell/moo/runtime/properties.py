"""Reading and setting `object.name`."""

from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import Err, MooError, MooList, MooMap, Obj, Value, fold, mismatch
from stepwell.moo.world import objects
from stepwell.moo.world.objects import MooObject, Slot

FLAGS = {
    "programmer": objects.PROGRAMMER,
    "wizard": objects.WIZARD,
    "r": objects.READABLE,
    "w": objects.WRITABLE,
    "f": objects.FERTILE,
    "a": objects.ANONYMOUS,
}
BUILT_IN = frozenset((*FLAGS, "name", "owner", "location", "contents", "last_move"))


def get_property(act: Activation, subject: Value, name: Value) -> Value:
    thing, realm = _holder(act, subject, name), act.task.realm
    key = name if name in BUILT_IN or name in thing.slots else fold(name)
    if key not in BUILT_IN:
        _slot(act, thing, key, name, objects.READ)
        return realm.world.value(thing, key)
    if key in realm.protected:
        act.require(False)
    if key in FLAGS:
        return int(thing.flags & FLAGS[key] != 0)
    if key == "contents":
        return MooList(thing.contents)
    return thing.last_move or MooMap() if key == "last_move" else getattr(thing, key)


def set_property(act: Activation, subject: Value, name: Value, value: Value) -> None:
    thing, key = _holder(act, subject, name), fold(name)
    if key not in BUILT_IN:
        _slot(act, thing, key, name, objects.WRITE).value = value
        return
    owns = thing.owner == act.programmer and key not in act.realm.protected
    if key in FLAGS:
        act.require(owns and key not in ("programmer", "wizard"))
        if key == "wizard" and bool(value) != bool(thing.flags & objects.WIZARD):
            act.task.services.output.remark(f"{'' if value else 'DE'}WIZARDED: {thing.id} by {act.programmer}")
        thing.flags = thing.flags | FLAGS[key] if value else thing.flags & ~FLAGS[key]
    elif key in ("name", "owner"):
        if type(value) is not (str if key == "name" else Obj):
            raise MooError(Err.TYPE)
        act.require(owns and key == "name" and not thing.flags & objects.PLAYER)
        setattr(thing, key, value)
        act.world.owners.add(thing.owner)
    else:
        raise MooError(Err.PERM)


def permit(act: Activation, item: Slot | objects.Verb, permission: int) -> None:
    if not item.permissions & permission:
        act.require(item.owner == act.programmer)


def _holder(act: Activation, subject: Value, name: Value) -> MooObject:
    if type(subject) is not Obj or type(name) is not str:
        raise mismatch(subject, Obj) if type(name) is str else mismatch(name, str)
    if (thing := act.task.objects.get(subject)) is None:
        raise MooError(Err.INVIND)
    return thing


def _slot(act: Activation, thing: MooObject, key: str, name: str, permission: int) -> Slot:
    if (slot := thing.slots.get(key)) is None:
        raise MooError(Err.PROPNF, f"Property not found: {thing.id}.{name}", MooList((thing.id, name)))
    permit(act, slot, permission)
    return slot
