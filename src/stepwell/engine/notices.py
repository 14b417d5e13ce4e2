"""What the engine tells the outside without waiting for a reply. History is made of these."""

from typing import Any, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.frames import Change
from stepwell.engine.places import Place

Changes = tuple[Change, ...]  # a notice carries those made since the task's last one


class Request(NamedTuple):
    """Perform this effect, and feed back an Outcome with the same id."""

    task: int
    id: int
    effect: Effect[Any]


class Cancel(NamedTuple):
    """The task no longer waits for this request."""

    task: int
    id: int


class TaskBegan(NamedTuple):
    task: int
    name: str
    frame: int


class TaskEnded(NamedTuple):
    task: int
    result: str  # success, failed or killed
    error: str = ""
    changes: Changes = ()


class Entered(NamedTuple):
    task: int
    frame: int
    procedure: str
    caller: int | None = None


class StepBegan(NamedTuple):
    task: int
    place: Place
    frame: int
    changes: Changes = ()


class StepEnded(NamedTuple):
    task: int
    place: Place
    result: str = "success"  # or failed, skipped, killed
    error: str = ""
    changes: Changes = ()


class Printed(NamedTuple):
    """The program's own output."""

    task: int
    text: str


class Remarked(NamedTuple):
    """Our words about the program, which never mix with its output."""

    task: int
    text: str
    level: str = "note"  # or warning, error


class Shown(NamedTuple):
    """The page's text that leads up to no step, as `place.prose`."""

    task: int
    place: Place


Notice = TaskBegan | TaskEnded | Entered | StepBegan | StepEnded | Printed | Remarked | Shown
