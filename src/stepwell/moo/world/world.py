"""The objects, and the changes that keep their links whole. Permission is for the callers to check."""

from collections.abc import Callable, Iterable, Iterator

from stepwell.moo.values import NOTHING, SYSTEM, Err, MooError, Obj, Value, fold
from stepwell.moo.world.objects import CLEAR, EXECUTE, PLAYER, WIZARD, MooObject, Slot, Verb

MAX_REMEMBERED_CALLS = 256  # for each object: a name with a star answers to endless others


class World:
    def __init__(self) -> None:
        self.objects: dict[Obj, MooObject] = {}
        self.max_object = NOTHING
        self.owners: set[Obj] = set()  # all that may own something, so that recycling any other needs no search

    def __getitem__(self, number: Value) -> MooObject:
        """The object that a builtin's argument names."""
        if type(number) is not Obj:
            raise MooError(Err.TYPE)
        if number not in self.objects:
            raise MooError(Err.INVARG)
        return self.objects[number]

    def has_flag(self, number: Obj, flag: int) -> bool:
        thing = self.objects.get(number)
        return thing is not None and thing.flags & flag != 0

    def is_wizard(self, number: Obj) -> bool:
        thing = self.objects.get(number)
        return thing is not None and thing.flags & WIZARD != 0

    def players(self) -> list[Obj]:
        return sorted(number for number, thing in self.objects.items() if thing.flags & PLAYER)

    def free_numbers(self, start: int = 0) -> Iterator[Obj]:
        return (Obj(number) for number in range(start, self.max_object + 1) if number not in self.objects)

    def lineage(self, thing: MooObject) -> list[MooObject]:
        """The object and its ancestors: depth first, each once."""
        return self._reach([thing.id], lambda found: found.parents)

    def family(self, thing: MooObject) -> list[MooObject]:
        """The object and its descendants."""
        return self._reach([thing.id], lambda found: found.children)

    def isa(self, number: Obj, ancestor: Obj) -> bool:
        return number in self.objects and any(thing.id == ancestor for thing in self.lineage(self.objects[number]))

    def surroundings(self, thing: MooObject) -> Iterator[Obj]:
        """Its location, the location of that, and so on."""
        while thing.location in self.objects:
            yield thing.location
            thing = self.objects[thing.location]

    def value(self, thing: MooObject, key: str) -> Value:
        """Of a property that the object has."""
        while (value := thing.slots[key].value) is CLEAR:
            for number in thing.parents:
                if key in (thing := self.objects[number]).slots:
                    break
        return value

    def look_up(self, number: Value, key: str) -> Value | None:
        """A property's value, for the server's own use."""
        thing = self.objects.get(number) if type(number) is Obj else None
        return self.value(thing, key) if thing is not None and key in thing.slots else None

    def options(self) -> MooObject | None:
        number = self.look_up(SYSTEM, "server_options")
        return self.objects.get(number) if type(number) is Obj else None

    def option(self, key: str) -> Value | None:
        options = self.options()
        return self.value(options, key) if options is not None and key in options.slots else None

    def find_verb(self, number: Obj, name: str) -> Verb | None:
        """The verb that a call on this object reaches."""
        if (thing := self.objects.get(number)) is None:
            return None
        if name not in thing.dispatch:
            found = (verb for verb in self.verbs(thing) if verb.permissions & EXECUTE and verb.answers_to(name))
            if (verb := next(found, None)) is None:
                return None
            if len(thing.dispatch) >= MAX_REMEMBERED_CALLS:
                thing.dispatch.clear()
            thing.dispatch[name] = verb
        return thing.dispatch[name]

    def verbs(self, thing: MooObject) -> Iterator[Verb]:
        """Its own and then those that it inherits."""
        return (verb for holder in self.lineage(thing) for verb in holder.verbs)

    def verbs_changed(self, thing: MooObject) -> None:
        for heir in self.family(thing):
            heir.dispatch.clear()

    def create(self, parents: list[Obj], owner: Obj, number: Obj | None = None) -> MooObject:
        """An object whose owner is given as #-1 owns itself."""
        number = Obj(self.max_object + 1) if number is None else number
        thing = MooObject(number, number if owner == NOTHING else owner)
        self._check_names([thing], parents)
        self.objects[number] = thing
        self.owners.add(thing.owner)
        self.max_object = max(self.max_object, number)
        self._link(thing, parents)
        return thing

    def set_parents(self, thing: MooObject, parents: list[Obj]) -> None:
        family = self.family(thing)
        if not set(parents).isdisjoint(heir.id for heir in family):
            raise MooError(Err.RECMOVE)
        self._check_names(family, parents)
        self._link(thing, parents)

    def move(self, thing: MooObject, destination: Obj, position: int = 0) -> None:
        if thing.location in self.objects:
            self.objects[thing.location].contents.remove(thing.id)
        thing.location = destination
        if destination in self.objects:
            contents = self.objects[destination].contents
            contents.insert(position - 1 if position else len(contents), thing.id)

    def destroy(self, thing: MooObject) -> None:
        """Its children take its parents in its place. What it owned must not pass to the next holder of its number."""
        for content in thing.contents:
            self.objects[content].location = NOTHING
        self.move(thing, NOTHING)
        for child in [self.objects[number] for number in thing.children]:
            place = child.parents.index(thing.id)
            adopted = [parent for parent in thing.parents if parent not in child.parents]
            self._link(child, [*child.parents[:place], *adopted, *child.parents[place + 1 :]])
        self._link(thing, [])
        del self.objects[thing.id]
        self._hand_over(thing.id, NOTHING)

    def renumber(self, thing: MooObject, new: Obj) -> None:
        old, thing.id = thing.id, new
        self.objects[new] = self.objects.pop(old)
        for verb in thing.verbs:
            verb.definer = new
        for other in self.objects.values():
            for numbers in (other.contents, other.parents, other.children):
                if old in numbers:
                    numbers[numbers.index(old)] = new
            if other.location == old:
                other.location = new
        self._hand_over(new, NOTHING)
        self._hand_over(old, new)

    def possessions(self) -> Iterator[MooObject | Verb | Slot]:
        """All that has an owner."""
        for thing in self.objects.values():
            yield thing
            yield from thing.verbs
            yield from thing.slots.values()

    def define(self, thing: MooObject, name: str, value: Value, owner: Obj, permissions: int) -> None:
        key, family = fold(name), self.family(thing)
        if any(key in heir.slots for heir in family):
            raise MooError(Err.INVARG)
        self.owners.add(owner)
        thing.defined[key] = name
        thing.slots[key] = slot = Slot(value, owner, permissions, thing)
        for heir in family[1:]:
            heir.slots[key] = slot.inherited_by(heir)

    def undefine(self, thing: MooObject, key: str) -> None:
        del thing.defined[key]
        for heir in self.family(thing):
            del heir.slots[key]

    def rename(self, thing: MooObject, old: str, name: str) -> None:
        new, family = fold(name), self.family(thing)
        if old not in thing.defined or (new != old and any(new in heir.slots for heir in family)):
            raise MooError(Err.INVARG)
        thing.defined = dict((new, name) if key == old else (key, text) for key, text in thing.defined.items())
        for heir in family:
            heir.slots[new] = heir.slots.pop(old)

    def _hand_over(self, owner: Obj, heir: Obj) -> None:
        if owner in self.owners:
            self.owners = self.owners - {owner} | {heir}
            for item in self.possessions():
                if item.owner == owner:
                    item.owner = heir

    def _reach(self, starts: list[Obj], links: Callable[[MooObject], list[Obj]]) -> list[MooObject]:
        found: dict[Obj, MooObject] = {}
        pending = starts[::-1]
        while pending:
            if (number := pending.pop()) not in found:
                found[number] = thing = self.objects[number]
                pending += reversed(links(thing))
        return list(found.values())

    def _check_names(self, family: list[MooObject], parents: list[Obj]) -> None:
        """No object may come to have two properties of one name, if the first of this family gets these parents."""
        if len(set(parents)) < len(parents):
            raise MooError(Err.INVARG)
        head = family[0]
        for heir in family:
            starts = parents if heir is head else heir.parents
            line: Iterable[MooObject] = self._reach(starts, lambda found: parents if found is head else found.parents)
            keys = [key for holder in (heir, *line) for key in holder.defined]
            if len(set(keys)) < len(keys):
                raise MooError(Err.INVARG)

    def _link(self, thing: MooObject, parents: list[Obj]) -> None:
        for number in thing.parents:
            self.objects[number].children.remove(thing.id)
        thing.parents = list(parents)
        for number in parents:
            self.objects[number].children.append(thing.id)
        for heir in self.family(thing):
            heir.dispatch.clear()
            self._inherit(heir)

    def _inherit(self, heir: MooObject) -> None:
        """Keep the properties whose definer is still an ancestor, and take the others from the nearest holder."""
        old, (_, *ancestors) = heir.slots, self.lineage(heir)
        heir.slots = {key: old[key] for key in heir.defined}
        for definer in ancestors:
            for key in definer.defined:
                if key in old and old[key].definer is definer:
                    heir.slots[key] = old[key]
                else:
                    models = (holder.slots.get(key) for holder in ancestors)
                    heir.slots[key] = next(m for m in models if m and m.definer is definer).inherited_by(heir)
