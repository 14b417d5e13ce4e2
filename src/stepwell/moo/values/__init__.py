"""MOO's values, and what can be done with them. Nothing here knows of objects' insides or of tasks.

Integers, floats, strings and booleans are Python's own, and Python's truth is MOO's for every type. Since `bool`, `Obj`
and `Err` all descend from `int`, a type is always told by `type(value) is`, and values are compared with `equal`.
"""

import string
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import Any, TypeAlias

Value: TypeAlias = Any

MIN_INT, MAX_INT = -(2**63), 2**63 - 1
UNMEASURED = -1
SLOT = 16  # bytes that any value takes in a list
LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
MESSAGES = (
    "No error",
    "Type mismatch",
    "Division by zero",
    "Permission denied",
    "Property not found",
    "Verb not found",
    "Variable not found",
    "Invalid indirection",
    "Recursive move",
    "Too many verb calls",
    "Range error",
    "Incorrect number of arguments",
    "Move refused by destination",
    "Invalid argument",
    "Resource limit exceeded",
    "Floating-point arithmetic error",
    "File error",
    "Exec error",
    "Interrupted",
)


class Obj(int):
    __slots__ = ()

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"#{int(self)}"


SYSTEM, NOTHING, AMBIGUOUS, FAILED_MATCH = Obj(0), Obj(-1), Obj(-2), Obj(-3)


class Err(IntEnum):
    NONE, TYPE, DIV, PERM, PROPNF, VERBNF, VARNF, INVIND, RECMOVE, MAXREC = range(10)
    RANGE, ARGS, NACC, INVARG, QUOTA, FLOAT, FILE, EXEC, INTRPT = range(10, 19)

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"E_{self.name}"


ERRORS = {repr(error): error for error in Err}


class Raised(Exception):
    """Something that ends a task unless it is handled."""

    #: The stack where it arose, innermost first. The first activation that sees it fills this in.
    levels: list[Any] | None = None
    message: str


class MooError(Raised):
    def __init__(self, code: Value, message: str | None = None, value: Value = 0) -> None:
        self.code = code
        self.message = MESSAGES[code] if message is None else message
        self.value = value


class TooBig(MooError):
    """A value passed its size limit. Whether that can be caught is a server option."""

    def __init__(self) -> None:
        super().__init__(Err.QUOTA)


class MooList(list[Value]):
    """Changed in place only by `indexing`, and only while no one else holds it."""

    __slots__ = ("size",)
    size: int  # unset until it is measured, so that making a list runs no Python


class MooMap:
    """Changed in place only while it is being built, or by `indexing` while no one else holds it."""

    __slots__ = ("_order", "size", "spellings", "values")

    def __init__(self, pairs: Iterable[tuple[Value, Value]] = ()) -> None:
        self.values: dict[Any, Value] = {}  # by `map_key`
        self.spellings: dict[str, str] = {}  # of the string keys
        self.size = UNMEASURED
        self._order: list[Any] | None = None
        for key, value in pairs:
            self.put(key, value)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"MooMap({self.items()})"

    def get(self, key: Value) -> Value | None:
        return self.values.get(map_key(key))

    def put(self, key: Value, value: Value) -> None:
        plain = map_key(key)
        if plain not in self.values:
            self._order = None
        if type(key) is str:
            self.spellings[plain] = key
        self.values[plain] = value

    def remove(self, key: Value) -> None:
        plain = map_key(key)
        del self.values[plain]
        self.spellings.pop(plain, None)
        self._order, self.size = None, UNMEASURED

    def copy(self) -> "MooMap":
        twin = MooMap()
        twin.values, twin.spellings = self.values.copy(), self.spellings.copy()
        twin.size, twin._order = self.size, self._order
        return twin

    def order(self) -> list[Any]:
        if self._order is None:
            self._order = sorted(self.values, key=key_rank)
        return self._order

    def spelled(self, plain: Any) -> Value:
        kind = type(plain)
        return plain if kind is int else self.spellings[plain] if kind is str else plain[1]

    def items(self) -> list[tuple[Value, Value]]:
        return [(self.spelled(plain), self.values[plain]) for plain in self.order()]


class Reference:
    """A value that is shared, never copied, and lasts while something holds it. It is equal only to itself."""

    __slots__ = ("on_unreachable",)
    #: Called when the last holder lets go, which may be at any point and on any thread.
    on_unreachable: Callable[[Any], None] | None

    def __bool__(self) -> bool:
        return False

    def __lt__(self, other: object) -> bool:
        """References have no order, so as a map's keys they stay in the order in which they were added."""
        return False

    def __del__(self) -> None:
        if self.on_unreachable is not None:
            self.on_unreachable(self)


class Anon(Reference):
    """An anonymous object: one that has no number."""

    __slots__ = ("thing",)

    def __init__(self, thing: Any = None) -> None:
        self.thing = thing  # the `MooObject`; None once it is recycled
        self.on_unreachable = None

    def __repr__(self) -> str:
        return "*anonymous*"


class Waif(Reference):
    """A lightweight object. Its verbs and properties are those of its class whose names start with a colon."""

    __slots__ = ("class_", "owner", "values")

    def __init__(self, class_: Any, owner: Obj) -> None:
        self.class_ = class_  # the `MooObject`, whose number is #-1 once it is recycled
        self.owner = owner
        #: Those that were set, by the `Slot` that defines each, which a renaming keeps and a deletion does not.
        self.values: dict[Any, Value] = {}
        self.on_unreachable = None

    def __repr__(self) -> str:
        return f"[[class = {self.class_.id}, owner = {self.owner}]]"


TYPE_CODES: dict[type, int] = {int: 0, Obj: 1, str: 2, Err: 3, MooList: 4, float: 9, MooMap: 10}
TYPE_CODES |= {Anon: 12, Waif: 13, bool: 14}
TYPE_NAMES: dict[type, str] = {int: "integer", Obj: "object", str: "string", Err: "error", MooList: "list"}
TYPE_NAMES |= {float: "float", MooMap: "map", Anon: "anonymous object", Waif: "waif", bool: "bool"}
#: The variables that name the types' codes.
TYPE_VARIABLES = {"NUM": 0, "INT": 0, "OBJ": 1, "STR": 2, "ERR": 3, "LIST": 4, "FLOAT": 9, "MAP": 10}
TYPE_VARIABLES |= {"ANON": 12, "WAIF": 13, "BOOL": 14}
FIXED_SIZE = frozenset((int, Obj, Err, bool))


class Limits:
    """The largest values that a task may make, in bytes."""

    __slots__ = ("catchable", "list", "map", "string")
    DEFAULT = 64_537_861

    def __init__(self) -> None:
        self.string = self.list = self.map = self.DEFAULT
        self.catchable = False

    def allow_string(self, length: int) -> None:
        if length > self.string:
            raise TooBig

    def checked(self, value: Value) -> Value:
        kind = type(value)
        if kind is str:
            self.allow_string(len(value))
        elif (kind is MooList and size_of(value) > self.list) or (kind is MooMap and size_of(value) > self.map):
            raise TooBig
        return value


def mismatch(given: Value, *wanted: type) -> MooError:
    *others, last = (TYPE_NAMES[kind] for kind in wanted)
    names = f"{', '.join(others)} or {last}" if others else last
    value = MooList((MooList(TYPE_CODES[kind] for kind in wanted), TYPE_CODES[type(given)]))
    return MooError(Err.TYPE, f"Type mismatch (expected {names}; got {TYPE_NAMES[type(given)]})", value)


def fold(text: str) -> str:
    """Only ASCII letters have a case."""
    return text.lower() if text.isascii() else text.translate(LOWER)


def wrap(number: int) -> int:
    return (number - MIN_INT) % 2**64 + MIN_INT


def map_key(key: Value) -> Any:
    """A key in a form that Python's dict tells apart as MOO does."""
    kind = type(key)
    if kind is int:
        return key
    if kind is str:
        return key.lower() if key.isascii() else fold(key)
    if kind is MooList or kind is MooMap:
        raise MooError(Err.TYPE)
    return TYPE_CODES[kind], key


def key_rank(plain: Any) -> Any:
    """Integers come first and strings last; the types between go by their codes."""
    kind = type(plain)
    return (0, plain) if kind is int else (99, plain) if kind is str else plain


def size_of(value: Value) -> int:
    """Bytes, nested values included. Collections remember theirs, so `x = {x, x}` costs little however it grows."""
    kind = type(value)
    if kind is str:
        return SLOT + len(value) + 1
    if kind is MooList:
        if not hasattr(value, "size"):
            value.size = 2 * SLOT + total_size(value)
    elif kind is not MooMap:
        return SLOT + 8 if kind is float else SLOT
    elif value.size == UNMEASURED:
        keys = [value.spelled(plain) for plain in value.values]
        value.size = 2 * SLOT + SLOT * len(keys) + total_size(keys) + total_size(list(value.values.values()))
    size: int = value.size
    return size


def total_size(values: Sequence[Value]) -> int:
    if len(values) > 8 and FIXED_SIZE.issuperset(map(type, values)):
        return SLOT * len(values)
    size = 0
    for value in values:
        kind = type(value)
        size += SLOT + len(value) + 1 if kind is str else SLOT if kind in FIXED_SIZE else size_of(value)
    return size


def equal(left: Value, right: Value, case_matters: bool = False) -> bool:
    if left is right:
        return True
    kind = type(left)
    if kind is not type(right):
        return left == right and {kind, type(right)} == {int, bool}
    if kind is str:
        return left == right or (len(left) == len(right) and not case_matters and fold(left) == fold(right))
    if kind is MooMap:
        if left.values.keys() != right.values.keys() or (case_matters and left.spellings != right.spellings):
            return False
        return all(equal(value, right.values[plain], case_matters) for plain, value in left.values.items())
    if kind is MooList:
        return len(left) == len(right) and all(map(equal, left, right, [case_matters] * len(left)))
    return bool(left == right)


def references(value: Value) -> Iterable[Anon | Waif]:
    """Those in a value, however deep, and in the waifs among them. Each is given once."""
    pending, seen = [value], set()
    while pending:
        kind = type(value := pending.pop())
        if kind not in (MooList, MooMap, Anon, Waif) or id(value) in seen:
            continue
        seen.add(id(value))
        if kind is MooList:
            pending += value
        elif kind is MooMap:
            pending += [*map(value.spelled, value.values), *value.values.values()]
        else:
            yield value
            pending += value.values.values() if kind is Waif else ()


def adopt(data: Any) -> Value:
    """Python's lists, dicts and None as MOO values. What is a MOO value already is left alone."""
    kind = type(data)
    if kind is list:
        return MooList([adopt(item) for item in data])
    if kind is dict:
        return MooMap([(key, adopt(value)) for key, value in data.items()])
    return 0 if data is None else data
