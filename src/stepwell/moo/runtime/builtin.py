"""What a builtin is to the code that calls it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from stepwell.engine.entries import Work
from stepwell.moo.values import TYPE_CODES, TYPE_NAMES, Err, MooError, Value

ANY, NUMERIC = -1, -2


class Builtin(NamedTuple):
    name: str
    function: Callable[..., Any]
    least: int
    most: int  # -1 for no limit
    types: tuple[tuple[type, ...], ...]  # for each argument, those that it may have; none stands for all
    result: Any
    context: Literal["activation", "limits"] | None  # what the function takes ahead of the arguments
    waits: bool
    for_wizards: bool

    @property
    def is_pure(self) -> bool:
        return self.context != "activation"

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


class Continuation(NamedTuple):
    """The rest of a builtin, from one of its calls of a verb on.

    The function takes the activation, the call in progress, and any values that it needs. So a task that is saved in
    that verb can be finished after a restart. The two names are part of the textdump's format.
    """

    builtin: str
    stage: str
    function: Callable[..., Work[Value]]
