"""The world that `stepwell moo --new` writes. Its verbs are in starter.txt."""

import re
from importlib.resources import files

from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.builtins.pure.hashes import string_hash
from stepwell.moo.values import SYSTEM, MooList
from stepwell.moo.world.objects import ANY_PREPOSITION, CHOWN, FERTILE, NO_PREPOSITION, READ, SPECIFIERS, Verb
from stepwell.moo.world.starter import ROOT, WIZARD_NUMBER, add_object, add_property, bare_world
from stepwell.moo.world.world import World

VERB = re.compile(r'^@verb \$(\w+):"(.+)" (\w+) (\w+) (\w+) (\w+)\n((?s:.*?))^\.$', re.MULTILINE)


def starter_world(password: str, salt: str) -> World:
    world = bare_world()
    add_property(world, ROOT, "description", "You see nothing special.", READ | CHOWN)
    add_property(world, ROOT, "aliases", MooList(), READ | CHOWN)
    add_object(world, "thing", "generic thing", [ROOT], FERTILE)
    room = add_object(world, "room", "generic room", [ROOT], FERTILE)
    player = add_object(world, "player", "generic player", [ROOT])
    start = add_object(world, "start", "The Well", [room.id])
    world.assign(start, "description", 'Stone steps go down to still water. Type "help" to see what you can do.')
    add_property(world, player.id, "password", MooList(), permissions=0)
    wizard = world[WIZARD_NUMBER]
    world.set_parents(wizard, [player.id])
    world.move(wizard, start.id)
    world.assign(wizard, "password", MooList((salt, string_hash.function(salt + password))))
    _add_verbs(world, files(__package__).joinpath("starter.txt").read_text())
    return world


def _add_verbs(world: World, text: str) -> None:
    for holder, names, direct, preposition, indirect, permissions, code in VERB.findall(text):
        bits = sum(1 << "rwxd".index(letter) for letter in permissions)
        any_or_none = ANY_PREPOSITION if preposition == "any" else NO_PREPOSITION
        thing = world[world.look_up(SYSTEM, holder)]
        verb = Verb(
            names, WIZARD_NUMBER, bits, thing.id, (SPECIFIERS.index(direct), any_or_none, SPECIFIERS.index(indirect))
        )
        errors = verb.program(code, BUILTINS)
        assert not errors, (names, errors)
        thing.verbs.append(verb)
