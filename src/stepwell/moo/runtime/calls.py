"""Calling verbs and builtins."""

from collections.abc import Sequence
from types import GeneratorType

from stepwell.engine.entries import Work
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Continuation
from stepwell.moo.runtime.frames import BuiltinFrame, Frame
from stepwell.moo.runtime.realm import Realm, Runner
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.values import SYSTEM, Anon, Err, MooError, MooList, MooMap, Obj, Value, Waif, adopt
from stepwell.moo.values.text import to_literal
from stepwell.moo.world.caches import CallCache
from stepwell.moo.world.objects import Verb

# A verb called on a value of another type is looked for on the object that this property of #0 names.
PROTOTYPES = {int: "int", float: "float", str: "str", Err: "err", MooList: "list", MooMap: "map", Obj: "obj"}


def find_cached(act: Activation, this: Value, cache: CallCache) -> Runner:
    """The code for `this:name()`, when the cache has another subject."""
    realm = act.realm
    if type(this) is not Obj or (thing := realm.world.objects.get(this)) is None:
        return find_call(act, this, cache.name)
    verb = cache.verb = thing.dispatch.get(cache.name) or _find(act, this, cache.name)
    if cache.subject is None:
        realm.world.caches.filled.append(cache)
    cache.subject = this
    return verb.run or realm.compiled(verb)


def find_call(act: Activation, this: Value, name: Value) -> Runner:
    """The code for `this:(name)()`."""
    verb = _find(act, this, name)
    return verb.run or act.realm.compiled(verb)


def find_inherited(act: Activation) -> Runner:
    """The code for `pass()`."""
    world = act.realm.world
    definer = world.objects.get(act.verb.definer)
    if definer is None or not definer.parents:
        raise MooError(Err.INVIND)
    for parent in definer.parents:
        if (verb := world.find_verb(parent, act.full_name)) is not None:
            return verb.run or act.realm.compiled(verb)
    raise _not_found(act.this, act.name)


def run_verb(
    realm: Realm, task: MooTask, caller: Frame, verb: Verb, this: Value, name: str, args: Sequence[Value]
) -> Work[Value]:
    return (yield from finished(realm.compiled(verb)(task, caller, this, name, args)))


def finished(result: Value) -> Work[Value]:
    """What a verb's code gave, whether that was a generator or its value."""
    return (yield from result) if type(result) is GeneratorType else result


def call_hook(
    act: Activation, rest: Continuation, state: tuple[Value, ...], this: Value, name: str, *args: Value
) -> Work[Value]:
    """A builtin tells an object of something, if it has a verb for that. `rest`, given `state`, is what follows."""
    if (verb := act.world.find_verb(this, name)) is None:
        return 0
    frame = BuiltinFrame(act, rest.builtin, rest.stage, state, act.context)
    return (yield from run_verb(act.realm, act.task, frame, verb, this, name, args))


def call_builtin(act: Activation, name: str, args: Sequence[Value]) -> Work[Value]:
    realm = act.realm
    if (builtin := realm.builtins.get(name)) is None:
        raise MooError(Err.INVARG, f"Unknown built-in function: {name}", name)
    if name in realm.protected and not (type(act.this) is Obj and act.this == SYSTEM):
        if (verb := realm.world.find_verb(SYSTEM, f"bf_{name}")) is not None:
            return (yield from run_verb(realm, act.task, act, verb, SYSTEM, f"bf_{name}", args))
        act.require(False)
    builtin.check(args)
    if builtin.for_wizards:
        act.require(False)
    if builtin.context is None:
        result = builtin.function(*args)
    else:
        result = builtin.function(realm.limits if builtin.context == "limits" else act, *args)
    if builtin.waits:
        result = yield from result
    return int(result) if builtin.result is bool else realm.limits.checked(adopt(result))


def _not_found(this: Value, name: str) -> MooError:
    return MooError(Err.VERBNF, f"Verb not found: {to_literal(this)}:{name}()", MooList((this, name)))


def _find(act: Activation, this: Value, name: Value) -> Verb:
    world, receiver, kind = act.realm.world, this, type(this)
    if type(name) is not str:
        raise MooError(Err.TYPE)
    if kind is Waif:
        receiver, name = this.class_.id, f":{name}"
    elif kind is not Anon and (kind is not Obj or this not in world.objects):
        receiver = world.look_up(SYSTEM, f"{PROTOTYPES.get(kind, 'bool')}_proto")
    if (verb := world.find_verb(receiver, name)) is not None:
        return verb
    if world.get(receiver) is None:
        raise MooError(Err.INVIND if kind in (Obj, Anon, Waif) else Err.TYPE)
    raise _not_found(this, name)
