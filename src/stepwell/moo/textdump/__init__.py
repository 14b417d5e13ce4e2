"""Textdumps: LambdaMOO's and ToastStunt's format, versions 1 to 17, and what one holds.

What that format has no place for follows the last verb, where those servers stop reading:

    ** stepwell 1 **
    a map: "tasks" is a list of suspended tasks (`server/suspended.py`), "lambdamoo" is `World.is_lambdamoo`
    batches of the anonymous objects that only those tasks hold, a 0, and their programs

Last of all, if a string has a character that a line cannot hold, comes one line of `EXACT_LINES` and a JSON object: for
the number of each such line, what it should have been.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stepwell.moo.values import Obj, Value
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

HEADER = "** LambdaMOO Database, Format Version {} **"
SUPPLEMENT = "** stepwell {} **"
SUPPLEMENT_VERSION = 1
EXACT_LINES = "** stepwell exact lines ** "
TONUM = re.compile(r'(?m)^(?:[^"\n]|"(?:[^"\\\n]|\\.)*+")*?(?<![\w:$.])tonum\(')  # outside any string
INTEGER, OBJECT, STRING, ERROR, LIST, INHERITED, UNSET, CATCH, FINALLY = range(9)
FLOAT, MAP, ITERATOR, ANONYMOUS, WAIF, BOOLEAN = range(9, 15)


class Version:
    """The first version of the format that has each of these."""

    BREAK, FLOATS, OBJECT_LISTS, TASK_LOCAL, MAPS, FILES, EXEC, INTERRUPTS, THIS = 2, 3, 5, 6, 7, 8, 9, 10, 11
    ANONYMOUS, LAST_MOVE, THREADS, LATEST = 13, 15, 16, 17


class SavedFork(NamedTuple):
    id: int
    due: int
    first_line: int
    this: Value
    name: str
    player: Obj
    verb: Verb  # its owner is the task's programmer, and its source is the fork's body
    variables: dict[str, Value]


class Database(NamedTuple):
    world: World
    forks: Sequence[SavedFork] = ()
    connected: Sequence[tuple[Obj, Obj]] = ()  # the players who were when it was written, each with a listener
    suspended: Sequence[Value] = ()
    foreign: Sequence[str] = ()  # names the tasks that another server suspended, which are never written again


def seems_lambdamoo(world: World) -> bool:
    """ToastStunt has no `tonum`, so a database that calls it is older. A dump says so if this would mislead."""
    sources = ("\n".join(verb.source) for thing in world.objects.values() for verb in thing.verbs if verb.source)
    return any("tonum(" in source and TONUM.search(source) for source in sources)


def one_line(text: str) -> str:
    """As near as a line of Latin-1 can come."""
    return text.replace("\n", "~0A").encode("latin-1", "replace").decode("latin-1")
