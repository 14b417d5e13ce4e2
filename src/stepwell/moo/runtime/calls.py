"""Calling verbs and builtins."""

from stepwell.engine.entries import Work
from stepwell.moo.runtime.activation import Activation, BuiltinActivation, Context
from stepwell.moo.values import SYSTEM, Err, Limits, MooError, MooList, MooMap, Obj, Value, adopt
from stepwell.moo.values.text import to_literal
from stepwell.moo.world.objects import Verb

# A verb called on a value of another type is looked for on the object that this property of #0 names.
PROTOTYPES = {int: "int", float: "float", str: "str", Err: "err", MooList: "list", MooMap: "map", Obj: "obj"}


def call_verb(act: Activation, this: Value, name: Value, args: MooList) -> Work[Value]:
    """Gives the verb's own generator, so that a call adds no other to the chain."""
    task = act.task
    try:
        verb = task.objects[this].dispatch[name] if type(this) is Obj else _find(act, this, name)
    except (KeyError, TypeError):
        verb = _find(act, this, name)
    if act.depth >= task.max_depth:
        raise MooError(Err.MAXREC)
    run = verb.run or task.realm.compiled(verb)
    return run(Activation(task, act, verb, this, name, args, act.context, act.depth + 1))


def activate(
    act: Activation, verb: Verb, this: Value, name: str, args: MooList, via: str = "", context: Context | None = None
) -> Work[Value]:
    """Call a verb that was found already, perhaps on behalf of a builtin."""
    if act.depth >= act.task.max_depth:
        raise MooError(Err.MAXREC)
    callee = BuiltinActivation(act.task, act, verb, this, name, args, context or act.context, act.depth + 1)
    callee.via = via
    return act.realm.compiled(verb)(callee)


def call_hook(act: Activation, via: str, this: Obj, name: str, *args: Value) -> Work[Value]:
    """A builtin tells an object of something, if it has a verb for that."""
    verb = act.world.find_verb(this, name)
    return 0 if verb is None else (yield from activate(act, verb, this, name, MooList(args), via))


def call_builtin(act: Activation, name: str, args: MooList) -> Work[Value]:
    realm = act.task.realm
    if (builtin := realm.builtins.get(name)) is None:
        raise MooError(Err.INVARG, f"Unknown built-in function: {name}", name)
    if name in realm.protected and not (type(act.this) is Obj and act.this == SYSTEM):
        if (verb := realm.world.find_verb(SYSTEM, f"bf_{name}")) is not None:
            return (yield from activate(act, verb, SYSTEM, f"bf_{name}", args))
        act.require(False)
    builtin.check(args)
    if builtin.for_wizards:
        act.require(False)
    if builtin.context is None:
        result = builtin.function(*args)
    else:
        result = builtin.function(realm.limits if builtin.context is Limits else act, *args)
    if builtin.waits:
        result = yield from result
    return int(result) if builtin.result is bool else realm.limits.checked(adopt(result))


def verb_not_found(this: Value, name: str) -> MooError:
    return MooError(Err.VERBNF, f"Verb not found: {to_literal(this)}:{name}()", MooList((this, name)))


def _find(act: Activation, this: Value, name: Value) -> Verb:
    world, receiver = act.world, this
    if type(name) is not str:
        raise MooError(Err.TYPE)
    if type(this) is not Obj or this not in world.objects:
        receiver = world.look_up(SYSTEM, f"{PROTOTYPES.get(type(this), 'bool')}_proto")
        if type(receiver) is not Obj or receiver not in world.objects:
            raise MooError(Err.INVIND if type(this) is Obj else Err.TYPE)
    if (verb := world.find_verb(receiver, name)) is None:
        raise verb_not_found(this, name)
    return verb
