"""Defining verbs, and running code."""

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, continuation
from stepwell.moo.builtins.properties import opened, ownership
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.calls import call_builtin, find_inherited, finished, run_verb
from stepwell.moo.runtime.frames import BuiltinFrame, Context
from stepwell.moo.runtime.properties import permit
from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.values import NOTHING, Anon, Err, MooError, MooList, Obj, Value, Waif, fold
from stepwell.moo.world import objects
from stepwell.moo.world.objects import PREPOSITIONS, READ, READABLE, SPECIFIERS, WRITABLE, WRITE, Verb, letters

PERMISSIONS = "rwxd"
NO_PREPOSITIONS = {"any": objects.ANY_PREPOSITION, "none": objects.NO_PREPOSITION}


@builtin
def verbs(act: Activation, subject: Value) -> list[str]:
    return [verb.names for verb in opened(act, act.world[subject], READABLE).verbs]


@builtin
def add_verb(act: Activation, subject: Value, info: MooList, arguments: MooList) -> int:
    (owner, permissions, names), specifiers = _info(act, info), _specifiers(arguments)
    thing = opened(act, act.world.numbered(subject), WRITABLE)
    act.require(owner == act.programmer)
    thing.verbs.append(Verb(names, owner, permissions, thing.id, specifiers))
    act.world.verbs_changed(thing)
    return len(thing.verbs)


@builtin
def delete_verb(act: Activation, subject: Value, which: Value) -> None:
    _check_description(which)
    thing = opened(act, act.world.numbered(subject), WRITABLE)
    thing.verbs.remove(_described(act, subject, which))
    act.world.verbs_changed(thing)


@builtin
def verb_info(act: Activation, subject: Value, which: Value) -> list[Value]:
    verb = _described(act, subject, which, READ)
    return [verb.owner, letters(verb.permissions, PERMISSIONS), verb.names]


@builtin
def set_verb_info(act: Activation, subject: Value, which: Value, info: MooList) -> None:
    _check_description(which)
    thing, (owner, permissions, names) = act.world.numbered(subject), _info(act, info)
    verb = _described(act, subject, which, WRITE)
    act.require(owner == verb.owner)
    verb.owner, verb.permissions, verb.names, verb.run = owner, permissions, names, None
    act.world.verbs_changed(thing)


@builtin
def verb_args(act: Activation, subject: Value, which: Value) -> list[str]:
    _need_number(subject)
    direct, preposition, indirect = _described(act, subject, which, READ).arguments
    return [SPECIFIERS[direct], (*PREPOSITIONS, *NO_PREPOSITIONS)[preposition], SPECIFIERS[indirect]]


@builtin
def set_verb_args(act: Activation, subject: Value, which: Value, arguments: MooList) -> None:
    _check_description(which)
    thing, specifiers = act.world.numbered(subject), _specifiers(arguments)
    _described(act, thing.id, which, WRITE).arguments = specifiers


@builtin
def verb_code(act: Activation, subject: Value, which: Value, parenthesize: Value = 0, indent: Value = 1) -> list[str]:
    source = _described(act, subject, which, READ).source or []
    try:
        return listing(parse("\n".join(source)), parenthesize=bool(parenthesize), indent=bool(indent))
    except BadSyntax:  # it came like this from the database
        return source


@builtin
def set_verb_code(act: Activation, subject: Value, which: Value, lines: MooList) -> list[str]:
    source = _joined(lines)
    _need_number(subject)
    verb = _described(act, subject, which, WRITE)
    _need_programmer(act)
    return verb.program(source, act.realm.builtins)


@builtin
def respond_to(act: Activation, subject: Value, name: str) -> Value:
    thing = act.world[subject]
    if (verb := act.world.find_verb(subject, name)) is None:
        return 0
    return [verb.definer, verb.names] if thing.flags & READABLE or thing.owner == act.programmer or act.is_wizard else 1


@builtin
def eval_(act: Activation, first: str, *others: Value) -> Work[Value]:
    _need_programmer(act)
    source = _joined([first, *others])
    verb = objects.eval_verb(act.programmer)
    try:
        verb.run = act.realm.compile(parse(source, act.realm.builtins), verb)
    except BadSyntax as error:
        return MooList((0, MooList([str(error)])))
    frame = BuiltinFrame(act, _evaluated.builtin, _evaluated.stage, (), Context(act.player))
    return (yield from _evaluated.function(act, run_verb(act.realm, act.task, frame, verb, NOTHING, "", ())))


@continuation("eval", "program")
def _evaluated(act: Activation, call: Work[Value]) -> Work[MooList]:
    return MooList((1, (yield from call)))


@builtin
def pass_(act: Activation, *args: Value) -> Work[Value]:
    return (yield from finished(find_inherited(act)(act.task, act, act.this, act.name, args)))


@builtin
def call_function(act: Activation, name: str, *args: Value) -> Work[Value]:
    return (yield from call_builtin(act, fold(name), args))


@builtin
def function_info(act: Activation, name: str | None = None) -> list[Value]:
    if name is None:
        return [found.info() for found in act.realm.builtins.values()]
    if fold(name) not in act.realm.builtins:
        raise MooError(Err.INVARG)
    return act.realm.builtins[fold(name)].info()


@builtin
def disassemble(act: Activation, subject: Value, which: Value) -> list[str]:
    """There is no bytecode, so this is the Python that the verb runs as."""
    return act.realm.translation(_described(act, subject, which, READ))


def _need_number(subject: Value) -> None:
    if type(subject) is not Obj:
        raise MooError(Err.TYPE)


def _need_programmer(act: Activation) -> None:
    if not act.world.has_flag(act.programmer, objects.PROGRAMMER):
        raise MooError(Err.PERM)


def _joined(lines: list[Value]) -> str:
    if any(type(line) is not str for line in lines):
        raise MooError(Err.TYPE)
    return "\n".join(lines)


def _check_description(which: Value) -> None:
    if type(which) not in (str, int):
        raise MooError(Err.TYPE)
    if type(which) is int and which <= 0:
        raise MooError(Err.INVARG)


def _described(act: Activation, subject: Value, which: Value, permission: int = 0) -> Verb:
    """One of the object's own verbs, by name or by place."""
    if type(subject) not in (Obj, Anon, Waif):
        raise MooError(Err.TYPE)
    _check_description(which)
    if (verb := act.world[subject].own_verb(which)) is None:
        raise MooError(Err.VERBNF)
    if permission:
        permit(act, verb, permission)
    return verb


def _info(act: Activation, info: MooList) -> tuple[Obj, int, str]:
    owner, permissions = ownership(act, info, PERMISSIONS, lengths=(3,))
    if not (names := info[2].lstrip(" ")):
        raise MooError(Err.INVARG)
    return owner, permissions, names


def _specifiers(arguments: MooList) -> tuple[int, int, int]:
    if [type(part) for part in arguments] != [str] * 3:
        raise MooError(Err.TYPE)
    direct, preposition, indirect = map(fold, arguments)
    codes = NO_PREPOSITIONS | objects.PREPOSITION_CODES | {str(code): code for code in range(len(PREPOSITIONS))}
    code = codes.get(preposition.removeprefix("#").partition("/")[0])
    if code is None or direct not in SPECIFIERS or indirect not in SPECIFIERS:
        raise MooError(Err.INVARG)
    return SPECIFIERS.index(direct), code, SPECIFIERS.index(indirect)
