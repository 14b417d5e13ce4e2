"""A run as it stood before an earlier step. This is read from the journal, and nothing is run again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from stepwell.engine.effects.shell import ShellResult, ShellState
from stepwell.engine.frames import Frame
from stepwell.engine.notices import Entered, StepBegan, StepEnded, TaskEnded
from stepwell.engine.places import Place
from stepwell.runs.events import Record, Settled
from stepwell.runs.store import RunInfo, Store

if TYPE_CHECKING:
    from stepwell.runs.run import Run

KINDS = (Entered, StepBegan, StepEnded, TaskEnded, Settled)


class View(NamedTuple):
    seq: int
    at: float
    task: int
    place: Place
    frame: Frame
    shell: ShellState


class Past:
    """Fed a run's records in order, it holds the frames and variables as they were at the latest."""

    def __init__(self) -> None:
        self.latest: View | None = None  # its frames go on changing as records are fed
        self._frames: dict[int, Frame] = {}
        self._places: dict[int, Place] = {}  # by task
        self._shells: dict[int, ShellState] = {}

    def __call__(self, record: Record) -> None:
        event = record.event
        for frame, name, variable in event.changes if isinstance(event, StepBegan | StepEnded | TaskEnded) else ():
            if variable is None:
                self._frames[frame].variables.pop(name, None)
            else:
                self._frames[frame].variables[name] = variable
        match event:
            case Entered(task, frame, procedure, caller):
                origin = self._places.get(task) if caller else None
                self._frames[frame] = Frame(frame, procedure, self._frames.get(caller or 0), origin)
            case StepBegan(task, place, frame):
                self._places[task] = place
                shell = self._shells.get(task, ShellState())
                self.latest = View(record.seq, record.at, task, place, self._frames[frame], shell)
            case Settled(task=task, value=ShellResult(changes=changes)):
                self._shells[task] = self._shells.get(task, ShellState()).updated(changes)
                if self.latest is not None and self.latest.task == task:
                    self.latest = self.latest._replace(shell=self._shells[task])


def view_at(store: Store, info: RunInfo, seq: int) -> View | None:
    """At the step that began last, up to and including this event, with the variables as this event left them."""
    past = Past()
    for record in _up_to(store.records(info, kinds=KINDS), seq):
        past(record)
    return past.latest


def previous_view(run: "Run", seq: int | None) -> View | None:
    """Before the step that began last before `seq`, or before the present."""
    run.journal.secure()
    found = run.store.latest(run.info, StepBegan, seq or run.journal.seq + 1)
    return view_at(run.store, run.info, found.seq) if found else None


def next_view(run: "Run", seq: int) -> View | None:
    """None once there is no later step."""
    found = next(run.store.records(run.info, seq, [StepBegan], page=1), None)
    return view_at(run.store, run.info, found.seq) if found else None


def _up_to(records: Iterator[Record], seq: int) -> Iterator[Record]:
    for record in records:
        if record.seq > seq:
            return
        yield record
