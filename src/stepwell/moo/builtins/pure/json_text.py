"""JSON. In the mode "embedded-types", a suffix such as `|obj` keeps the types that JSON lacks."""

import json
import math
import re
from typing import Any

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.builtins.pure.conversions import FLOAT, whole_number
from stepwell.moo.values import ERRORS, MAX_INT, MIN_INT, Err, MooError, MooList, MooMap, Obj, Reference, Value, fold
from stepwell.moo.values.text import to_binary, to_literal

SUFFIXES = {int: "int", float: "float", Obj: "obj", Err: "err"}
MARKS = tuple(f"|{suffix}" for suffix in (*SUFFIXES.values(), "str"))
STRING_OR_COMMENT = r'(?s)("(?:[^"\\]++|\\.)*+"?)|/\*.*?\*/|//[^\n]*'
SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r"}
SPECIAL = r'["\\\x00-\x1f]'
# What a string in JSON holds as itself. Anything else becomes part of a binary string.
FOREIGN = r"[^ -~\t]"


@builtin
def generate_json(value: Value, mode: str = "common-subset", keep_tildes: Value = 0) -> str:
    embed = _embeds_types(mode)
    special = re.compile(SPECIAL if keep_tildes else SPECIAL + "|~[01][0-9A-Fa-f]")

    def string(item: Value) -> str:
        if isinstance(item, Reference):
            raise MooError(Err.INVARG)
        suffix = f"|{SUFFIXES[type(item)]}" if embed and type(item) in SUFFIXES else ""
        if embed and type(item) is str and item.endswith(MARKS):  # else it would come back as another type
            suffix = "|str"
        return '"' + special.sub(_escape, (item if type(item) is str else to_literal(item)) + suffix) + '"'

    def write(item: Value) -> str:
        if type(item) is MooList:
            return "[" + ",".join([write(part) for part in item]) + "]"
        if type(item) is MooMap:
            return "{" + ",".join([f"{string(key)}:{write(part)}" for key, part in item.items()]) + "}"
        return to_literal(item) if type(item) in (int, float, bool) else string(item)

    return write(value)


@builtin
def parse_json(text: str, mode: str = "common-subset") -> Value:
    """Comments, and whatever follows the first value, are ignored."""
    embed = _embeds_types(mode)

    def read(data: Any) -> Value:
        if type(data) is list:
            return MooList([read(item) for item in data])
        if type(data) is tuple:  # of an object's pairs, of which the first with a key counts
            return MooMap([(read(key), read(item)) for key, item in reversed(data)])
        if type(data) is str:
            plain = re.sub(FOREIGN, lambda found: to_binary(found[0].encode(errors="replace")), data)
            return _typed(plain) if embed else plain
        if type(data) is int and not MIN_INT <= data <= MAX_INT:
            data = float(data)
        if type(data) is float and not math.isfinite(data):
            raise ValueError
        return Err.NONE if data is None else data

    try:
        text = re.sub(STRING_OR_COMMENT, lambda found: found[1] or " ", text).lstrip()
        data, end = json.JSONDecoder(strict=False, object_pairs_hook=tuple).raw_decode(text)
        if type(data) in (int, float) and text[end : end + 1] in (".", "e", "E"):  # a number that breaks off
            raise ValueError
        return read(data)
    except (ValueError, OverflowError, RecursionError):
        raise MooError(Err.INVARG) from None


def _embeds_types(mode: str) -> bool:
    if fold(mode) not in ("common-subset", "embedded-types"):
        raise MooError(Err.INVARG)
    return fold(mode) == "embedded-types"


def _escape(found: re.Match[str]) -> str:
    if found[0] == "\t":
        return "\\t"
    character = found[0] if len(found[0]) == 1 else chr(int(found[0][1:], 16))
    return SHORT_ESCAPES.get(character, f"\\u{ord(character):04X}")


def _typed(text: str) -> Value:
    body, bar, kind = text.rpartition("|")
    match bar + kind:
        case "|int":
            return whole_number(body)
        case "|obj":
            return Obj(whole_number(body.removeprefix("#")))
        case "|float":
            return float(body) if FLOAT.fullmatch(body) and math.isfinite(float(body)) else 0.0
        case "|err":
            return ERRORS.get(body.upper(), Err.NONE)
    return body if bar + kind == "|str" else text
