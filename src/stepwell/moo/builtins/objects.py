"""How objects are related, and which there are."""

from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import NOTHING, SYSTEM, Anon, Err, MooError, MooList, Obj, Value, Waif, fold
from stepwell.moo.world.objects import FERTILE, PLAYER


@builtin
def chparent(act: Activation, subject: Value, parent: Obj) -> None:
    _reparent(act, subject, parent)


@builtin
def chparents(act: Activation, subject: Value, parents: MooList) -> None:
    _reparent(act, subject, parents)


@builtin
def valid(act: Activation, subject: Value) -> bool:
    if type(subject) is Obj:
        return subject in act.realm.world.objects
    if type(subject) is not Anon and type(subject) is not Waif:
        raise MooError(Err.TYPE)
    return act.world.get(subject) is not None


@builtin
def parent(act: Activation, subject: Value) -> Obj:
    parents = act.realm.world[subject].parents
    return parents[0] if parents else NOTHING


@builtin
def parents(act: Activation, subject: Value) -> list[Obj]:
    return act.world[subject].parents


@builtin
def children(act: Activation, subject: Value) -> list[Obj]:
    return act.world[subject].children


@builtin
def ancestors(act: Activation, subject: Value, itself: Value = 0) -> list[Value]:
    return [subject] * bool(itself) + [thing.id for thing in act.world.lineage(act.world[subject])[1:]]


@builtin
def descendants(act: Activation, subject: Value, itself: Value = 0) -> list[Value]:
    heirs = act.world.family(act.world[subject])[1:]
    return [subject] * bool(itself) + [thing.id for thing in heirs if thing.id != NOTHING]


@builtin
def isa(act: Activation, subject: Value, candidates: Value, name_it: int = 0) -> Value:
    if type(subject) not in (Obj, Anon, Waif):
        raise MooError(Err.TYPE)
    subject = subject.class_.id if type(subject) is Waif else subject
    wanted: list[Value] = [candidates] if type(candidates) is Anon else object_list(candidates)
    found = next((each for each in wanted if act.world.isa(subject, each)), NOTHING)
    return found if name_it else int(found is not NOTHING)


@builtin
def occupants(act: Activation, things: MooList, kinds: Value = None, players: int = 0, inverse: int = 0) -> list[Obj]:
    """With the list alone, the players in it."""
    wanted = None if kinds is None else object_list(kinds)
    if any(type(number) is not Obj or number not in act.world.objects for number in things):
        raise MooError(Err.INVARG)
    if wanted is not None:
        things = MooList(n for n in things if any(act.world.isa(n, kind) for kind in wanted) != bool(inverse))
    return [number for number in things if act.world.has_flag(number, PLAYER) or not (players or wanted is None)]


@builtin
def locations(act: Activation, subject: Obj, stop: Obj = SYSTEM, by_parent: int = 0) -> list[Obj]:
    if subject not in act.world.objects:
        raise MooError(Err.INVIND)
    found = []
    for place in act.world.surroundings(act.world[subject]):
        if stop != SYSTEM and (act.world.isa(place, stop) if by_parent else place == stop):
            break
        found.append(place)
    return found


@wizard_builtin
def locate_by_name(act: Activation, part: str, case_matters: int = 0) -> list[Obj]:
    plain = str if case_matters else fold
    return sorted(number for number, thing in act.world.objects.items() if plain(part) in plain(thing.name))


@builtin
def owned_objects(act: Activation, owner: Obj) -> list[Obj]:
    if owner not in act.world.objects:
        raise MooError(Err.INVIND)
    return sorted(number for number, thing in act.world.objects.items() if thing.owner == owner)


@builtin
def players(act: Activation) -> list[Obj]:
    return act.world.players()


@builtin
def is_player(act: Activation, subject: Obj) -> bool:
    return act.world[subject].flags & PLAYER != 0


@builtin
def set_player_flag(act: Activation, subject: Obj, value: Value) -> None:
    thing = act.world[subject]
    act.require(False)
    thing.flags = thing.flags | PLAYER if value else thing.flags & ~PLAYER
    if not value and subject in act.realm.connections:
        act.realm.connections[subject].boot(act.task)


@builtin
def max_object(act: Activation) -> Obj:
    return act.world.max_object


@wizard_builtin
def reset_max_object(act: Activation) -> None:
    act.world.max_object = max(act.world.objects, default=NOTHING)


@builtin
def recycled_objects(act: Activation) -> list[Obj]:
    return list(act.world.free_numbers())


@builtin
def next_recycled_object(act: Activation, start: Obj = SYSTEM) -> Value:
    if not 0 <= start <= act.world.max_object:
        raise MooError(Err.INVARG)
    return next(act.world.free_numbers(start), 0)


@builtin
def renumber(act: Activation, subject: Obj) -> Obj:
    thing = act.world[subject]
    act.require(False)
    if (free := next(act.world.free_numbers(), subject)) < subject:
        act.world.renumber(thing, free)
    return thing.id


def object_list(value: Value) -> list[Obj]:
    """An argument that is an object or a list of them."""
    numbers = value if type(value) is MooList else [value]
    if any(type(number) is not Obj for number in numbers):
        raise MooError(Err.TYPE)
    return list(numbers)


def allowed_parents(act: Activation, given: Value, numbers: list[Obj], flag: int) -> list[Obj]:
    """The parents that the programmer may use. #-1 stands for none, but not in a list."""
    things = [] if type(given) is Obj and given == NOTHING else [act.world[number] for number in numbers]
    act.require(all(thing.flags & flag or thing.owner == act.programmer for thing in things))
    return [thing.id for thing in things]


def _reparent(act: Activation, subject: Value, given: Value) -> None:
    numbers, thing = object_list(given), act.world[subject]
    numbers = allowed_parents(act, given, numbers, FERTILE)
    act.require(thing.owner == act.programmer)
    act.world.set_parents(thing, numbers)
