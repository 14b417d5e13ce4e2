"""Worlds of our own: the bare one that a run's code gets, and the one that `stepwell moo --new` writes."""

import re
from pathlib import Path

from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.builtins.encodings import string_hash
from stepwell.moo.runtime.realm import OPTIONS
from stepwell.moo.values import AMBIGUOUS, FAILED_MATCH, NOTHING, SYSTEM, MooList, Obj, Value
from stepwell.moo.world import objects
from stepwell.moo.world.objects import CHOWN, FERTILE, READ, READABLE, SPECIFIERS, MooObject, Verb
from stepwell.moo.world.world import World

ROOT, WIZARD_NUMBER = Obj(1), Obj(2)
VERB = re.compile(r'^@verb \$(\w+):"(.+)" (\w+) (\w+) (\w+) (\w+)\n((?s:.*?))^\.$', re.MULTILINE)


def bare_world() -> World:
    world = World()
    _add(world, "system", "The System", [])
    for name, value in (("nothing", NOTHING), ("ambiguous_match", AMBIGUOUS), ("failed_match", FAILED_MATCH)):
        _define(world, SYSTEM, name, value)
    _add(world, "root", "The Root Class", [], FERTILE)
    _add(world, "wizard", "Wizard", [ROOT], objects.PLAYER | objects.PROGRAMMER | objects.WIZARD)
    options = _add(world, "server_options", "Server Options", [ROOT])
    for name, (default, _) in OPTIONS.items():
        _define(world, options.id, name, default)
    return world


def starter_world(password: str, salt: str) -> World:
    world = bare_world()
    _define(world, ROOT, "description", "You see nothing special.", READ | CHOWN)
    _define(world, ROOT, "aliases", MooList(), READ | CHOWN)
    _add(world, "thing", "generic thing", [ROOT], FERTILE)
    room = _add(world, "room", "generic room", [ROOT], FERTILE)
    player = _add(world, "player", "generic player", [ROOT])
    start = _add(world, "start", "The Well", [room.id])
    start.slots["description"].value = 'Stone steps go down to still water. Type "help" to see what you can do.'
    _define(world, player.id, "password", MooList(), permissions=0)
    wizard = world[WIZARD_NUMBER]
    world.set_parents(wizard, [player.id])
    world.move(wizard, start.id)
    wizard.slots["password"].value = MooList((salt, string_hash.function(salt + password)))
    _add_verbs(world, Path(__file__).with_suffix(".txt").read_text())
    return world


def _add_verbs(world: World, text: str) -> None:
    for holder, names, direct, preposition, indirect, permissions, code in VERB.findall(text):
        bits = sum(1 << "rwxd".index(letter) for letter in permissions)
        any_or_none = objects.ANY_PREPOSITION if preposition == "any" else objects.NO_PREPOSITION
        thing = world[world.look_up(SYSTEM, holder)]
        verb = Verb(
            names, WIZARD_NUMBER, bits, thing.id, (SPECIFIERS.index(direct), any_or_none, SPECIFIERS.index(indirect))
        )
        errors = verb.program(code, BUILTINS)
        assert not errors, (names, errors)
        thing.verbs.append(verb)


def _add(world: World, key: str, name: str, parents: list[Obj], flags: int = 0) -> MooObject:
    """An object that is known as `$key`."""
    thing = world.create(parents, WIZARD_NUMBER)
    thing.name, thing.flags = name, flags | READABLE
    _define(world, SYSTEM, key, thing.id)
    return thing


def _define(world: World, number: Obj, name: str, value: Value, permissions: int = READ) -> None:
    world.define(world[number], name, value, WIZARD_NUMBER, permissions)
