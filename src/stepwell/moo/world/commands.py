"""What a typed line means: its words, the objects that they name, and the verb that it calls."""

import re
from typing import NamedTuple

from stepwell.moo.values import AMBIGUOUS, FAILED_MATCH, NOTHING, SYSTEM, MooList, Obj, fold
from stepwell.moo.world import objects
from stepwell.moo.world.objects import PREPOSITION_CODES, Verb
from stepwell.moo.world.world import World

SHORTHANDS = {'"': "say ", ":": "emote ", ";": "eval "}
WORD = re.compile(r'(?:[^ "\\]++|\\.?|"(?:[^"\\]++|\\.?)*+"?)++')
QUOTING = re.compile(r'\\(.?)|"')
FIRST_WORDS = frozenset(phrase.split()[0] for phrase in PREPOSITION_CODES)


class Command(NamedTuple):
    verb: str
    args: list[str]
    argstr: str
    dobj: Obj
    dobjstr: str
    preposition: int
    prepstr: str
    iobj: Obj
    iobjstr: str


def words(line: str) -> list[str]:
    """Quotes keep words together, and a backslash takes the next character as it is."""
    return [QUOTING.sub(r"\1", word) if '"' in word or "\\" in word else word for word in WORD.findall(line)]


def parse_command(world: World, player: Obj, line: str) -> Command | None:
    line = line.lstrip(" ")
    if line[:1] in SHORTHANDS:
        line, argstr = SHORTHANDS[line[0]] + line[1:], line[1:]
    elif (first := WORD.match(line)) is not None:
        argstr = line[first.end() :].lstrip(" ")
    else:
        return None
    verb, *args = words(line)
    start, end, code = _preposition(args)
    direct, preposition, indirect = " ".join(args[:start]), " ".join(args[start:end]), " ".join(args[end:])
    dobj, iobj = match_object(world, player, direct), match_object(world, player, indirect)
    return Command(verb, args, argstr, dobj, direct, code, preposition, iobj, indirect)


def match_object(world: World, player: Obj, name: str) -> Obj:
    """Among what the player holds and what is beside them. A whole name beats the start of one."""
    if not name:
        return NOTHING
    if name.startswith("#"):
        number = Obj(name[1:]) if re.fullmatch(r"#\d{1,18}", name) else NOTHING
        return number if number in world.objects else FAILED_MATCH
    if player not in world.objects:
        return FAILED_MATCH
    name, here = fold(name), world[player].location
    if name in ("me", "here"):
        return player if name == "me" else here
    nearby = [*world[player].contents, *(world[here].contents if here in world.objects else ())]
    begun = _called(world, nearby, name)
    found = list(dict.fromkeys([number for number, whole in begun if whole] or [number for number, _ in begun]))
    return found[0] if len(found) == 1 else AMBIGUOUS if found else FAILED_MATCH


def named_object(world: World, player: Obj, name: str) -> Obj:
    """As the server's own commands take one, which may also be `$name`."""
    number = world.look_up(SYSTEM, fold(name[1:])) if name[:1] == "$" else match_object(world, player, name)
    return number if type(number) is Obj else FAILED_MATCH


def find_command_verb(world: World, player: Obj, command: Command) -> tuple[Obj, Verb] | None:
    """The verb, and the object that is `this` for it."""
    here = world[player].location if player in world.objects else NOTHING
    for this in (player, here, command.dobj, command.iobj):
        for verb in world.verbs_named(world[this], command.verb) if this in world.objects else ():
            direct, preposition, indirect = verb.arguments
            if (
                preposition in (objects.ANY_PREPOSITION, command.preposition)
                and _suits(direct, command.dobj, this)
                and _suits(indirect, command.iobj, this)
            ):
                return this, verb
    this = player if world.option("player_huh") else here
    huh = world.find_verb(this, "huh")
    return None if huh is None else (this, huh)


def _suits(specifier: int, given: Obj, this: Obj) -> bool:
    return specifier == objects.ANY_OBJECT or given == (this if specifier == objects.THIS_OBJECT else NOTHING)


def _preposition(args: list[str]) -> tuple[int, int, int]:
    """Where the first one starts and ends, and its code."""
    for start, word in enumerate(args):
        if fold(word) in FIRST_WORDS:
            for phrase, code in PREPOSITION_CODES.items():  # so "off" is found before "off of", as the dialect has it
                end = start + phrase.count(" ") + 1
                if [fold(each) for each in args[start:end]] == phrase.split():
                    return start, end, code
    return len(args), len(args), objects.NO_PREPOSITION


def _called(world: World, numbers: list[Obj], start: str) -> list[tuple[Obj, bool]]:
    """Those with a name or an alias that starts so, and whether that is all of it. Every command asks."""
    found, initials = [], start[0] + start[0].upper()
    for number in numbers:
        thing = world.objects[number]
        aliases = world.value(thing, "aliases") if "aliases" in thing.slots else None
        for name in (thing.name, *aliases) if aliases and type(aliases) is MooList else (thing.name,):
            if type(name) is str and name[:1] in initials and fold(name).startswith(start):
                found.append((number, len(name) == len(start)))
    return found
