"""Writes a textdump, of the latest version."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stepwell.moo import textdump
from stepwell.moo.textdump import Database, SavedFork, Version
from stepwell.moo.values import NOTHING, TYPE_CODES, Anon, MooList, MooMap, Obj, Value, Waif
from stepwell.moo.world.objects import CLEAR, DEBUG, MooObject, Slot
from stepwell.moo.world.world import World

KINDS = {kind: str(code) for kind, code in TYPE_CODES.items()}


def write_textdump(database: Database) -> bytes:
    lines = Writer(database).lines()
    text = "\n".join(lines) + "\n"
    if text.count("\n") == len(lines):
        with suppress(UnicodeEncodeError):
            return text.encode("latin-1")
    exact = {number: line for number, line in enumerate(lines, 1) if "\n" in line or not line.isascii()}
    for number, line in exact.items():
        lines[number - 1] = textdump.one_line(line)
    exact = {number: line for number, line in exact.items() if line != lines[number - 1]}
    return "\n".join([*lines, textdump.EXACT_LINES + json.dumps(exact), ""]).encode("latin-1")


def world_to_text(world: World) -> str:
    """All of it, without its tasks. `world_from_text` takes it back."""
    return write_textdump(Database(world)).decode("latin-1")


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._world = database.world
        self._out: list[str] = []
        self._inherited: dict[tuple[Obj, ...], list[str]] = {}  # the order of properties, by parents
        self._waif_layouts: dict[MooObject, list[Slot]] = {}
        self._waifs: dict[Waif, int] = {}
        self._anonymous: dict[MooObject, int] = {}  # they are numbered as they are met, from after the last object
        self._unwritten: list[MooObject] = []
        self._programs: list[tuple[str, list[str]]] = []

    def lines(self) -> list[str]:
        database, world, out = self._database, self._world, self._out
        players, unreachable = world.players(), world.unreachable.copy()
        out += [textdump.HEADER.format(Version.LATEST), str(len(players)), *(f"{player:d}" for player in players)]
        out.append(f"{len(unreachable)} values pending finalization")
        self._values(unreachable)
        out += ["0 clocks", f"{len(database.forks)} queued tasks"]
        for fork in database.forks:
            self._fork(fork)
        out += ["0 suspended tasks", "0 interrupted tasks"]
        out.append(f"{len(database.connected)} active connections with listeners")
        out += [*(f"{player:d} {listener:d}" for player, listener in database.connected), str(world.max_object + 1)]
        for number in map(Obj, range(world.max_object + 1)):
            if (thing := world.objects.get(number)) is None:
                out.append(f"# {number:d} recycled")
            else:
                self._object(thing, number)
        self._anonymous_objects_and_programs()
        if database.suspended or world.is_lambdamoo != textdump.seems_lambdamoo(world):
            out.append(textdump.SUPPLEMENT.format(textdump.SUPPLEMENT_VERSION))
            self._values([MooMap([("tasks", MooList(database.suspended)), ("lambdamoo", world.is_lambdamoo)])])
            self._anonymous_objects_and_programs()
        return out

    def _anonymous_objects_and_programs(self) -> None:
        out = self._out
        while self._unwritten:
            batch, self._unwritten = self._unwritten, []
            out.append(str(len(batch)))
            for thing in batch:
                self._object(thing, self._anonymous[thing])
        out += ["0", str(len(self._programs))]
        for head, source in self._programs:
            out += [head, *source, "."]
        self._programs.clear()

    def _object(self, thing: MooObject, number: int) -> None:
        out = self._out
        out += [f"#{number:d}", thing.name, str(thing.flags), f"{thing.owner:d}"]
        parents = MooList(thing.parents) if len(thing.parents) > 1 else next(iter(thing.parents), NOTHING)
        last_move = thing.last_move or MooMap()
        self._values([thing.location, last_move, MooList(thing.contents), parents, MooList(thing.children)])
        out.append(str(len(thing.verbs)))
        for place, verb in enumerate(thing.verbs):
            direct, preposition, indirect = verb.arguments
            bits = verb.permissions | direct << 4 | indirect << 6
            out += [verb.names, f"{verb.owner:d}", str(bits), str(preposition)]
            if verb.source is not None:
                self._programs.append((f"#{number:d}:{place}", verb.source))
        out += [str(len(thing.defined)), *thing.defined.values(), str(len(thing.slots))]
        if (key := tuple(thing.parents)) not in self._inherited:
            self._inherited[key] = [name for above in self._world.lineage(thing)[1:] for name in above.defined]
        inherited, digits = str(textdump.INHERITED), int.__repr__
        for slot in map(thing.slots.__getitem__, (*thing.defined, *self._inherited[key])):
            if slot.value is CLEAR:
                out += inherited, digits(slot.owner), digits(slot.permissions)
            else:
                self._values([slot.value])
                out += digits(slot.owner), digits(slot.permissions)

    def _fork(self, fork: SavedFork) -> None:
        out, verb = self._out, fork.verb
        receiver = fork.this if type(fork.this) is Obj else verb.definer
        out.append(f"0 {fork.first_line} {fork.due} {fork.id}")
        # The odd numbers and words fill places that the format has kept from older versions.
        self._values([-111, fork.this, verb.definer])
        debug = int(verb.permissions & DEBUG != 0)
        out += ["1", f"{receiver:d} -7 -8 {fork.player:d} -9 {verb.owner:d} {verb.definer:d} -10 {debug}"]
        out += ["No", "More", "Parse", "Infos", fork.name, verb.names, f"{len(fork.variables)} variables"]
        for name, value in fork.variables.items():
            out.append(name)
            self._values([value])
        out += [*(verb.source or ()), "."]

    def _values(self, values: Iterable[Value]) -> None:
        """It keeps its own stack, so no depth of nesting can keep a world from being saved."""
        out, open_ = self._out, [iter(values)]
        while open_:
            for value in open_[-1]:
                kind = type(value)
                out.append(KINDS[kind])
                if kind is str:
                    out.append(value)
                elif kind is MooList or kind is MooMap:
                    out.append(str(len(value)))
                    if value:
                        open_.append(iter(value if kind is MooList else [x for pair in value.items() for x in pair]))
                        break
                elif kind is Waif:
                    open_.append(self._waif(value))
                    break
                else:
                    out.append(
                        f"{value:.19g}"
                        if kind is float
                        else int.__repr__(self._number(value) if kind is Anon else value)
                    )
            else:
                open_.pop()

    def _waif(self, waif: Waif) -> Iterator[Value]:
        """Writes its own lines, and yields the values that go between them."""
        out, class_ = self._out, waif.class_
        if waif in self._waifs:
            out += [f"r {self._waifs[waif]}", "."]
            return
        if class_ not in self._waif_layouts:
            self._waif_layouts[class_] = self._world.waif_properties(class_)
        layout, self._waifs[waif] = self._waif_layouts[class_], len(self._waifs)
        out += [f"c {self._waifs[waif]}", f"{class_.id:d}", f"{waif.owner:d}", str(len(layout))]
        for place, slot in enumerate(layout):
            if slot in waif.values:
                out.append(str(place))
                yield waif.values[slot]
        out += ["-1", "."]

    def _number(self, anon: Anon) -> int:
        if anon.thing is None:
            return NOTHING
        if anon.thing not in self._anonymous:
            self._anonymous[anon.thing] = self._world.max_object + 1 + len(self._anonymous)
            self._unwritten.append(anon.thing)
        return self._anonymous[anon.thing]
