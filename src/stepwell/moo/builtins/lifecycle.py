"""Making, moving and recycling objects. Each of these calls verbs, so what follows a call is a `Continuation`."""

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, continuation
from stepwell.moo.builtins.objects import allowed_parents, object_list
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Continuation
from stepwell.moo.runtime.calls import call_hook, finished
from stepwell.moo.values import NOTHING, Anon, Err, MooError, MooList, MooMap, Obj, Raised, Value, Waif
from stepwell.moo.world.objects import ANONYMOUS, FERTILE


@builtin
def create(
    act: Activation, parents: Value, first: Value = None, second: Value = None, third: Value = None
) -> Work[Value]:
    """After the parents come an owner, then in either order a list for `initialize` and a flag for anonymity."""
    numbers, extras = object_list(parents), [extra for extra in (first, second, third) if extra is not None]
    owner = extras.pop(0) if type(first) is Obj else act.programmer
    by_type = {type(extra): extra for extra in extras}
    if len(by_type) < len(extras) or not by_type.keys() <= {int, MooList}:
        raise MooError(Err.TYPE)
    world, anonymous = act.world, by_type.get(int)
    if owner not in world.objects and (anonymous or owner != NOTHING):
        raise MooError(Err.INVARG)
    numbers = allowed_parents(act, parents, numbers, ANONYMOUS if anonymous else FERTILE)
    act.require(owner == act.programmer)
    made = world.create_anonymous(numbers, owner) if anonymous else _numbered(act, numbers, owner)
    return (yield from _initialize(act, _created, made, by_type.get(MooList, [])))


@builtin
def recreate(act: Activation, number: Obj, parent: Obj, owner: Obj | None = None) -> Work[Value]:
    if not 0 < number <= act.world.max_object or number in act.world.objects:
        raise MooError(Err.INVARG)
    owner = owner if owner is not None and owner in act.world.objects else act.programmer
    parents = allowed_parents(act, parent, [parent], FERTILE)
    act.require(owner == act.programmer)
    return (yield from _initialize(act, _recreated, _numbered(act, parents, owner, number), []))


@builtin
def new_waif(act: Activation) -> Waif:
    if (class_ := act.world.get(act.this)) is None:
        raise MooError(Err.INVIND)
    if type(act.this) is Anon:
        raise MooError(Err.INVARG)
    return act.world.keep_waif(Waif(class_, act.programmer))


@builtin
def recycle(act: Activation, subject: Value) -> Work[None]:
    act.require(act.world[subject].owner == act.programmer)
    if type(subject) is Anon:
        if subject.on_unreachable is None:  # its verb is running already
            raise MooError(Err.INVARG)
        subject.on_unreachable = None
    has_room = act.depth < act.task.max_depth
    told = call_hook(act, _recycling, (subject,), subject, "recycle") if has_room else finished(0)
    yield from _recycling.function(act, told, subject)


@builtin
def move(act: Activation, what: Obj, where: Obj, position: int = 0) -> Work[None]:
    world, thing = act.world, act.world[what]
    if position < 0 or (where != NOTHING and where not in world.objects):
        raise MooError(Err.INVARG)
    act.require(thing.owner == act.programmer)
    asked, state = finished(1), (what, where, position)
    if where not in (NOTHING, thing.location):
        act.require(not position or world[where].owner == act.programmer)
        asked = call_hook(act, _accepted, state, where, "accept", what)
    yield from _accepted.function(act, asked, *state)


def _then_give(act: Activation, call: Work[Value], result: Value) -> Work[Value]:
    yield from call
    return result


_created = Continuation("create", "initialize", _then_give)
_recreated = Continuation("recreate", "initialize", _then_give)
_entered = Continuation("move", "enterfunc", _then_give)


@continuation("move", "accept")
def _accepted(act: Activation, call: Work[Value], what: Obj, where: Obj, position: int) -> Work[None]:
    if not (yield from call) and not act.is_wizard:
        raise MooError(Err.NACC)
    world, now = act.world, (yield from act.realm.now())
    if (thing := world.objects.get(what)) is None or (where != NOTHING and where not in world.objects):
        return
    if (source := thing.location) == where and not position:
        return
    if where != NOTHING and what in (where, *world.surroundings(world[where])):
        raise MooError(Err.RECMOVE)
    world.move(thing, where, position)
    if source != where:
        thing.last_move = MooMap([("source", source), ("time", int(now.seconds))])
        yield from _exited.function(act, call_hook(act, _exited, (what, where), source, "exitfunc", what), what, where)


@continuation("move", "exitfunc")
def _exited(act: Activation, call: Work[Value], what: Obj, where: Obj) -> Work[None]:
    yield from call
    if what in act.world.objects and act.world[what].location == where:
        yield from call_hook(act, _entered, (0,), where, "enterfunc", what)


@continuation("recycle", "hook")
def _recycling(act: Activation, call: Work[Value], subject: Value) -> Work[None]:
    world = act.world
    thing = world.get(subject)
    try:
        yield from call
        while thing is not None and thing.id != NOTHING and (thing.contents or thing.location != NOTHING):
            leaving = world[thing.contents[0]] if thing.contents else thing
            place = leaving.location
            world.move(leaving, NOTHING)
            yield from call_hook(act, _recycling, (subject,), place, "exitfunc", leaving.id)
    except Raised:  # a faulty verb does not save the object
        if thing is not None and world.get(subject) is thing:
            _destroy(act, subject)
        raise
    if thing is None or world.get(subject) is not thing:  # one of those verbs recycled it
        raise MooError(Err.INVARG)
    _destroy(act, subject)


def _numbered(act: Activation, parents: list[Obj], owner: Obj, number: Obj | None = None) -> Obj:
    if (quota := act.world.quota(owner)) is not None and quota <= 0:
        raise MooError(Err.QUOTA)
    number = act.world.create(parents, owner, number).id
    act.world.adjust_quota(owner, -1)
    return number


def _initialize(act: Activation, rest: Continuation, made: Value, arguments: list[Value]) -> Work[Value]:
    return rest.function(act, call_hook(act, rest, (made,), made, "initialize", *arguments), made)


def _destroy(act: Activation, subject: Value) -> None:
    world = act.world
    if type(subject) is Anon:
        world.destroy_anonymous(subject)
        return
    world.adjust_quota(world[subject].owner, +1)
    world.destroy(world[subject])
    if subject in act.realm.connections:
        act.realm.connections[subject].boot(act.task, "recycle_msg")
