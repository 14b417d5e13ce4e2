"""Everything that can reach the engine from outside. A run is these, in the order in which they came."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from stepwell.engine.places import Source
from stepwell.engine.signals import Failure


class Start(NamedTuple):
    """Start the main task. The run is over when it and the tasks that it leaves behind have ended."""

    source: Source
    variables: Mapping[str, Any]
    locals: Mapping[str, Any] | None = None  # the task's


class Outcome(NamedTuple):
    request: int
    value: Any = None
    failure: Failure | None = None


class Interrupt(NamedTuple):
    """Fail whatever the task is doing: Ctrl-C, or a time limit."""

    task: int
    failure: Failure


class Kill(NamedTuple):
    task: int


class Edit(NamedTuple):
    """A person sets a variable."""

    task: int
    frame: int
    name: str
    value: Any


class Aside(NamedTuple):
    """Run code in one of a task's frames, and in its shell, while every other task stands still."""

    task: int
    frame: int
    source: Source


class Redirect(NamedTuple):
    """Put the task's current entry back, and run this first. A jump or a reload then rewrites the stack."""

    task: int
    source: Source


class Revive(NamedTuple):
    """Take an aborted run back to its failure, and offer recovery again."""


Input = Start | Outcome | Interrupt | Kill | Edit | Aside | Redirect | Revive
