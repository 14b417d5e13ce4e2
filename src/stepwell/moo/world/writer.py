"""Writes textdumps of version 17."""

from collections.abc import Callable, Iterable

from stepwell.moo.values import NOTHING, TYPE_CODES, MooList, MooMap, Obj, Value
from stepwell.moo.values.text import raw_bytes
from stepwell.moo.world import textdump
from stepwell.moo.world.objects import CLEAR, DEBUG, MooObject
from stepwell.moo.world.textdump import Database, SavedFork


def write_textdump(database: Database, warn: Callable[[str], None]) -> bytes:
    writer = Writer(database)
    lines = writer.lines()
    text = "\n".join(lines)
    if text.count("\n") >= len(lines):
        broken = [line for line in lines if "\n" in line]
        warn(f"a textdump cannot hold newlines: {len(broken)} strings have them as ~0A, first {broken[0][:40]!r}")
        text = "\n".join(line.replace("\n", "~0A") for line in lines)
    return raw_bytes(text + "\n")


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._out: list[str] = []
        self._inherited: dict[tuple[Obj, ...], list[str]] = {}  # the order of properties, by parents

    def lines(self) -> list[str]:
        (world, forks, connected), out = self._database, self._out
        players = world.players()
        out += [textdump.HEADER.format(17), str(len(players)), *(f"{player:d}" for player in players)]
        out += ["0 values pending finalization", "0 clocks", f"{len(forks)} queued tasks"]
        for fork in forks:
            self._fork(fork)
        out += ["0 suspended tasks", "0 interrupted tasks", f"{len(connected)} active connections with listeners"]
        out += [*(f"{player:d} 0" for player in connected), str(world.max_object + 1)]
        programs: list[tuple[str, list[str]]] = []
        for number in map(Obj, range(world.max_object + 1)):
            if (thing := world.objects.get(number)) is None:
                out.append(f"# {number:d} recycled")
                continue
            self._object(thing)
            programs += [
                (f"{number}:{n}", verb.source) for n, verb in enumerate(thing.verbs) if verb.source is not None
            ]
        out += ["0", str(len(programs))]
        for head, source in programs:
            out += [head, *source, "."]
        return out

    def _object(self, thing: MooObject) -> None:
        out = self._out
        out += [repr(thing.id), thing.name, str(thing.flags), f"{thing.owner:d}"]
        parents = MooList(thing.parents) if len(thing.parents) > 1 else next(iter(thing.parents), NOTHING)
        self._values([thing.location, thing.last_move or MooMap(), MooList(thing.contents), parents])
        self._values([MooList(thing.children)])
        out.append(str(len(thing.verbs)))
        for verb in thing.verbs:
            direct, preposition, indirect = verb.arguments
            out += [
                verb.names,
                f"{verb.owner:d}",
                str(verb.permissions | direct << 4 | indirect << 6),
                str(preposition),
            ]
        out += [str(len(thing.defined)), *thing.defined.values(), str(len(thing.slots))]
        if (key := tuple(thing.parents)) not in self._inherited:
            self._inherited[key] = [name for above in self._database.world.lineage(thing)[1:] for name in above.defined]
        for name in (*thing.defined, *self._inherited[key]):
            slot = thing.slots[name]
            if slot.value is CLEAR:
                out.append(str(textdump.INHERITED))
            else:
                self._values([slot.value])
            out += [f"{slot.owner:d}", str(slot.permissions)]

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
                out.append(str(TYPE_CODES[kind]))
                if kind is MooList or kind is MooMap:
                    out.append(str(len(value)))
                    if value:
                        open_.append(iter(value if kind is MooList else [x for pair in value.items() for x in pair]))
                        break
                else:
                    out.append(value if kind is str else f"{value:.19g}" if kind is float else f"{value:d}")
            else:
                open_.pop()
