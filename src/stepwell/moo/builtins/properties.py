"""Defining properties, and their owners and permissions."""

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.properties import permit
from stepwell.moo.values import Anon, Err, MooError, MooList, Obj, Value, fold
from stepwell.moo.world.objects import BUILT_IN, CLEAR, READ, READABLE, WRITABLE, WRITE, MooObject, Slot, letters

PERMISSIONS = "rwc"


@builtin
def properties(act: Activation, subject: Value) -> list[str]:
    return list(opened(act, act.world[subject], READABLE).defined.values())


@builtin
def add_property(act: Activation, subject: Value, name: str, value: Value, info: MooList) -> None:
    owner, permissions = ownership(act, info, PERMISSIONS, lengths=(2,))
    thing = opened(act, act.world.numbered(subject), WRITABLE)
    act.require(owner == act.programmer)
    act.world.define(thing, _free(name), value, owner, permissions)


@builtin
def delete_property(act: Activation, subject: Value, name: str) -> None:
    thing = opened(act, act.world.numbered(subject), WRITABLE)
    if fold(name) not in thing.defined:
        raise MooError(Err.PROPNF)
    act.world.undefine(thing, fold(name))


@builtin
def property_info(act: Activation, subject: Value, name: str) -> list[Value]:
    slot = _slot(act, act.world[subject], name, READ)
    return [slot.owner, letters(slot.permissions, PERMISSIONS)]


@builtin
def set_property_info(act: Activation, subject: Value, name: str, info: MooList) -> None:
    """The info is an owner, permissions and perhaps a new name."""
    thing = act.world[subject]
    owner, permissions = ownership(act, info, PERMISSIONS, lengths=(2, 3))
    slot = _slot(act, thing, name, WRITE)
    act.require(owner == slot.owner)
    if len(info) == 3:
        act.world.rename(thing, fold(name), _free(info[2]))
    slot.owner, slot.permissions = owner, permissions
    act.world.caches.property_changed(fold(info[2] if len(info) == 3 else name))


@builtin
def is_clear_property(act: Activation, subject: Value, name: str) -> bool:
    thing = _holder(act, subject)
    return fold(name) not in BUILT_IN and _slot(act, thing, name, READ).value is CLEAR


@builtin
def clear_property(act: Activation, subject: Value, name: str) -> None:
    thing = _holder(act, subject)
    if fold(name) in BUILT_IN:
        raise MooError(Err.PERM)
    slot = _slot(act, thing, name, WRITE)
    if slot.definer is thing:
        raise MooError(Err.INVARG)
    act.world.assign(thing, fold(name), CLEAR)


def opened(act: Activation, thing: MooObject, flag: int) -> MooObject:
    """The object, if the programmer may read or write it."""
    act.require(thing.flags & flag or thing.owner == act.programmer)
    return thing


def ownership(act: Activation, info: MooList, alphabet: str, lengths: tuple[int, ...]) -> tuple[Obj, int]:
    """The owner and the permissions with which a property's or a verb's info starts."""
    if len(info) not in lengths or [type(part) for part in info] != [Obj, str, str][: len(info)]:
        raise MooError(Err.TYPE)
    if info[0] not in act.world.objects or not set(fold(info[1])) <= set(alphabet):
        raise MooError(Err.INVARG)
    act.world.owners.add(info[0])
    return info[0], sum(1 << alphabet.index(letter) for letter in set(fold(info[1])))


def _free(name: str) -> str:
    if fold(name) in BUILT_IN:
        raise MooError(Err.INVARG)
    return name


def _holder(act: Activation, subject: Value) -> MooObject:
    if type(subject) not in (Obj, Anon):
        raise MooError(Err.INVARG)
    return act.world[subject]


def _slot(act: Activation, thing: MooObject, name: str, permission: int) -> Slot:
    if (slot := thing.slots.get(fold(name))) is None:
        raise MooError(Err.PROPNF)
    permit(act, slot, permission)
    return slot
