"""Reads textdumps of versions 4 and 17."""

import codecs
import re
from collections.abc import Callable, Container
from typing import Any

from stepwell.engine.text import BadInput, decode
from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.values import MAX_INT, MIN_INT, NOTHING, Err, MooError, MooList, MooMap, Obj, Value, fold
from stepwell.moo.values.operators import finite
from stepwell.moo.world import textdump
from stepwell.moo.world.objects import CLEAR, DEBUG, PREPOSITIONS, MooObject, Slot, Verb
from stepwell.moo.world.textdump import Database, SavedFork
from stepwell.moo.world.world import World

CONNECTIONS = re.compile(r"(\d+) active connections( with listeners)?")
UNSUPPORTED = {textdump.ANONYMOUS: "anonymous objects", textdump.WAIF: "waifs"}


def _integer(text: str) -> int:
    if not MIN_INT <= (number := int(text)) <= MAX_INT:
        raise ValueError
    return number


SCALARS: dict[int, Callable[[str], Value]] = {
    textdump.INTEGER: _integer,
    textdump.OBJECT: Obj,
    textdump.STRING: str,
    textdump.ERROR: lambda text: Err(int(text)),
    textdump.FLOAT: lambda text: finite(float(text)),
    textdump.BOOLEAN: lambda text: bool(int(text)),
}


def read_textdump(
    raw: bytes, file: str, builtins: Container[str], warn: Callable[[str], None], *, drop_suspended: bool = False
) -> Database:
    """Raises BadInput, with the line."""
    reader = Reader(_lines(raw, file), file, warn, drop_suspended)
    try:
        database = reader.database()
    except (ValueError, MooError):
        raise reader.error(f"the database is damaged: did not expect {reader.lines[reader.at - 1][:40]!r}") from None
    for thing in database.world.objects.values():
        for verb in thing.verbs:
            _check_code(verb, builtins, warn)
    return database


def _lines(raw: bytes, file: str) -> list[str]:
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in raw[:4]
    text = decode(raw, file) if wide else raw.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    ending = re.search(r"\r*\n|\r", text)
    lines = text.split(ending[0] if ending else "\n")
    return lines if lines[-1] else lines[:-1]


def _check_code(verb: Verb, builtins: Container[str], warn: Callable[[str], None]) -> None:
    name = f"{verb.definer}:{verb.names}"
    try:
        called = parse("\n".join(verb.source)).builtins if verb.source else {}
    except BadSyntax as error:
        warn(f"{name} does not compile, and is kept as text: {error}")
        return
    if missing := [function for function in called if function not in builtins]:
        warn(f"{name} calls unknown built-in functions, which will raise E_INVARG: {', '.join(missing)}")


class Lines:
    """The items that a textdump is made of."""

    def __init__(self, lines: list[str], file: str) -> None:
        self.lines = lines
        self.file = file
        self.at = 0

    def error(self, message: str, line: int = 0) -> BadInput:
        return BadInput(message, self.file, line or max(self.at, 1))

    def line(self) -> str:
        try:
            line = self.lines[self.at]
        except IndexError:
            raise self.error("the file is truncated: it ends here, in the middle of the database") from None
        self.at += 1
        return line

    def number(self) -> int:
        return int(self.line())

    def count(self, label: str = "") -> int:
        number, _, rest = self.line().partition(" ")
        if rest != label or int(number) < 0:
            raise ValueError
        return int(number)

    def source(self) -> list[str]:
        return list(iter(self.line, "."))

    def value(self) -> Value:
        """None for an unset variable. It keeps its own stack, so no depth of nesting is too much."""
        open_: list[tuple[int, int, list[Value]]] = []
        while True:
            kind = int(self.line())
            if kind in SCALARS:
                value = SCALARS[kind](self.line())
            elif kind in (textdump.LIST, textdump.MAP):
                if size := self.count() * (1 if kind == textdump.LIST else 2):
                    open_.append((kind, size, MooList()))
                    continue
                value = MooList() if kind == textdump.LIST else MooMap()
            elif kind in UNSUPPORTED:
                raise self.error(f"this database holds {UNSUPPORTED[kind]}, which are not supported")
            elif kind in (textdump.INHERITED, textdump.UNSET) and not open_:
                return CLEAR if kind == textdump.INHERITED else None
            else:
                raise ValueError
            while open_:
                kind, size, items = open_[-1]
                items.append(value)
                if len(items) < size:
                    break
                open_.pop()
                value = items if kind == textdump.LIST else MooMap(zip(items[::2], items[1::2], strict=True))
            else:
                return value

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


class Reader(Lines):
    def __init__(self, lines: list[str], file: str, warn: Callable[[str], None], drop_suspended: bool) -> None:
        super().__init__(lines, file)
        self._warn = warn
        self._drop_suspended = drop_suspended
        self._world = World()
        self._old = False  # version 4
        # For each object: its line, its properties in the order of the file, and in version 4 its links.
        self._pending: dict[Obj, tuple[int, list[Slot], list[Obj]]] = {}

    def database(self) -> Database:
        header = re.fullmatch(
            re.escape(textdump.HEADER).replace(r"\{\}", r"(\d+)"), self.lines[0] if self.lines else ""
        )
        if header is None:
            raise self.error("this is not a MOO database: it does not start with a textdump's header")
        if header[1] not in ("4", "17"):
            raise self.error(f"this textdump is of version {header[1]}; only 4 and 17 can be read")
        self.at, self._old = 1, header[1] == "4"
        return self._version_4() if self._old else self._version_17()

    def _version_4(self) -> Database:
        objects, programs, _ = self.count(), self.count(), self.line()
        self._skip(self.count())  # the players, whom their flags show too
        self._objects(objects)
        self._programs(programs)
        forks = self._forks()
        if self.at < len(self.lines):
            self._suspended("suspended tasks")
        return Database(self._world, forks, self._connections() if self.at < len(self.lines) else [])

    def _version_17(self) -> Database:
        self._skip(self.count())
        if self.count("values pending finalization"):
            raise self.error("this database holds waifs or anonymous objects, which are not supported")
        forks = self._forks()
        self._suspended("suspended tasks")
        self._suspended("interrupted tasks")
        connected = self._connections()
        self._objects(self.count())
        if self.count():
            raise self.error("this database holds anonymous objects, which are not supported")
        self._programs(self.count())
        return Database(self._world, forks, connected)

    def _skip(self, lines: int) -> None:
        for _ in range(lines):
            self.line()

    def _forks(self) -> list[SavedFork]:
        self._skip(self.count("clocks"))
        return [self._fork() for _ in range(self.count("queued tasks"))]

    def _fork(self) -> SavedFork:
        _, first_line, due, number = map(_integer, self.line().split())
        self.value()
        this = None
        if not self._old:
            this, _, _ = self.value(), self.value(), self.line()
        receiver, _, _, player, _, programmer, definer, _, debug = map(Obj, self.line().split())
        self._skip(4)
        name, verb = self.line(), Verb(self.line(), programmer, 0 if debug == 0 else DEBUG, definer)
        variables = {fold(self.line()): self.value() for _ in range(self.count("variables"))}
        if any(value is CLEAR for value in (this, *variables.values())):
            raise self.error(f"the database is damaged: forked task {number} has a variable with no value")
        verb.source = self.source()
        variables = {key: value for key, value in variables.items() if value is not None}
        return SavedFork(number, due, first_line, receiver if this is None else this, name, player, verb, variables)

    def _suspended(self, label: str) -> None:
        if not (number := self.count(label)):
            return
        if not self._drop_suspended:
            advice = "--drop-suspended loads it without them"
            kind = "suspended tasks" if label == "suspended tasks" else "suspended tasks (interrupted ones)"
            raise self.error(f"this database holds {number} {kind}, which cannot be resumed; {advice}")
        self._warn(f"dropped {number} {label}")
        # Their form depends on the builtins that they were in, so they are passed over by finding what comes next.
        following = "interrupted tasks" if label == "suspended tasks" and not self._old else ""
        while self.at < len(self.lines) and not self._is_next(following):
            self.at += 1

    def _is_next(self, label: str) -> bool:
        """Whether this line heads a section. A string that says the same has its type on the line before."""
        line = self.lines[self.at]
        heads = re.fullmatch(rf"\d+ {label}", line) if label else CONNECTIONS.fullmatch(line)
        return heads is not None and self.lines[self.at - 1] != str(textdump.STRING)

    def _connections(self) -> list[Obj]:
        if (head := CONNECTIONS.fullmatch(self.line())) is None:
            raise ValueError
        return [Obj(self.line().partition(" ")[0]) for _ in range(int(head[1]))]

    def _objects(self, number: int) -> None:
        for expected in range(number):
            head = self.line().replace("# ", "#")
            if head == f"#{expected}":
                self._object(Obj(expected))
            elif head != f"#{expected} recycled":
                raise ValueError
        self._world.max_object = Obj(number - 1)
        if self._old:
            self._follow_chains()
        self._check_links()
        self._place_properties()
        self._world.owners = {item.owner for item in self._world.possessions()}

    def _object(self, number: Obj) -> None:
        line, name = self.at, self.line()
        self._skip(self._old)
        flags = self.number()
        self._world.objects[number] = thing = MooObject(number, Obj(self.line()), name, flags)
        links = [Obj(self.line()) for _ in range(6 * self._old)]
        if self._old:
            thing.location, thing.parents = links[0], [links[3]] * (links[3] != NOTHING)
        else:
            thing.location, last_move = self.typed(Obj), self.value()
            thing.last_move = last_move if type(last_move) is MooMap and last_move else None
            thing.contents, thing.parents, thing.children = self.objects(), self.objects(), self.objects()
        thing.verbs = [self._verb(number) for _ in range(self.count())]
        thing.defined = {fold(name): name for name in [self.line() for _ in range(self.count())]}
        slots = [Slot(self.value(), Obj(self.line()), self.number(), thing) for _ in range(self.count())]
        self._pending[number] = line, slots, links

    def _verb(self, definer: Obj) -> Verb:
        names, owner, bits, preposition = self.line(), Obj(self.line()), self.number(), self.number()
        if not -2 <= preposition < len(PREPOSITIONS) or 3 in (bits >> 4 & 3, bits >> 6 & 3):
            raise ValueError
        return Verb(names, owner, bits & 15, definer, (bits >> 4 & 3, preposition, bits >> 6 & 3))

    def _programs(self, number: int) -> None:
        for _ in range(number):
            holder, place = map(int, self.line().removeprefix("#").split(":"))
            verbs = self._world[Obj(holder)].verbs
            if not 0 <= place < len(verbs):
                raise ValueError
            verbs[place].source = self.source()

    def _damaged(self, thing: MooObject, problem: str) -> BadInput:
        return self.error(f"the database is damaged: {thing.id} {problem}", self._pending[thing.id][0])

    def _follow_chains(self) -> None:
        """Version 4 names only the first of the contents or children, and each of those names the next."""
        for number, thing in self._world.objects.items():
            for found, first in ((thing.contents, 1), (thing.children, 4)):
                link = self._pending[number][2][first]
                while link != NOTHING:
                    if link not in self._pending or len(found) > len(self._pending):
                        raise self._damaged(thing, "has a broken chain of contents or children")
                    found.append(link)
                    link = self._pending[link][2][first + 1]

    def _check_links(self) -> None:
        things = self._world.objects
        for down, up in ((_contents, _location), (_children, _parents)):
            downward = [(number, below) for number, thing in things.items() for below in down(thing)]
            upward = {(above, number) for number, thing in things.items() for above in up(thing)}
            for above, below in upward.symmetric_difference(downward):
                raise self._damaged(things.get(below) or things[above], f"and {above} disagree about {below}")
            waiting = {number: len(up(thing)) for number, thing in things.items()}
            reached = [number for number, above in waiting.items() if not above]
            for number in reached:
                for below in down(things[number]):
                    waiting[below] -= 1
                    reached += [below] * (waiting[below] == 0)
            for number in (number for number, above in waiting.items() if above):
                raise self._damaged(things[number], "is inside itself, descends from itself, or is listed twice")

    def _place_properties(self) -> None:
        inherited: dict[tuple[Obj, ...], list[tuple[str, MooObject]]] = {}
        for number, (_, slots, _) in self._pending.items():
            thing = self._world.objects[number]
            if (parents := tuple(thing.parents)) not in inherited:
                inherited[parents] = [(key, above) for above in self._world.lineage(thing)[1:] for key in above.defined]
            layout = [(key, thing) for key in thing.defined] + inherited[parents]
            for (key, definer), slot in zip(layout, slots, strict=False):
                thing.slots[key], slot.definer = slot, definer
                if slot.value is None or (slot.value is CLEAR and definer is thing):
                    slot.value = 0
            if not len(thing.slots) == len(slots) == len(layout):
                raise self._damaged(thing, f"has {len(slots)} property values for {len(layout)} properties")


def _contents(thing: MooObject) -> list[Obj]:
    return thing.contents


def _location(thing: MooObject) -> list[Obj]:
    return [] if thing.location == NOTHING else [thing.location]


def _children(thing: MooObject) -> list[Obj]:
    return thing.children


def _parents(thing: MooObject) -> list[Obj]:
    return thing.parents
