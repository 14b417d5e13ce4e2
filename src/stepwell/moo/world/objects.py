"""What the database is made of."""

from collections.abc import Callable, Container, Iterable
from typing import Any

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

    def answers_to(self, word: str) -> bool:
        """`foo*bar` stands for foo, foob, fooba and foobar; `foo*` for anything that starts with foo."""
        word = fold(word)
        for name in fold(self.names).split(" "):
            shortest, star, _ = name.partition("*")
            whole = name.replace("*", "")
            if star and word.startswith(shortest):
                if whole.startswith(word) or (name.endswith("*") and word.startswith(whole)):
                    return True
            elif name and word == name:
                return True
        return False


class MooObject:
    __slots__ = (
        "children",
        "contents",
        "defined",
        "dispatch",
        "flags",
        "id",
        "last_move",
        "location",
        "name",
        "owner",
        "parents",
        "slots",
        "verbs",
    )

    def __init__(self, number: Obj, owner: Obj, name: str = "", flags: int = 0) -> None:
        self.id = number
        self.owner = owner
        self.name = name
        self.flags = flags
        self.location = NOTHING
        self.last_move: MooMap | None = None
        self.contents: list[Obj] = []
        self.parents: list[Obj] = []
        self.children: list[Obj] = []
        self.verbs: list[Verb] = []
        self.defined: dict[str, str] = {}  # the properties that start here: from folded name to name
        self.slots: dict[str, Slot] = {}  # those and all inherited ones, by folded name
        self.dispatch: dict[str, Verb] = {}  # the verbs that calls have found

    def own_verb(self, which: str | int) -> Verb | None:
        """By one of its names, or by its place from 1."""
        if isinstance(which, int):
            return self.verbs[which - 1] if which <= len(self.verbs) else None
        return next((verb for verb in self.verbs if verb.answers_to(which)), None)


def eval_verb(programmer: Obj) -> Verb:
    """Stands in for a verb, where code belongs to none."""
    return Verb("Input to EVAL", programmer, DEBUG, NOTHING)


def letters(bits: int, alphabet: Iterable[str]) -> str:
    return "".join(letter for place, letter in enumerate(alphabet) if bits >> place & 1)
