"""Reads a textdump's objects, and checks that their links agree."""

from stepwell.engine.text import BadInput
from stepwell.moo.textdump import Version
from stepwell.moo.textdump.values import ValueReader
from stepwell.moo.values import NOTHING, MooMap, Obj, fold
from stepwell.moo.world.objects import CLEAR, PREPOSITIONS, MooObject, Slot, Verb
from stepwell.moo.world.world import World


class ObjectReader:
    def __init__(self, items: ValueReader, version: int, world: World) -> None:
        self._items = items
        self._version = version
        self._world = world
        self._places: dict[MooObject, tuple[int, int]] = {}  # the number and the line of each
        self._chains: dict[Obj, list[Obj]] = {}  # up to version 4
        self._slots: dict[MooObject, list[Slot]] = {}  # in the file's order, until it is known which is which
        self._inherited: dict[tuple[Obj, ...], list[tuple[str, MooObject]]] = {}  # by parents

    def numbered(self, count: int) -> None:
        for number in map(Obj, range(count)):
            head = self._items.line().replace("# ", "#")
            if head == repr(number):
                self._world.objects[number] = self._object(number, number)
            elif head != f"{number!r} recycled":
                raise ValueError
        self._world.max_object = Obj(count - 1)
        if self._version < Version.OBJECT_LISTS:
            self._follow_chains()
        self._check_links()
        self._place_properties()

    def anonymous(self) -> None:
        """They come in batches, since each may hold others."""
        while count := self._items.count():
            for _ in range(count):
                number = int(self._items.line().removeprefix("#"))
                if (anon := self._items.anonymous.get(number)) is None or anon.thing is not None:
                    raise ValueError
                anon.thing = thing = self._object(number, NOTHING)
                if len(set(thing.parents) & self._world.objects.keys()) < len(thing.parents):
                    raise self._damaged(thing, "has a parent that does not exist, or one twice")
                thing.location, thing.contents, thing.children = NOTHING, [], []
                self._world.keep_anonymous(anon)
        self._place_properties()

    def programs(self, count: int) -> None:
        items = self._items
        for _ in range(count):
            holder, place = map(int, items.line().removeprefix("#").split(":"))
            verbs = self._world[items.anonymous.get(holder, Obj(holder))].verbs
            if not 0 <= place < len(verbs):
                raise ValueError
            verbs[place].source = items.source()

    def waifs(self) -> None:
        """Give them their classes."""
        world, gone = self._world, MooObject(NOTHING, NOTHING)
        layouts: dict[MooObject, list[Slot]] = {}
        for waif, number, values in self._items.waifs:
            waif.class_ = class_ = world.objects.get(number, gone)
            if class_ not in layouts:
                layouts[class_] = world.waif_properties(class_)
            waif.values = {slot: values[place] for place, slot in enumerate(layouts[class_]) if place in values}
            world.keep_waif(waif)

    def _object(self, number: int, id: Obj) -> MooObject:
        items, old = self._items, self._version < Version.OBJECT_LISTS
        line, name = items.at, items.line()
        items.skip(old)
        flags = items.number()
        thing = MooObject(id, Obj(items.line()), name, flags)
        self._places[thing] = number, line
        if old:
            self._chains[id] = links = [Obj(items.line()) for _ in range(6)]
            thing.location, thing.parents = links[0], [links[3]] * (links[3] != NOTHING)
        else:
            thing.location = items.typed(Obj)
            last_move = items.value() if self._version >= Version.LAST_MOVE else None
            thing.last_move = last_move if type(last_move) is MooMap and last_move else None
            thing.contents, thing.parents, thing.children = items.objects(), items.objects(), items.objects()
        thing.verbs = [self._verb(id) for _ in range(items.count())]
        thing.defined = {fold(name): name for name in [items.line() for _ in range(items.count())]}
        slots = [Slot(items.value(), Obj(items.line()), items.number(), thing) for _ in range(items.count())]
        self._slots[thing] = slots
        return thing

    def _verb(self, definer: Obj) -> Verb:
        items = self._items
        names, owner, bits, preposition = items.line(), Obj(items.line()), items.number(), items.number()
        if not -2 <= preposition < len(PREPOSITIONS) or 3 in (bits >> 4 & 3, bits >> 6 & 3):
            raise ValueError
        return Verb(names, owner, bits & 15, definer, (bits >> 4 & 3, preposition, bits >> 6 & 3))

    def _damaged(self, thing: MooObject, problem: str) -> BadInput:
        number, line = self._places[thing]
        return self._items.error(f"the database is damaged: #{number:d} {problem}", line)

    def _follow_chains(self) -> None:
        """Version 4 names only the first of the contents or children, and each of those names the next."""
        for number, thing in self._world.objects.items():
            for found, first in ((thing.contents, 1), (thing.children, 4)):
                link = self._chains[number][first]
                while link != NOTHING:
                    if link not in self._chains or len(found) > len(self._chains):
                        raise self._damaged(thing, "has a broken chain of contents or children")
                    found.append(link)
                    link = self._chains[link][first + 1]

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
        for thing, slots in self._slots.items():
            if (parents := tuple(thing.parents)) not in self._inherited:
                ancestors = self._world.lineage(thing)[1:]
                self._inherited[parents] = [(key, above) for above in ancestors for key in above.defined]
            layout = [(key, thing) for key in thing.defined] + self._inherited[parents]
            for (key, definer), slot in zip(layout, slots, strict=False):
                thing.slots[key], slot.definer = slot, definer
                if slot.value is None or (slot.value is CLEAR and definer is thing):
                    slot.value = 0
            if not len(thing.slots) == len(slots) == len(layout):
                raise self._damaged(thing, f"has {len(slots)} property values for {len(layout)} properties")
        self._slots.clear()


def _contents(thing: MooObject) -> list[Obj]:
    return thing.contents


def _location(thing: MooObject) -> list[Obj]:
    return [] if thing.location == NOTHING else [thing.location]


def _children(thing: MooObject) -> list[Obj]:
    return thing.children


def _parents(thing: MooObject) -> list[Obj]:
    return thing.parents
