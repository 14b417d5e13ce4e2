"""The operators in full. Compiled code does the commonest cases itself, and comes here for the rest."""

import math

from stepwell.moo.values import (
    MAX_INT,
    Anon,
    Err,
    Limits,
    MooError,
    MooList,
    MooMap,
    Obj,
    Value,
    Waif,
    equal,
    fold,
    mismatch,
    wrap,
)
from stepwell.moo.values.indexing import spliced


def finite(number: float) -> float:
    if not math.isfinite(number):
        raise MooError(Err.FLOAT)
    return number


def are_floats(left: Value, right: Value) -> bool:
    """False for two integers. Any other pair is an error."""
    kind = type(left)
    if kind is not int and kind is not float:
        raise mismatch(left, int, float)
    if kind is not type(right):
        raise mismatch(right, kind)
    return kind is float


def add(left: Value, right: Value, limits: Limits) -> Value:
    kind = type(left)
    if kind is str:
        if type(right) is not str:
            raise mismatch(right, str)
        limits.allow_string(len(left) + len(right))
        return left + right
    if kind is MooList:
        return limits.checked(spliced(left, len(left), len(left), right if type(right) is MooList else [right]))
    return finite(left + right) if are_floats(left, right) else wrap(left + right)


def subtract(left: Value, right: Value) -> Value:
    return finite(left - right) if are_floats(left, right) else wrap(left - right)


def multiply(left: Value, right: Value) -> Value:
    return finite(left * right) if are_floats(left, right) else wrap(left * right)


def divide(left: Value, right: Value) -> Value:
    floats = are_floats(left, right)
    if not right:
        raise MooError(Err.DIV)
    if floats:
        return finite(left / right)
    if right == -1 and left <= -MAX_INT:  # the dialect takes both of these for the number that has no opposite
        return left
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def modulo(left: Value, right: Value) -> Value:
    are_floats(left, right)
    if not right:
        raise MooError(Err.DIV)
    return left % right


def power(base: Value, exponent: Value) -> Value:
    if type(base) is float and type(exponent) in (int, float):
        try:
            return math.pow(base, exponent)
        except (OverflowError, ValueError):
            raise MooError(Err.FLOAT) from None
    _need_integers(base, exponent)
    if exponent >= 0:
        return wrap(pow(base, exponent, 2**64))
    if base == 0:
        raise MooError(Err.DIV)
    return base ** (exponent % 2) if abs(base) == 1 else 0


def negate(value: Value) -> Value:
    return -value if are_floats(value, value) else wrap(-value)


def complement(value: Value) -> Value:
    _need_integers(value, value)
    return ~value


def bit_and(left: Value, right: Value) -> Value:
    _need_integers(left, right)
    return left & right


def bit_or(left: Value, right: Value) -> Value:
    _need_integers(left, right)
    return left | right


def bit_xor(left: Value, right: Value) -> Value:
    _need_integers(left, right)
    return left ^ right


def shift_left(value: Value, count: Value) -> int:
    _need_shift(value, count)
    return wrap(value << count)


def shift_right(value: Value, count: Value) -> int:
    _need_shift(value, count)
    return wrap(value % 2**64 >> count)


def compare(left: Value, right: Value) -> int:
    kind = type(left)
    if kind is MooList or kind is MooMap:
        raise MooError(Err.TYPE)
    if kind is not type(right):
        raise mismatch(right, kind)
    if kind in (bool, Anon, Waif):  # they have no order
        return 0
    if kind is str:
        left, right = fold(left), fold(right)
    return 0 if left == right else -1 if left < right else 1


def position(value: Value, within: Value, case_matters: bool = False) -> int:
    """Where a value first stands in a list, among a map's values, or in a string; or 0."""
    kind = type(within)
    if kind is str and type(value) is str:
        return fold(within).find(fold(value)) + 1
    if kind is MooMap:
        within = [item for _, item in within.items()]
    elif kind is not MooList:
        raise mismatch(within, MooList, MooMap)
    if type(value) in (int, Obj):
        return _number_position(value, within)
    if type(value) is str:
        return _text_position(value, within, case_matters)
    for place, item in enumerate(within, 1):
        if equal(value, item, case_matters):
            return place
    return 0


def _number_position(value: Value, items: list[Value]) -> int:
    """Python's search is quick, but takes 1, #1 and 1.0 for the same."""
    place = 0
    try:
        while True:
            place = items.index(value, place) + 1
            if equal(value, items[place - 1]):
                return place
    except ValueError:
        return 0


def _text_position(text: str, items: list[Value], case_matters: bool) -> int:
    length = len(text)
    for place, item in enumerate(items, 1):
        if type(item) is str and len(item) == length and (item == text or equal(text, item, case_matters)):
            return place
    return 0


def _need_integers(left: Value, right: Value) -> None:
    if type(left) is not int or type(right) is not int:
        raise mismatch(right if type(left) is int else left, int)


def _need_shift(value: Value, count: Value) -> None:
    _need_integers(value, count)
    if not 0 <= count <= 64:
        raise MooError(Err.INVARG)
