"""Sizes, and the state of the server's own tables."""

from collections import Counter

from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import SLOT, Anon, Err, MooError, Obj, Value, Waif, references, size_of
from stepwell.moo.world.objects import CLEAR

# What ToastStunt's own records take, so that quotas mean about the same.
OBJECT_BYTES, VERB_BYTES, PROPERTY_BYTES, SLOT_BYTES, WAIF_BYTES = 200, 40, 16, 16, 64
LONGEST_CHAIN = 16


@builtin
def value_bytes(value: Value) -> int:
    waifs = [found for found in references(value) if type(found) is Waif]
    return size_of(value) + sum(WAIF_BYTES + sum(map(size_of, waif.values.values())) for waif in waifs)


@builtin
def object_bytes(act: Activation, subject: Value) -> int:
    if type(subject) not in (Obj, Anon, Waif):
        raise MooError(Err.TYPE)
    if (thing := act.world.get(subject)) is None:
        raise MooError(Err.INVIND)
    act.require(False)
    verbs = sum(VERB_BYTES + len(verb.names) + 1 + sum(map(len, verb.source or ())) for verb in thing.verbs)
    names = sum(PROPERTY_BYTES + len(name) + 1 for name in thing.defined)
    sizes = (SLOT if slot.value is CLEAR else value_bytes.function(slot.value) for slot in thing.slots.values())
    return OBJECT_BYTES + len(thing.name) + 1 + verbs + names + SLOT_BYTES * len(thing.slots) + sum(sizes)


@wizard_builtin
def verb_cache_stats(act: Activation) -> list[Value]:
    """Names remembered as found and as missing, searches made, changes, and objects by how many names they remember."""
    world = act.world
    tables = [thing.dispatch for thing in world.objects.values()]
    missing = Counter(verb is None for table in tables for verb in table.values())
    lengths = Counter(min(len(table), LONGEST_CHAIN) for table in tables)
    histogram = [lengths[length] for length in range(LONGEST_CHAIN + 1)]
    return [missing[False], missing[True], world.caches.searches, world.caches.generation, histogram]


@wizard_builtin
def log_cache_stats(act: Activation) -> None:
    found, missing, searches, changes, _ = verb_cache_stats.function(act)
    summary = f"{found} names found, {missing} missing, {searches} searches, {changes} changes"
    act.task.services.output.remark(f"Verb cache: {summary}")
