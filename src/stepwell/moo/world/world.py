"""The objects, and the changes that keep their links whole. Permission is for the callers to check."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from weakref import ref

from stepwell.moo.values import NOTHING, SYSTEM, Anon, Err, MooError, Obj, Value, Waif, fold
from stepwell.moo.world.caches import Caches
from stepwell.moo.world.objects import CLEAR, EXECUTE, MAX_REMEMBERED_WORDS, PLAYER, WIZARD, MooObject, Slot, Verb


class World:
    def __init__(self) -> None:
        self.objects: dict[Obj, MooObject] = {}
        self.max_object = NOTHING
        self.owners: set[Obj] = set()  # all that may own something, so that recycling any other needs no search
        self.anonymous: dict[int, ref[MooObject]] = {}  # the objects that have no number, by their `id()`
        self.waifs: Counter[MooObject] = Counter()  # by class
        self.unreachable: deque[Anon | Waif] = deque()  # those that have yet to be recycled
        self.caches = Caches()
        self.is_lambdamoo = False  # its verbs expect LambdaMOO's results from the builtins that ToastStunt changed

    def __getitem__(self, subject: Value) -> MooObject:
        """The object that a builtin's argument names."""
        if (thing := self.get(subject)) is None:
            raise MooError(Err.INVARG if type(subject) in (Obj, Anon, Waif) else Err.TYPE)
        return thing

    def get(self, subject: Value) -> MooObject | None:
        kind = type(subject)
        return self.objects.get(subject) if kind is Obj else subject.thing if kind is Anon else None

    def numbered(self, subject: Value) -> MooObject:
        """Like indexing, for the builtins that take no anonymous object."""
        if type(subject) is not Obj:
            raise MooError(Err.TYPE)
        return self[subject]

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
        line = [thing]
        while len(parents := line[-1].parents) == 1:
            line.append(self.objects[parents[0]])
        return line + self._reach(parents, lambda found: found.parents) if parents else line

    def family(self, thing: MooObject) -> list[MooObject]:
        """The object and its descendants, then the anonymous ones."""
        family = [thing, *self._reach(thing.children, lambda found: found.children)]
        return family + list(
            dict.fromkeys(child for each in family if each.anonymous for child in _live(each.anonymous))
        )

    def isa(self, subject: Value, ancestor: Value) -> bool:
        thing, wanted = self.get(subject), self.get(ancestor)
        return thing is not None and wanted is not None and wanted in self.lineage(thing)

    def surroundings(self, thing: MooObject) -> Iterator[Obj]:
        """Its location, the location of that, and so on."""
        while thing.location in self.objects:
            yield thing.location
            thing = self.objects[thing.location]

    def holder(self, thing: MooObject, key: str) -> Slot:
        """The slot in which a property's value is: the object's own, or if that is clear an ancestor's."""
        while (slot := thing.slots[key]).value is CLEAR:
            for number in thing.parents:
                if key in (thing := self.objects[number]).slots:
                    break
        return slot

    def value(self, thing: MooObject, key: str) -> Value:
        """Of a property that the object has."""
        value = thing.slots[key].value
        return self.holder(thing, key).value if value is CLEAR else value

    def assign(self, thing: MooObject, key: str, value: Value) -> None:
        slot = thing.slots[key]
        if slot.value is CLEAR or value is CLEAR:
            self.caches.property_changed(key)
        slot.value = value

    def look_up(self, number: Value, key: str) -> Value | None:
        """A property's value, for the server's own use."""
        thing = self.objects.get(number) if type(number) is Obj else None
        return self.value(thing, key) if thing is not None and key in thing.slots else None

    def quota(self, owner: Obj) -> int | None:
        """How many more objects they may create. ToastStunt keeps no quota, and its cores leave a negative one."""
        quota = self.look_up(owner, "ownership_quota")
        return quota if type(quota) is int and (quota >= 0 or self.is_lambdamoo) else None

    def adjust_quota(self, owner: Obj, change: int) -> None:
        if (quota := self.quota(owner)) is not None:
            self.assign(self[owner], "ownership_quota", quota + change)

    def options(self) -> MooObject | None:
        number = self.look_up(SYSTEM, "server_options")
        return self.objects.get(number) if type(number) is Obj else None

    def option(self, key: str) -> Value | None:
        options = self.options()
        return self.value(options, key) if options is not None and key in options.slots else None

    def find_verb(self, subject: Value, name: str) -> Verb | None:
        """The verb that a call on this object reaches."""
        if (thing := self.get(subject)) is None:
            return None
        if name not in thing.dispatch:
            if len(thing.dispatch) >= MAX_REMEMBERED_WORDS:
                thing.dispatch.clear()
            found = (verb for verb in self.verbs_named(thing, name) if verb.permissions & EXECUTE)
            thing.dispatch[name] = next(found, None)
            self.caches.searches += 1
        return thing.dispatch[name]

    def verbs_named(self, thing: MooObject, word: str) -> Iterator[Verb]:
        """Its own and then those that it inherits."""
        return (verb for holder in self.lineage(thing) if holder.verbs for verb in holder.own_verbs(word))

    def verbs_changed(self, thing: MooObject) -> None:
        thing.matches = None
        self.caches.verbs_changed()
        for heir in self.family(thing):
            heir.dispatch.clear()

    def forget_compiled_code(self) -> None:
        for thing in self.all_objects():
            for verb in thing.verbs:
                verb.run = None

    def all_objects(self) -> list[MooObject]:
        return [*self.objects.values(), *_live(self.anonymous)]

    def keep_waif(self, waif: Waif) -> Waif:
        """Count it, and have it recycled once nothing holds it."""
        waif.on_unreachable = self.unreachable.append
        self.waifs[waif.class_] += 1
        return waif

    def waif_properties(self, class_: MooObject) -> list[Slot]:
        """The slots that define what a waif of this class has, in a textdump's order."""
        return [above.slots[key] for above in self.lineage(class_) for key in above.defined if key.startswith(":")]

    def create_anonymous(self, parents: list[Obj], owner: Obj) -> Anon:
        thing = MooObject(NOTHING, owner)
        self._check_names([thing], parents)
        self.owners.add(owner)
        thing.parents = list(parents)
        self._inherit(thing)
        self.keep_anonymous(anon := Anon(thing))
        return anon

    def keep_anonymous(self, anon: Anon) -> None:
        """Have the object follow changes in its ancestors, for as long as anything holds it."""
        anon.on_unreachable = self._anonymous_unreachable
        self.anonymous[id(anon.thing)] = ref(anon.thing)
        self._join_parents(anon.thing)

    def destroy_anonymous(self, anon: Anon) -> None:
        thing, anon.thing, anon.on_unreachable = anon.thing, None, None
        self._leave_parents(thing)
        del self.anonymous[id(thing)]

    def create(self, parents: list[Obj], owner: Obj, number: Obj | None = None) -> MooObject:
        """An object whose owner is given as #-1 owns itself."""
        number = Obj(self.max_object + 1) if number is None else number
        thing = MooObject(number, number if owner == NOTHING else owner)
        self._check_names([thing], parents)
        self.objects[number] = thing
        self.owners.add(thing.owner)
        self.max_object = max(self.max_object, number)
        thing.parents = list(parents)
        self._join_parents(thing)
        self._inherit(thing)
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
        for child in [*(self.objects[number] for number in thing.children), *_live(thing.anonymous)]:
            place = child.parents.index(thing.id)
            adopted = [parent for parent in thing.parents if parent not in child.parents]
            self._link(child, [*child.parents[:place], *adopted, *child.parents[place + 1 :]])
        self._link(thing, [])
        del self.objects[thing.id]
        self._hand_over(thing.id, NOTHING)
        thing.id, thing.verbs, thing.slots, thing.defined = NOTHING, [], {}, {}  # its waifs still hold it

    def renumber(self, thing: MooObject, new: Obj) -> None:
        old, thing.id = thing.id, new
        self.objects[new] = self.objects.pop(old)
        for verb in thing.verbs:
            verb.definer = new
        self.caches.reset()
        for other in self.all_objects():
            for numbers in (other.contents, other.parents, other.children):
                if old in numbers:
                    numbers[numbers.index(old)] = new
            if other.location == old:
                other.location = new
        self._hand_over(new, NOTHING)
        self._hand_over(old, new)

    def possessions(self) -> Iterator[MooObject | Verb | Slot]:
        """All that has an owner."""
        for thing in self.all_objects():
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
        self.caches.property_changed(key)
        for heir in self.family(thing):
            del heir.slots[key]

    def rename(self, thing: MooObject, old: str, name: str) -> None:
        new, family = fold(name), self.family(thing)
        if old not in thing.defined or (new != old and any(new in heir.slots for heir in family)):
            raise MooError(Err.INVARG)
        thing.defined = dict((new, name) if key == old else (key, text) for key, text in thing.defined.items())
        self.caches.property_changed(old)
        for heir in family:
            heir.slots[new] = heir.slots.pop(old)

    def _hand_over(self, owner: Obj, heir: Obj) -> None:
        if owner in self.owners:
            self.owners = self.owners - {owner} | {heir}
            self.caches.reset()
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
        self._leave_parents(thing)
        for key in thing.slots:  # its descendants can lose no others
            self.caches.property_changed(key)
        self.caches.verbs_changed()
        thing.parents = list(parents)
        self._join_parents(thing)
        for heir in self.family(thing):
            heir.dispatch.clear()
            self._inherit(heir)
        for key in thing.slots:  # with several parents, one of them may now get a value by another way
            self.caches.property_changed(key)

    def _join_parents(self, thing: MooObject) -> None:
        for parent in map(self.objects.__getitem__, thing.parents):
            if thing.id != NOTHING:
                parent.children.append(thing.id)
            else:
                parent.anonymous = parent.anonymous or {}
                parent.anonymous[id(thing)] = ref(thing)

    def _leave_parents(self, thing: MooObject) -> None:
        for parent in map(self.objects.__getitem__, thing.parents):
            if thing.id != NOTHING:
                parent.children.remove(thing.id)
            elif parent.anonymous:
                del parent.anonymous[id(thing)]

    def _anonymous_unreachable(self, anon: Anon) -> None:
        self.keep_anonymous(anon)  # if it was in a cycle, Python has cleared the weak references to it
        self.unreachable.append(anon)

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


def _live(references: dict[int, ref[MooObject]] | None) -> list[MooObject]:
    return [thing for reference in list((references or {}).values()) if (thing := reference()) is not None]
