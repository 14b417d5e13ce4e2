"""What a running entry may ask of the scheduler. Unlike an effect, a trap never leaves the engine."""

from typing import NamedTuple

from stepwell.engine.places import Place
from stepwell.engine.tasks import Task

#: Yielded now and then by a long computation, so that the slice can end. The task keeps its turn.
BREATHE = None


class Reached(NamedTuple):
    """A step within one entry is about to start, such as a line of MOO code. The task keeps its turn."""

    place: Place


class GiveWay:
    """Go to the back of the ready tasks."""


class Suspend:
    """Wait for `Tasks.wake`, and get its value."""


class Join(NamedTuple):
    """Wait until a task has ended."""

    task: Task
