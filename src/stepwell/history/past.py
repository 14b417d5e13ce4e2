"""A run as it stood before an earlier step. This is read from the journal, and nothing is run again."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from stepwell.engine.effects.shell import ShellResult, ShellState
from stepwell.engine.frames import Change, Frame, Variable
from stepwell.engine.inputs import Aside, Edit
from stepwell.engine.notices import Entered, StepBegan, StepEnded, TaskBegan, TaskEnded
from stepwell.engine.places import Place
from stepwell.store import RunInfo, Store
from stepwell.store.checkpoints import Catalog, Decoder
from stepwell.store.events import Record, Settled

FARTHEST_BEGINNING = 10_000  # steps back, from a step's end
KINDS = (Aside, Edit, TaskBegan, Entered, StepBegan, StepEnded, TaskEnded, Settled)
PAGE = 8  # rows


class View(NamedTuple):
    seq: int
    at: float
    task: int
    place: Place
    frame: Frame
    shell: ShellState
    when: str = "before"  # that step; or during, or after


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
        if isinstance(event, StepBegan | StepEnded | TaskEnded):
            self.apply(event.changes)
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

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            if change.frame in self._frames:  # when looking ahead, its frame may have yet to be entered
                change.apply(self._frames[change.frame].variables)

    def overlay(self, edits: Iterable[Record]) -> None:
        """Edits that no step has told of yet, unless typed code has changed the same variable since."""
        for record in edits:
            edit, frame = record.event, self._frames.get(record.event.frame)
            if frame is not None and frame.variables.get(edit.name, Variable(None)).at <= record.at:
                frame.variables[edit.name] = Variable(edit.value, True, record.at)

    def shell_of(self, task: int) -> ShellState:
        return self._shells.get(task, ShellState())

    def is_typed(self, task: int) -> bool:
        return task in self._hosts


def view_at(store: Store, info: RunInfo, seq: int) -> View | None:
    """At the step that this event belongs to, or else the last one before it, with the variables as it left them."""
    target = next(store.records(info, seq - 1, page=1), None)
    for began in _beginnings(store, info, seq, target.event if target else None):
        past, records = Past.before(store, info, began.seq)
        view, edits, at = None, list[Record](), began.at
        for record in records:
            if record.seq > seq:
                _settle(past, target, chain([record], records))
                break
            past(record)
            view, at = past.latest if record.seq == began.seq else view, record.at
            if isinstance(event := record.event, Edit):
                edits.append(record)
            elif isinstance(event, StepBegan | StepEnded) and view is not None and event.task == view.task:
                edits.clear()  # it has told of them
                if isinstance(event, StepEnded) and event.place == view.place:
                    view = view._replace(when="after")
        if view is not None and view.seq == began.seq:  # or else that was a line typed into the paused run
            past.overlay(edits)
            when = "during" if view.when == "before" and seq != view.seq else view.when
            return view._replace(at=at, when=when, shell=past.shell_of(view.task))
    return None


def _beginnings(store: Store, info: RunInfo, seq: int, event: object) -> Iterator[Record]:
    """Those that could be of this event's step, latest first. A step's end may come long after those that it called."""
    ended, task = event.place if isinstance(event, StepEnded) else None, getattr(event, "task", None)
    latest = store.backwards(info, StepBegan, seq + 1)
    for began in islice(latest, FARTHEST_BEGINNING):
        if task in (None, began.event.task) and ended in (None, began.event.place):
            yield began
    yield from store.backwards(info, StepBegan, seq + 1)


def _settle(past: Past, target: Record | None, later: Iterator[Record]) -> None:
    """What an answer or typed code did to the variables is told only by later events."""
    if target is None or not isinstance(event := target.event, Aside | Settled):
        return
    if isinstance(event, Aside):
        for record in later:
            past(record)
            if isinstance(record.event, TaskEnded) and past.is_typed(record.event.task):
                return
        return
    for notice in (record.event for record in later):
        if isinstance(notice, StepBegan | StepEnded | TaskEnded) and notice.task == event.task:
            past.apply(each for each in notice.changes if each.variable and each.variable.at <= target.at)
            return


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
