"""All the names that compiled code can see."""

from sys import getrefcount
from typing import Any

from stepwell.moo import values
from stepwell.moo.runtime import calls, errors, forks, properties
from stepwell.moo.values import Limits, MooMap, Value, indexing, operators
from stepwell.moo.world.objects import CLEAR, Slot
from stepwell.moo.world.world import World


class Leave(Exception):
    """A `break` or `continue` on its way to the loop with this label, or with label 0 a `return`."""

    def __init__(self, label: int, value: Value) -> None:
        self.label = label
        self.value = value


def map_of(*values_and_keys: Value) -> MooMap:
    return MooMap(zip(values_and_keys[1::2], values_and_keys[::2], strict=True))


NAMED: tuple[Any, ...] = (
    *(AttributeError, KeyError, Leave, float, getrefcount, int, len, locals, map_of, str, type),
    *(values.Err, values.MooList, MooMap, values.Obj, values.TooBig),
    *(values.adopt, values.equal, values.wrap),
    *(operators.add, operators.subtract, operators.multiply, operators.divide, operators.modulo, operators.power),
    *(operators.bit_and, operators.bit_or, operators.bit_xor, operators.shift_left, operators.shift_right),
    *(operators.negate, operators.complement, operators.compare, operators.position),
    *(indexing.as_list, indexing.listed, indexing.joined, indexing.appended, indexing.extended),
    *(indexing.scatter, indexing.edge),
    *(indexing.index, indexing.index_range, indexing.with_item, indexing.with_range),
    *(indexing.each, indexing.each_keyed, indexing.each_between),
    *(calls.call_verb, calls.call_builtin, forks.fork, properties.get_property, properties.set_property),
    *(errors.caught, errors.described, errors.noted, errors.shrugged),
)


def vocabulary(world: World, limits: Limits, protected: set[str]) -> dict[str, Any]:
    return {thing.__name__: thing for thing in NAMED} | {
        "__builtins__": {},
        "objects": world.objects,
        "limits": limits,
        "protected": protected,
        "type_codes": values.TYPE_CODES,
        "clear": CLEAR,
        "no_slot": Slot(CLEAR, None, 0, None),  # type: ignore[arg-type]  # nobody may use it, so the slow way is taken
        "catchable": errors.CATCHABLE,
        "unwinding": errors.UNWINDING,
    }
