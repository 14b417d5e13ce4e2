"""The names under which checkpoints store a run's MOO state. They are a format: change none."""

from random import Random
from typing import Any, NoReturn

from stepwell.engine.stored import StoredType, StoredTypes, Unstorable
from stepwell.moo.scripts.realm import ScriptRealm
from stepwell.moo.scripts.script import Script
from stepwell.moo.scripts.sharing import typed_in
from stepwell.moo.values.text import to_literal
from stepwell.moo.world.reader import read_textdump
from stepwell.moo.world.textdump import Database
from stepwell.moo.world.writer import write_textdump


def _save(realm: ScriptRealm) -> dict[str, Any]:
    if realm.tasks:
        raise Unstorable("a MOO task is under way")
    return {
        "world": write_textdump(Database(realm.world, [], []), _refuse).decode("latin-1"),
        "dice": realm.dice and realm.dice.getstate(),
        "originals": [(data, to_literal(value)) for data, value in realm.exchange.originals.values()],
    }


def _load(world: str, dice: Any, originals: list[tuple[Any, str]]) -> ScriptRealm:
    database = read_textdump(world.encode("latin-1"), "the run's world", ScriptRealm.builtins, lambda _: None)
    realm = ScriptRealm(database.world)
    if dice is not None:
        realm.dice = Random()
        realm.dice.setstate(dice)
    realm.exchange.originals = {id(data): (data, typed_in(literal)) for data, literal in originals}
    return realm


def _refuse(loss: str) -> NoReturn:
    raise Unstorable(loss)


STORED_TYPES: StoredTypes = {
    "script": StoredType(Script, "source"),
    "realm": StoredType(ScriptRealm, save=_save, load=_load),
}
