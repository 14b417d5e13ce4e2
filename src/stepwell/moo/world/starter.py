"""The smallest world that is of any use: the one that a run's code gets."""

from stepwell.moo.values import AMBIGUOUS, FAILED_MATCH, NOTHING, SYSTEM, Obj, Value
from stepwell.moo.world.objects import FERTILE, PLAYER, PROGRAMMER, READ, READABLE, WIZARD, MooObject
from stepwell.moo.world.options import NUMBERS
from stepwell.moo.world.world import World

ROOT, WIZARD_NUMBER = Obj(1), Obj(2)


def bare_world() -> World:
    world = World()
    add_object(world, "system", "The System", [])
    for name, value in (("nothing", NOTHING), ("ambiguous_match", AMBIGUOUS), ("failed_match", FAILED_MATCH)):
        add_property(world, SYSTEM, name, value)
    add_object(world, "root", "The Root Class", [], FERTILE)
    add_object(world, "wizard", "Wizard", [ROOT], PLAYER | PROGRAMMER | WIZARD)
    options = add_object(world, "server_options", "Server Options", [ROOT])
    for name, (default, _) in NUMBERS.items():
        add_property(world, options.id, name, default)
    return world


def add_object(world: World, key: str, name: str, parents: list[Obj], flags: int = 0) -> MooObject:
    """An object that is known as `$key`."""
    thing = world.create(parents, WIZARD_NUMBER)
    thing.name, thing.flags = name, flags | READABLE
    add_property(world, SYSTEM, key, thing.id)
    return thing


def add_property(world: World, number: Obj, name: str, value: Value, permissions: int = READ) -> None:
    world.define(world[number], name, value, WIZARD_NUMBER, permissions)
