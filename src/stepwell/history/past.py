"""A run as it stood before an earlier step. This is read from the journal, and nothing is run again."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from stepwell.engine.effects.shell import ShellResult, ShellState
from stepwell.engine.frames import Frame
from stepwell.engine.inputs import Aside
from stepwell.engine.notices import Entered, StepBegan, StepEnded, TaskBegan, TaskEnded
from stepwell.engine.places import Place
from stepwell.store import RunInfo, Store
from stepwell.store.checkpoints import Catalog, Decoder
from stepwell.store.events import Record, Settled

KINDS = (Aside, TaskBegan, Entered, StepBegan, StepEnded, TaskEnded, Settled)
PAGE = 50  # rows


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
        self._hosts: dict[int, int] = {}  # what a person typed runs as a task in another's shell, and is no step
        self._next_host: int | None = None

    @classmethod
    def before(cls, store: Store, info: RunInfo, seq: int) -> tuple["Past", Iterator[Record]]:
        """As at the last checkpoint before this event, with the records that follow that."""
        past, (after, rows) = cls(), store.checkpoint(info, seq - 1)
        if rows:
            decoder = Decoder(rows, Catalog())
            past._frames = decoder.restorer.frames(decoder.checkpoint)
            for task, state in decoder.checkpoint.tasks.items():
                past._shells[task] = state.shell.state
                past._places |= {task: state.place} if state.place else {}
        return past, store.records(info, after, KINDS, page=PAGE)

    def __call__(self, record: Record) -> None:
        event = record.event
        for change in event.changes if isinstance(event, StepBegan | StepEnded | TaskEnded) else ():
            change.apply(self._frames[change.frame].variables)
        match event:
            case Aside(task):
                self._next_host = task
            case TaskBegan(task) if self._next_host is not None:
                self._hosts[task], self._next_host = self._next_host, None
            case Entered(task, frame, procedure, caller):
                origin = self._places.get(task) if caller else None
                self._frames[frame] = Frame(frame, procedure, self._frames.get(caller or 0), origin)
            case StepBegan(task, place, frame) if task not in self._hosts:
                self._places[task] = place
                shell = self._shells.get(task, ShellState())
                self.latest = View(record.seq, record.at, task, place, self._frames[frame], shell)
            case Settled(task=task, value=ShellResult(changes=changes)):
                task = self._hosts.get(task, task)
                self._shells[task] = self._shells.get(task, ShellState()).updated(changes)
                if self.latest is not None and self.latest.task == task:
                    self.latest = self.latest._replace(shell=self._shells[task])


def view_at(store: Store, info: RunInfo, seq: int) -> View | None:
    """At the step that began last, up to and including this event, with the variables as this event left them."""
    for began in store.backwards(info, StepBegan, seq + 1):
        past, records = Past.before(store, info, began.seq)
        for record in takewhile(lambda record: record.seq <= seq, records):
            past(record)
        if past.latest is not None:  # or else that was a line typed into the paused run
            return past.latest
    return None


def previous_view(store: Store, info: RunInfo, before: int) -> View | None:
    """Before the step that began last before this event."""
    while (found := store.latest(info, StepBegan, before)) is not None:
        view = view_at(store, info, found.seq)
        if view is None or view.seq == found.seq:
            return view
        before = view.seq + 1  # that was a line typed into the paused run
    return None


def next_view(store: Store, info: RunInfo, seq: int) -> View | None:
    """None once there is no later step."""
    past, records = Past.before(store, info, seq + 1)
    for record in records:
        past(record)
        if past.latest is not None and past.latest.seq > seq:
            return past.latest
    return None
