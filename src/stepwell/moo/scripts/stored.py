"""The names under which checkpoints store a run's MOO state. They are a format: change none."""

from random import Random
from typing import Any

from stepwell.engine.stored import StoredType, StoredTypes, Unstorable
from stepwell.moo.scripts.realm import ScriptRealm
from stepwell.moo.scripts.script import Script
from stepwell.moo.scripts.sharing import typed_in
from stepwell.moo.textdump.reader import world_from_text
from stepwell.moo.textdump.writer import world_to_text
from stepwell.moo.values.text import to_literal


def _save(realm: ScriptRealm) -> dict[str, Any]:
    if realm.tasks:
        raise Unstorable("a MOO task is under way")
    return {
        "world": world_to_text(realm.world),
        "dice": realm.random and realm.random.getstate(),
        "originals": [(data, to_literal(value)) for data, value in realm.exchange.originals.values()],
    }


def _load(world: str, dice: Any, originals: list[tuple[Any, str]]) -> ScriptRealm:
    realm = ScriptRealm(world_from_text(world))
    if dice is not None:
        realm.random = Random()
        realm.random.setstate(dice)
    realm.exchange.originals = {id(data): (data, typed_in(literal)) for data, literal in originals}
    return realm


STORED_TYPES: StoredTypes = {
    "script": StoredType(Script, "source"),
    "realm": StoredType(ScriptRealm, save=_save, load=_load),
}
