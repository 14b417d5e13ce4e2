"""Every builtin that needs nothing outside the engine, by name. A server adds those for files, SQLite and sockets."""

from types import MappingProxyType

from stepwell.moo.builtins import lifecycle, network, objects, passwords, properties, statistics, system, tasks, verbs
from stepwell.moo.builtins.pure import (
    collections,
    conversions,
    encodings,
    hashes,
    json_text,
    numbers,
    patterns,
    strings,
)
from stepwell.moo.runtime.builtin import Builtin, Continuation

PURE = (collections, conversions, encodings, hashes, json_text, numbers, patterns, strings)
WORLDLY = (lifecycle, network, objects, passwords, properties, statistics, system, tasks, verbs)
DECLARED = [found for topic in (*PURE, *WORLDLY) for found in vars(topic).values()]
BUILTINS = MappingProxyType(
    {found.name: found for found in (*DECLARED, *numbers.FLOAT_FUNCTIONS) if isinstance(found, Builtin)}
)
CONTINUATIONS = MappingProxyType(
    {(found.builtin, found.stage): found for found in DECLARED if isinstance(found, Continuation)}
)
