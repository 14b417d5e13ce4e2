"""Every builtin, by name."""

from types import MappingProxyType

from stepwell.moo.builtins import (
    collections,
    conversions,
    encodings,
    json_text,
    network,
    numbers,
    objects,
    patterns,
    properties,
    strings,
    system,
    tasks,
    verbs,
)
from stepwell.moo.builtins.declare import Builtin

PURE = (collections, conversions, encodings, json_text, numbers, patterns, strings)
WORLDLY = (network, objects, properties, system, tasks, verbs)
DECLARED = [found for topic in (*PURE, *WORLDLY) for found in vars(topic).values() if isinstance(found, Builtin)]
BUILTINS = MappingProxyType({found.name: found for found in (*DECLARED, *numbers.FLOAT_FUNCTIONS)})
