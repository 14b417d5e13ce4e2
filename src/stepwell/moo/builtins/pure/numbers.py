"""Arithmetic and geometry."""

import math
from collections.abc import Callable

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.values import Err, MooError, MooList, Value, wrap
from stepwell.moo.values.operators import finite

MAX_DIGITS = 21


def _of_a_float(name: str, function: Callable[[float], float], poles: tuple[float, ...] = ()) -> Builtin:
    def apply(number: float) -> float:
        try:
            return float(function(number))
        except OverflowError:
            raise MooError(Err.FLOAT) from None
        except ValueError:
            raise MooError(Err.FLOAT if number in poles else Err.INVARG) from None

    return builtin(apply, name)


def _nearest(number: float) -> float:
    """A half goes away from zero."""
    fraction, whole = math.modf(number)
    return whole + math.trunc(2 * fraction)


PLAIN = ("sqrt", "cbrt", "exp", "ceil", "floor", "trunc")
ANGLES = ("sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "tanh", "asinh", "acosh")
FLOAT_FUNCTIONS = (
    *(_of_a_float(name, getattr(math, name)) for name in PLAIN + ANGLES),
    _of_a_float("log", math.log, poles=(0.0,)),
    _of_a_float("log10", math.log10, poles=(0.0,)),
    _of_a_float("atanh", math.atanh, poles=(-1.0, 1.0)),
    _of_a_float("round", _nearest),
)


@builtin
def atan(y: float, x: float | None = None) -> float:
    return math.atan(y) if x is None else math.atan2(y, x)


@builtin
def atan2(y: float, x: float) -> float:
    return math.atan2(y, x)


@builtin
def abs_(number: int | float) -> Value:
    return wrap(abs(number)) if type(number) is int else abs(number)


@builtin
def min_(first: int | float, *others: Value) -> Value:
    return min(_alike(first, others))


@builtin
def max_(first: int | float, *others: Value) -> Value:
    return max(_alike(first, others))


@builtin
def floatstr(number: float, digits: int, scientific: Value = 0) -> str:
    if digits < 0:
        raise MooError(Err.INVARG)
    return f"{number:.{min(digits, MAX_DIGITS)}{'e' if scientific else 'f'}}"


@builtin
def distance(start: MooList, end: MooList) -> float:
    if any(type(number) not in (int, float) for number in (*start, *end[: len(start)])):
        raise MooError(Err.TYPE)
    if len(end) < len(start):
        raise MooError(Err.INVARG)
    return finite(math.dist(start, end[: len(start)]))


@builtin
def relative_heading(start: MooList, end: MooList) -> list[int]:
    """The bearing and the elevation, in whole degrees."""
    if min(len(start), len(end)) < 3 or any(type(number) is not float for number in (*start[:3], *end[:3])):
        raise MooError(Err.TYPE)
    dx, dy, dz = (finite(end[axis] - start[axis]) for axis in range(3))
    return [int(math.degrees(math.atan2(dy, dx)) % 360), int(math.degrees(math.atan2(dz, math.hypot(dx, dy))))]


def _alike(first: Value, others: tuple[Value, ...]) -> tuple[Value, ...]:
    if any(type(other) is not type(first) for other in others):
        raise MooError(Err.TYPE)
    return first, *others
