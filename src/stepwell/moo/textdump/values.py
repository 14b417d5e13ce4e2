"""Reads the items that a textdump is made of."""

from collections.abc import Callable, Generator
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.moo import textdump
from stepwell.moo.values import MAX_INT, MIN_INT, NOTHING, Anon, Err, MooList, MooMap, Obj, Value, Waif
from stepwell.moo.values.operators import finite
from stepwell.moo.world.objects import CLEAR


def integer(text: str) -> int:
    if not MIN_INT <= (number := int(text)) <= MAX_INT:
        raise ValueError
    return number


SCALARS: dict[int, Callable[[str], Value]] = {
    textdump.INTEGER: integer,
    textdump.OBJECT: lambda text: Obj(integer(text)),
    textdump.STRING: str,
    textdump.ERROR: lambda text: Err(int(text) % 2**32),  # ToastStunt sets only the lower half, and writes both
    textdump.FLOAT: lambda text: finite(float(text)),
    textdump.BOOLEAN: lambda text: bool(int(text)),
}
# Is sent each of its parts in turn, and gives the whole.
Compound = Generator[None, Value, Value]


class ValueReader:
    def __init__(self, lines: list[str], file: str) -> None:
        self.lines = lines
        self.file = file
        self.at = 0
        self.anonymous: dict[int, Anon] = {}  # by their numbers in this file; each is filled in when its record comes
        #: In the file's order, each with its class's number and its values by their place among the class's properties.
        self.waifs: list[tuple[Waif, Obj, dict[int, Value]]] = []

    def error(self, message: str, line: int = 0) -> BadInput:
        return BadInput(message, self.file, line or max(self.at, 1))

    def peek(self) -> str | None:
        return self.lines[self.at] if self.at < len(self.lines) else None

    def line(self) -> str:
        try:
            line = self.lines[self.at]
        except IndexError:
            raise self.error("the file is truncated: it ends here, in the middle of the database") from None
        self.at += 1
        return line

    def skip(self, lines: int) -> None:
        for _ in range(lines):
            self.line()

    def number(self) -> int:
        return int(self.line())

    def count(self, label: str = "") -> int:
        number, _, rest = self.line().partition(" ")
        if rest != label or int(number) < 0:
            raise ValueError
        return int(number)

    def source(self) -> list[str]:
        return list(iter(self.line, "."))

    def value(self, kind: int | None = None) -> Value:
        """None for an unset variable. It keeps its own stack, so no depth of nesting is too much."""
        kind = int(self.line()) if kind is None else kind
        open_: list[Compound] = []
        while True:
            if kind in SCALARS:
                value = SCALARS[kind](self.line())
            elif kind == textdump.ANONYMOUS:
                number = self.number()
                value = Anon() if number == NOTHING else self.anonymous.setdefault(number, Anon())
            elif kind in (textdump.INHERITED, textdump.UNSET) and not open_:
                return CLEAR if kind == textdump.INHERITED else None
            else:
                open_.append(self._compound(kind))
                value = None
            while open_:
                try:
                    open_[-1].send(value)
                    break
                except StopIteration as whole:
                    value = whole.value
                    open_.pop()
            else:
                return value
            kind = int(self.line())

    def typed(self, kind: type) -> Any:
        if type(value := self.value()) is not kind:
            raise ValueError
        return value

    def objects(self) -> list[Obj]:
        """A list of them, or one, or #-1 for none."""
        value = self.value()
        numbers = list(value) if type(value) is MooList else [] if value == NOTHING else [value]
        if any(type(number) is not Obj for number in numbers):
            raise ValueError
        return numbers

    def _compound(self, kind: int) -> Compound:
        # LambdaMOO's patch for waifs gave them the number that maps have since taken.
        if kind == textdump.WAIF or (kind == textdump.MAP and (self.peek() or "").startswith(("c ", "r "))):
            return (yield from self._waif())
        if kind not in (textdump.LIST, textdump.MAP):
            raise ValueError
        items = MooList()
        for _ in range(self.count() * (1 if kind == textdump.LIST else 2)):
            items.append((yield))
        return items if kind == textdump.LIST else MooMap(zip(items[::2], items[1::2], strict=True))

    def _waif(self) -> Compound:
        mark, number = self.line().split(" ")
        if mark == "r" and 0 <= int(number) < len(self.waifs):
            waif = self.waifs[int(number)][0]
        elif mark == "c" and int(number) == len(self.waifs):
            class_, waif = Obj(self.line()), Waif(None, Obj(self.line()))
            values: dict[int, Value] = {}
            self.waifs.append((waif, class_, values))
            self.count()
            while (place := self.number()) >= 0:
                values[place] = yield
        else:
            raise ValueError
        if self.line() != ".":
            raise ValueError
        return waif
