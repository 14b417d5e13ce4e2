"""Inline caches. Compiled code holds one for each name that it uses, and the world resets them as it changes.

Most code asks the same object again and again, as in `$string_utils:trim()`. So a cache remembers its latest subject,
and the code compares that with its own by identity before it looks anything up.
"""

from weakref import WeakValueDictionary

from stepwell.moo.values import Obj
from stepwell.moo.world.objects import Slot, Verb


class PropertyCache:
    __slots__ = ("__weakref__", "found", "holder", "key", "slot", "subject", "target", "writer")
    holder: Slot  # has the value for `subject`, whose property anyone may read
    slot: Slot  # of `target`; it is not clear, and `writer` may set it
    writer: Obj

    def __init__(self, key: str) -> None:
        self.key = key
        self.subject: Obj | None = None
        self.target: Obj | None = None
        self.found: dict[Obj, tuple[Slot, Slot]] = {}  # for each object, its own slot and the one with the value

    def reset(self) -> None:
        self.subject = self.target = None
        self.found.clear()


class CallCache:
    __slots__ = ("__weakref__", "name", "subject", "verb")
    verb: Verb  # what a call on `subject` reaches

    def __init__(self, name: str) -> None:
        self.name = name
        self.subject: Obj | None = None


class Caches:
    def __init__(self) -> None:
        self.filled: list[CallCache] = []  # those that have a subject
        self.searches = 0  # for a verb, through an object's ancestors
        self.generation = 0  # counts the changes to verbs and parents
        self._properties: WeakValueDictionary[str, PropertyCache] = WeakValueDictionary()
        self._calls: WeakValueDictionary[str, CallCache] = WeakValueDictionary()

    def for_property(self, key: str) -> PropertyCache:
        return self._properties.setdefault(key, PropertyCache(key))

    def for_call(self, name: str) -> CallCache:
        return self._calls.setdefault(name, CallCache(name))

    def property_changed(self, key: str) -> None:
        """Somewhere its slot, owner or permissions changed, or it became clear or stopped being so."""
        if (cache := self._properties.get(key)) is not None:
            cache.reset()

    def verbs_changed(self) -> None:
        self.generation += 1
        while self.filled:
            self.filled.pop().subject = None

    def reset(self) -> None:
        self.verbs_changed()
        for cache in list(self._properties.values()):
            cache.reset()
