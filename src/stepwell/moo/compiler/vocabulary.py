"""All the names that compiled code can see."""

from itertools import chain, islice
from sys import getrefcount
from types import GeneratorType
from typing import Any

from stepwell.moo import values
from stepwell.moo.runtime import calls, errors, forks, frames, properties
from stepwell.moo.runtime.activation import Activation, activation
from stepwell.moo.runtime.realm import Realm
from stepwell.moo.values import Err, MooError, MooMap, Value, indexing, operators


def too_deep() -> MooError:
    return MooError(Err.MAXREC)


def map_of(*values_and_keys: Value) -> MooMap:
    return MooMap(zip(values_and_keys[1::2], values_and_keys[::2], strict=True))


NAMED: tuple[Any, ...] = (
    *(AttributeError, chain, float, getrefcount, int, islice, len, locals, map_of, max, str, type),
    *(values.Err, values.MooList, MooMap, values.Obj, values.TooBig),
    *(values.adopt, values.equal, values.wrap),
    *(operators.add, operators.subtract, operators.multiply, operators.divide, operators.modulo, operators.power),
    *(operators.bit_and, operators.bit_or, operators.bit_xor, operators.shift_left, operators.shift_right),
    *(operators.negate, operators.complement, operators.compare, operators.position),
    *(indexing.as_list, indexing.listed, indexing.joined, indexing.appended, indexing.extended),
    *(indexing.scatter, indexing.edge),
    *(indexing.index, indexing.index_range, indexing.with_item, indexing.with_range),
    *(indexing.each, indexing.each_keyed, indexing.each_between),
    *(Activation, activation, frames.as_value, too_deep, forks.fork),
    *(calls.find_cached, calls.find_call, calls.find_inherited, calls.call_builtin),
    *(properties.get_cached, properties.get_built_in, properties.get_property),
    *(properties.set_cached, properties.set_property),
    *(errors.Leave, errors.caught, errors.caught_quietly, errors.error_value, errors.exception_list, errors.with_stack),
)


def vocabulary(realm: Realm) -> dict[str, Any]:
    return {thing.__name__: thing for thing in NAMED} | {
        "realm": realm,
        "limits": realm.limits,
        "protected": realm.protected,
        "type_codes": values.TYPE_CODES,
        "generator": GeneratorType,
        "catchable": errors.CATCHABLE,
        "unwinding": errors.UNWINDING,
    }
