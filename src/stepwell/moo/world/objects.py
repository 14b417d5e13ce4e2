"""What the database is made of."""

from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import Any
from weakref import ref

from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.values import NOTHING, MooMap, Obj, Value, fold

PLAYER, PROGRAMMER, WIZARD, READABLE, WRITABLE, FERTILE, ANONYMOUS = 1, 2, 4, 16, 32, 128, 256  # of objects
READ, WRITE, CHOWN = 1, 2, 4  # of properties
EXECUTE, DEBUG = 4, 8  # of verbs, with READ and WRITE
SPECIFIERS = ("none", "any", "this")
NO_OBJECT, ANY_OBJECT, THIS_OBJECT = range(3)
ANY_PREPOSITION, NO_PREPOSITION = -2, -1
PREPOSITIONS = (
    "with/using",
    "at/to",
    "in front of",
    "in/inside/into",
    "on top of/on/onto/upon",
    "out of/from inside/from",
    "over",
    "through",
    "under/underneath/beneath",
    "behind",
    "beside",
    "for/about",
    "is",
    "as",
    "off/off of",
)
PREPOSITION_CODES = {phrase: code for code, group in enumerate(PREPOSITIONS) for phrase in group.split("/")}
FLAGS = {"programmer": PROGRAMMER, "wizard": WIZARD, "r": READABLE, "w": WRITABLE, "f": FERTILE, "a": ANONYMOUS}
BUILT_IN = frozenset((*FLAGS, "name", "owner", "location", "contents", "last_move"))  # properties of every object
MAX_REMEMBERED_WORDS = 256  # for each object: a name with a star answers to endless others
CLEAR = object()  # in place of a property's value: the parent's counts


class Slot:
    """A property as one object has it."""

    __slots__ = ("definer", "owner", "permissions", "value")

    def __init__(self, value: Value, owner: Obj, permissions: int, definer: "MooObject") -> None:
        self.value = value
        self.owner = owner
        self.permissions = permissions
        self.definer = definer

    def inherited_by(self, heir: "MooObject") -> "Slot":
        return Slot(CLEAR, heir.owner if self.permissions & CHOWN else self.owner, self.permissions, self.definer)


class Verb:
    __slots__ = ("arguments", "definer", "names", "owner", "permissions", "run", "source")

    def __init__(
        self,
        names: str,
        owner: Obj,
        permissions: int,
        definer: Obj,
        arguments: tuple[int, int, int] = (THIS_OBJECT, NO_PREPOSITION, THIS_OBJECT),
    ) -> None:
        self.names = names
        self.owner = owner
        self.permissions = permissions
        self.definer = definer
        self.arguments = arguments  # direct object, preposition, indirect object
        self.source: list[str] | None = None  # as a textdump holds it; None if it was never programmed
        self.run: Callable[..., Any] | None = None  # compiled when it is first called

    def program(self, source: str, builtins: Container[str]) -> list[str]:
        """Gives the errors. If there are any, the verb stays as it was."""
        try:
            lines = listing(parse(source, builtins))
            parse("\n".join(lines))  # the parentheses that printing adds may nest it too deeply
        except BadSyntax as error:
            return [str(error)]
        self.source, self.run = lines, None
        return []


class MooObject:
    __slots__ = (
        "__weakref__",
        "anonymous",
        "children",
        "contents",
        "defined",
        "dispatch",
        "flags",
        "id",
        "last_move",
        "location",
        "matches",
        "name",
        "owner",
        "parents",
        "slots",
        "verbs",
    )

    def __init__(self, number: Obj, owner: Obj, name: str = "", flags: int = 0) -> None:
        self.id = number  # #-1 if it is anonymous, or recycled
        self.owner = owner
        self.name = name
        self.flags = flags
        self.location = NOTHING
        self.last_move: MooMap | None = None
        self.contents: list[Obj] = []
        self.parents: list[Obj] = []
        self.children: list[Obj] = []
        self.anonymous: dict[int, ref[MooObject]] | None = None  # its anonymous children, by their `id()`
        self.verbs: list[Verb] = []
        self.defined: dict[str, str] = {}  # the properties that start here: from folded name to name
        self.slots: dict[str, Slot] = {}  # those and all inherited ones, by folded name
        self.dispatch: dict[str, Verb | None] = {}  # what calls have found, by name
        self.matches: dict[str, list[Verb]] | None = None  # its own verbs that answer to a word

    def own_verbs(self, word: str) -> list[Verb]:
        """Those that answer to a word."""
        if not self.verbs:
            return []
        if self.matches is None or len(self.matches) > MAX_REMEMBERED_WORDS:
            self.matches = {}
        if (found := self.matches.get(word)) is None:
            folded = fold(word)
            found = self.matches[word] = [verb for verb in self.verbs if _answers(verb.names, folded)]
        return found

    def own_verb(self, which: str | int) -> Verb | None:
        """By one of its names, or by its place from 1."""
        if isinstance(which, int):
            return self.verbs[which - 1] if which <= len(self.verbs) else None
        return next(iter(self.own_verbs(which)), None)


def _answers(names: str, word: str) -> bool:
    """`foo*bar` stands for foo, foob, fooba and foobar; `foo*` for anything that starts with foo."""
    plain, starred = _split_names(names)
    if word in plain:
        return True
    for shortest, whole, is_open in starred:
        if word.startswith(shortest) and (whole.startswith(word) or (is_open and word.startswith(whole))):
            return True
    return False


@lru_cache(maxsize=2**14)
def _split_names(names: str) -> tuple[list[str], list[tuple[str, str, bool]]]:
    words = [name for name in fold(names).split(" ") if name]
    starred = [(name.partition("*")[0], name.replace("*", ""), name.endswith("*")) for name in words if "*" in name]
    return [name for name in words if "*" not in name], starred


def eval_verb(programmer: Obj) -> Verb:
    """Stands in for a verb, where code belongs to none."""
    return Verb("Input to EVAL", programmer, DEBUG, NOTHING)


def letters(bits: int, alphabet: Iterable[str]) -> str:
    return "".join(letter for place, letter in enumerate(alphabet) if bits >> place & 1)
