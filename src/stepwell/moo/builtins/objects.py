"""Making, moving and recycling objects, and asking how they are related."""

from stepwell.engine.effects.system import Now
from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.calls import call_hook
from stepwell.moo.values import NOTHING, SYSTEM, Err, MooError, MooList, MooMap, Obj, Raised, Value, fold
from stepwell.moo.world.objects import FERTILE, PLAYER, MooObject


@builtin
def create(
    act: Activation, parents: Value, first: Value = None, second: Value = None, third: Value = None
) -> Work[Obj]:
    """After the parents come an owner, then in either order a list for `initialize` and a flag for anonymity."""
    numbers, extras = _objects(parents), [extra for extra in (first, second, third) if extra is not None]
    owner = extras.pop(0) if type(first) is Obj else act.programmer
    by_type = {type(extra): extra for extra in extras}
    if len(by_type) < len(extras) or not by_type.keys() <= {int, MooList}:
        raise MooError(Err.TYPE)
    if owner != NOTHING and owner not in act.world.objects:
        raise MooError(Err.INVARG)
    numbers = _chosen(act, parents, numbers)
    if by_type.get(int):
        raise MooError(Err.INVARG, "Anonymous objects are not supported")
    return (yield from _bring_forth(act, "create", numbers, owner, None, by_type.get(MooList, [])))


@builtin
def recreate(act: Activation, number: Obj, parent: Obj, owner: Obj | None = None) -> Work[Obj]:
    if not 0 < number <= act.world.max_object or number in act.world.objects:
        raise MooError(Err.INVARG)
    owner = owner if owner is not None and owner in act.world.objects else act.programmer
    return (yield from _bring_forth(act, "recreate", _chosen(act, parent, [parent]), owner, number, []))


@builtin
def recycle(act: Activation, subject: Value) -> Work[None]:
    world, thing = act.world, act.world[subject]
    act.require(thing.owner == act.programmer)
    try:
        if act.depth < act.task.max_depth:
            yield from call_hook(act, "recycle", subject, "recycle")
        while world.objects.get(subject) is thing and (thing.contents or thing.location != NOTHING):
            leaving = world[thing.contents[0]] if thing.contents else thing
            place = leaving.location
            world.move(leaving, NOTHING)
            yield from call_hook(act, "recycle", place, "exitfunc", leaving.id)
    except Raised:  # a faulty verb does not save the object
        _destroy(act, thing)
        raise
    if world.objects.get(subject) is not thing:  # one of those verbs recycled it
        raise MooError(Err.INVARG)
    _destroy(act, thing)


@builtin
def move(act: Activation, what: Obj, where: Obj, position: int = 0) -> Work[None]:
    world, thing = act.world, act.world[what]
    if position < 0 or (where != NOTHING and where not in world.objects):
        raise MooError(Err.INVARG)
    act.require(thing.owner == act.programmer)
    if where not in (NOTHING, thing.location):
        act.require(not position or world[where].owner == act.programmer)
        if not (yield from call_hook(act, "move", where, "accept", what)) and not act.is_wizard:
            raise MooError(Err.NACC)
    now, source = (yield from Now()), thing.location
    gone = world.objects.get(what) is not thing or (where != NOTHING and where not in world.objects)
    if gone or (source == where and not position):
        return
    if where != NOTHING and what in (where, *world.surroundings(world[where])):
        raise MooError(Err.RECMOVE)
    world.move(thing, where, position)
    if source != where:
        thing.last_move = MooMap([("source", source), ("time", int(now.seconds))])
        yield from call_hook(act, "move", source, "exitfunc", what)
        if thing.location == where:
            yield from call_hook(act, "move", where, "enterfunc", what)


@builtin
def chparent(act: Activation, subject: Value, parent: Obj) -> None:
    _reparent(act, subject, parent)


@builtin
def chparents(act: Activation, subject: Value, parents: MooList) -> None:
    _reparent(act, subject, parents)


@builtin
def valid(act: Activation, subject: Value) -> bool:
    if type(subject) is not Obj:
        raise MooError(Err.TYPE)
    return subject in act.world.objects


@builtin
def parent(act: Activation, subject: Value) -> Obj:
    return next(iter(act.world[subject].parents), NOTHING)


@builtin
def parents(act: Activation, subject: Value) -> list[Obj]:
    return act.world[subject].parents


@builtin
def children(act: Activation, subject: Value) -> list[Obj]:
    return act.world[subject].children


@builtin
def ancestors(act: Activation, subject: Value, itself: Value = 0) -> list[Obj]:
    return [thing.id for thing in act.world.lineage(act.world[subject])[0 if itself else 1 :]]


@builtin
def descendants(act: Activation, subject: Value, itself: Value = 0) -> list[Obj]:
    return [thing.id for thing in act.world.family(act.world[subject])[0 if itself else 1 :]]


@builtin
def isa(act: Activation, subject: Value, candidates: Value, name_it: int = 0) -> Value:
    if type(subject) is not Obj:
        raise MooError(Err.TYPE)
    found = next((number for number in _objects(candidates) if act.world.isa(subject, number)), NOTHING)
    return found if name_it else int(found != NOTHING)


@builtin
def occupants(act: Activation, things: MooList, kinds: Value = None, players: int = 0, inverse: int = 0) -> list[Obj]:
    """With the list alone, the players in it."""
    wanted = None if kinds is None else _objects(kinds)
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


def _objects(value: Value) -> list[Obj]:
    """An argument that is an object or a list of them."""
    numbers = value if type(value) is MooList else [value]
    if any(type(number) is not Obj for number in numbers):
        raise MooError(Err.TYPE)
    return list(numbers)


def _chosen(act: Activation, given: Value, numbers: list[Obj]) -> list[Obj]:
    """The parents that the programmer may use. #-1 stands for none, but not in a list."""
    things = [] if type(given) is Obj and given == NOTHING else [act.world[number] for number in numbers]
    act.require(all(thing.flags & FERTILE or thing.owner == act.programmer for thing in things))
    return [thing.id for thing in things]


def _reparent(act: Activation, subject: Value, given: Value) -> None:
    numbers, thing = _objects(given), act.world[subject]
    numbers = _chosen(act, given, numbers)
    act.require(thing.owner == act.programmer)
    act.world.set_parents(thing, numbers)


def _bring_forth(
    act: Activation, via: str, parents: list[Obj], owner: Obj, number: Obj | None, arguments: list[Value]
) -> Work[Obj]:
    act.require(owner == act.programmer)
    quota = act.world.look_up(owner, "ownership_quota")
    if type(quota) is int and quota <= 0:
        raise MooError(Err.QUOTA)
    number = act.world.create(parents, owner, number).id
    _adjust_quota(act, owner, -1)
    yield from call_hook(act, via, number, "initialize", *arguments)
    return number


def _destroy(act: Activation, thing: MooObject) -> None:
    if act.world.objects.get(thing.id) is thing:
        _adjust_quota(act, thing.owner, +1)
        act.world.destroy(thing)
        if thing.id in act.realm.connections:
            act.realm.connections[thing.id].boot(act.task, "recycle_msg")


def _adjust_quota(act: Activation, owner: Obj, change: int) -> None:
    if type(quota := act.world.look_up(owner, "ownership_quota")) is int:
        act.world[owner].slots["ownership_quota"].value = quota + change
