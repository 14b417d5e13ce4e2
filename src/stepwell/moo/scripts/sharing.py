"""MOO's values as the engine's variables, which are JSON, and back."""

import math
from contextlib import suppress
from typing import Any

from stepwell.engine.frames import Variable
from stepwell.moo.syntax import BadSyntax, tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.values import MAX_INT, MIN_INT, Err, MooError, MooList, MooMap, Obj, Value, equal, references
from stepwell.moo.values.text import to_literal

OWN_TYPES = {Obj: "obj", Err: "err"}
PLAIN = frozenset((int, float, str, bool))


class Exchange:
    """JSON has no objects or errors, and only strings for keys. A collection keeps them until it is edited."""

    def __init__(self) -> None:
        self.originals: dict[int, tuple[Any, Value]] = {}  # by the id of the JSON

    def variable(self, value: Value, now: float) -> Variable:
        """Marked as data, since there is no telling what it was made from."""
        data = to_json(value)
        lossy = type(data) in (list, dict) and not _is_flat(value) and not equal(from_json(data), value, True)
        if lossy and not list(references(value)):  # a waif has no literal, so a checkpoint could not bring it back
            self.originals[id(data)] = data, value
        return Variable(data, True, now, OWN_TYPES.get(type(value), ""))

    def forget(self, variable: Variable) -> None:
        self.originals.pop(id(variable.value), None)

    def value(self, variable: Variable) -> Value:
        if id(variable.value) in self.originals:
            return self.originals[id(variable.value)][1]
        return typed_in(variable.value) if variable.type in OWN_TYPES.values() else from_json(variable.value)


def to_json(value: Value) -> Any:
    if type(value) is MooList:
        return list(value) if _is_flat(value) else [to_json(item) for item in value]
    if type(value) is MooMap:
        return {key if type(key) is str else to_literal(key): to_json(item) for key, item in value.items()}
    return value if type(value) in PLAIN else to_literal(value)


def from_json(data: Any) -> Value:
    """A number that MOO cannot hold becomes its text, and null becomes the empty string, as it does in bash."""
    if isinstance(data, list | tuple):
        return MooList([from_json(item) for item in data])
    if isinstance(data, dict):
        return MooMap([(str(key), from_json(item)) for key, item in data.items()])
    if (type(data) is int and not MIN_INT <= data <= MAX_INT) or (type(data) is float and not math.isfinite(data)):
        return str(data)
    return data if type(data) in PLAIN else "" if data is None else str(data)


def typed_in(data: Any) -> Value:
    """Text that is a MOO literal stands for that value. Nothing in it is run."""
    with suppress(BadSyntax, MooError, ValueError):
        match parse(f"{data};").body if isinstance(data, str) else ():
            case [tree.Evaluate(_, node)]:
                return _constant(node)
    return from_json(data)


def _constant(node: Any) -> Value:
    match node:
        case tree.Literal(value):
            return value
        case tree.Variable("true" | "false" as name):
            return name == "true"
        case tree.ListDisplay(items):
            return MooList([_constant(item) for item in items])
        case tree.MapDisplay(pairs):
            return MooMap([(_constant(key), _constant(value)) for key, value in pairs])
    raise ValueError


def _is_flat(value: Value) -> bool:
    return type(value) is MooList and PLAIN.issuperset(map(type, value))
