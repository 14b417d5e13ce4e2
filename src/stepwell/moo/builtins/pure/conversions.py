"""Types, and values of one as values of another."""

import math
import re

from stepwell.moo import values
from stepwell.moo.builtins.declare import builtin
from stepwell.moo.values import (
    MAX_INT,
    MIN_INT,
    SLOT,
    TYPE_CODES,
    Anon,
    Err,
    Limits,
    MooError,
    MooList,
    MooMap,
    Obj,
    Value,
    Waif,
)
from stepwell.moo.values.text import to_literal, to_str

INTEGER = re.compile(r"\s*([-+]?)0*(\d+) *", re.ASCII)
FLOAT = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *", re.ASCII)


@builtin
def typeof(value: Value) -> int:
    return TYPE_CODES[type(value)]


@builtin
def tostr(limits: Limits, *parts: Value) -> str:
    texts = [part if type(part) is str else str(part) if type(part) is int else to_str(part) for part in parts]
    limits.allow_string(sum(map(len, texts)))
    return "".join(texts)


@builtin
def toliteral(limits: Limits, value: Value) -> str:
    limits.allow_string(values.size_of(value) // (2 * SLOT))  # it cannot be shorter than this
    return to_literal(value)


@builtin
def toint(value: Value) -> int:
    return whole_number(value)


@builtin
def toobj(value: Value) -> Obj:
    if type(value) is not str:
        return Obj(whole_number(value))
    digits = value.lstrip(" ").removeprefix("#")
    return Obj(whole_number(digits) if INTEGER.fullmatch(digits) else 0)


@builtin
def tofloat(value: Value) -> float:
    if type(value) in (MooList, MooMap, Anon, Waif, bool):
        raise MooError(Err.TYPE)
    if type(value) is str and not (FLOAT.fullmatch(value) and math.isfinite(float(value))):
        raise MooError(Err.INVARG)
    return float(value)


@builtin
def equal(left: Value, right: Value) -> bool:
    return values.equal(left, right, case_matters=True)


@builtin
def tonum(value: Value) -> int:
    """The name that `toint` had until LambdaMOO 1.8."""
    return whole_number(value)


def whole_number(value: Value) -> int:
    """Text that is no number gives 0, and a number too large gives the nearest that fits."""
    if type(value) in (MooList, MooMap, Anon, Waif):
        raise MooError(Err.TYPE)
    if type(value) is str:
        found = INTEGER.fullmatch(value)
        value = int(found[1] + found[2][:20]) if found else float(value) if FLOAT.fullmatch(value) else 0
    return int(min(max(value, MIN_INT), MAX_INT))
