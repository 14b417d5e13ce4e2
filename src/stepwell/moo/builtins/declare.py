"""A builtin is a Python function, and its annotations are its signature.

The first parameter may be the `Activation` that calls it or the size `Limits`. A generator may wait or call verbs. What
it returns passes through `adopt`, and a result annotated as `bool` becomes 1 or 0. A name may end in an underscore.
"""

from collections.abc import Callable, Sequence
from inspect import CO_GENERATOR, CO_VARARGS
from typing import Any, NamedTuple, get_args

from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import TYPE_CODES, TYPE_NAMES, Err, Limits, MooError, Value

ANY, NUMERIC = -1, -2


class Builtin(NamedTuple):
    name: str
    function: Callable[..., Any]
    least: int
    most: int  # -1 for no limit
    types: tuple[tuple[type, ...], ...]  # for each argument, those that it may have; none stands for all
    result: Any
    context: type | None
    waits: bool
    for_wizards: bool

    @property
    def is_pure(self) -> bool:
        return self.context is not Activation

    def takes(self, count: int) -> bool:
        return self.least <= count and (count <= self.most or self.most < 0)

    def check(self, args: Sequence[Value]) -> None:
        if not self.takes(len(args)):
            wanted = self.least if self.least == self.most else f"{self.least}-{self.most}"
            wanted = f"{self.least} or more" if self.most < 0 else wanted
            raise MooError(Err.ARGS, f"Incorrect number of arguments (expected {wanted}; got {len(args)})")
        for place, (allowed, value) in enumerate(zip(self.types, args, strict=False)):
            if allowed and type(value) not in allowed:
                raise self.mismatch(place, value)

    def mismatch(self, place: int, given: Value) -> MooError:
        wanted = TYPE_NAMES[self.types[place][0]] if len(self.types[place]) == 1 else "number"
        problem = f"args[{place + 1}] of {self.name}() expected {wanted}; got {TYPE_NAMES[type(given)]}"
        return MooError(Err.TYPE, f"Type mismatch ({problem})")

    def info(self) -> list[Value]:
        codes = [ANY if not kinds else NUMERIC if len(kinds) > 1 else TYPE_CODES[kinds[0]] for kinds in self.types]
        return [self.name, self.least, self.most, codes]


def builtin(function: Callable[..., Any], name: str = "") -> Builtin:
    code, notes = function.__code__, function.__annotations__
    annotations = [notes[parameter] for parameter in code.co_varnames[: code.co_argcount]]
    context = annotations.pop(0) if annotations[:1] in ([Activation], [Limits]) else None
    types = [tuple(kind for kind in get_args(note) or [note] if kind in TYPE_CODES) for note in annotations]
    return Builtin(
        name or function.__name__.rstrip("_"),
        function,
        len(types) - len(function.__defaults__ or ()),
        -1 if code.co_flags & CO_VARARGS else len(types),
        tuple(types),
        notes["return"],
        context,
        waits=bool(code.co_flags & CO_GENERATOR),
        for_wizards=False,
    )


def wizard_builtin(function: Callable[..., Any]) -> Builtin:
    return builtin(function)._replace(for_wizards=True)
