"""What a textdump holds, for `reader` and `writer`."""

from typing import NamedTuple

from stepwell.moo.values import Obj, Value
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

HEADER = "** LambdaMOO Database, Format Version {} **"
INTEGER, OBJECT, STRING, ERROR, LIST, INHERITED, UNSET = range(7)
FLOAT, MAP, ANONYMOUS, WAIF, BOOLEAN = 9, 10, 12, 13, 14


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
    forks: list[SavedFork]
    connected: list[Obj]  # the players who were, when it was written
