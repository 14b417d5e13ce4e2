"""A run's state between entries, from which it is taken up again.

A generator cannot be saved. So a task with an entry in progress is kept as it was before that entry, with the effects
that the entry has asked for since, and their outcomes: running it again on those gives the same task. That holds only
while the entry has changed nothing but its own task. Otherwise it is *entangled*, and checkpoints wait for its end.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import finalize

from stepwell.engine.effects.shell import Shell
from stepwell.engine.entries import Entry
from stepwell.engine.frames import Change, Frame, Variable
from stepwell.engine.inputs import Outcome
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Request
from stepwell.engine.observer import Observer
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure, Signal
from stepwell.engine.stored import Unstorable
from stepwell.engine.tasks import FailedState, Guard, Task

# A script's lines take microseconds. As long as none asks for anything, a checkpoint before each would be waste.
QUIET_LINES = 32
TASK_FIELDS = ("name", "shell", "parent", "daemon", "recoverable", "queue", "urgent", "place", "silenced", "guard")
ENDING_FIELDS = ("done", "result", "signal", "failed_state")


class FrameState(NamedTuple):
    procedure: str
    variables: dict[str, Variable]
    caller: int | None = None
    origin: Place | None = None
    depth: int = 0
    shared: bool = False
    sealed: bool = False


class TaskState(NamedTuple):
    frames: dict[int, FrameState]
    frame: int
    stack: list[Entry]  # bottom first
    locals: dict[str, Any]
    name: str
    shell: Shell
    parent: int = 0
    daemon: bool = False
    recoverable: bool = True
    queue: int = 0
    urgent: bool = False
    place: Place | None = None
    silenced: int = 0
    guard: Guard | None = None
    done: bool = False
    result: Any = None
    signal: Signal | None = None
    failed_state: FailedState | None = None
    changes: tuple[Change, ...] = ()
    interruption: Failure | None = None
    exchanges: list[Request | Outcome] | None = None  # of the entry on top, if that is in progress


class Checkpoint(NamedTuple):
    """It goes out with the notices, so that the journal knows which events it follows."""

    tasks: dict[int, TaskState]  # the live ones, and those that have ended and may still be asked about
    main: int
    counters: tuple[int, int, int]  # the last ids of tasks, frames and requests
    now: float
    memory: dict[str, Variable]
    shared: dict[str, dict[str, Any]]  # the fields of each, by its stored name
    current: int | None = None
    ready: tuple[int, ...] = ()
    ending: Signal | None = None
    cut_short: tuple[int, ...] = ()
    started: bool = True


class Checkpointer(Observer):
    """Makes checkpoints, which are shallow copies. The store turns only a few of them into text."""

    def __init__(self, machine: Machine, save_shared: Callable[[object], tuple[str, dict[str, Any]]]) -> None:
        self.every_entry = False
        self._machine = machine
        self._save_shared = save_shared
        self._states: dict[int, TaskState] = {}
        self._exchanges: dict[Task, list[Request | Outcome]] = {}
        self._moved: dict[Task, None] = {}  # since their states were taken
        self._entangled: set[Task] = set()
        self._shared: dict[str, dict[str, Any]] = {}
        self._changed: set[type] = set()  # of the shared state
        self._due = True
        self._quiet_lines = 0

    def between_entries(self, task: Task) -> None:
        if not (self._due or self.every_entry or len(self._machine.tasks) != 1):
            top = task.stack.peek()
            if top is None or top.place is None:
                return
            if top.place.kind == "neuro" and self._quiet_lines < QUIET_LINES:
                self._quiet_lines += 1
                return
        if self._moved:
            self.take()

    def moved(self, task: Task) -> None:
        self._moved[task] = None

    def exchanged(self, task: Task, item: Request | Outcome) -> None:
        self._due, self._moved[task] = True, None
        if task not in self._entangled:
            if isinstance(item, Outcome) and item.failure is not None:
                item = item._replace(failure=replace(item.failure))  # the entry may add to it
            self._exchanges.setdefault(task, []).append(item)

    def entangled(self, *tasks: Task, shared: type | None = None) -> None:
        self._due = True
        self._entangled.update(tasks)
        self._moved.update(dict.fromkeys(tasks))
        if shared is not None:
            self._changed.add(shared)

    def renumber(self, old: Request, new: Request) -> None:
        if exchanges := self._exchanges.get(task := self._machine.tasks[new.task]):
            self._exchanges[task] = [new if each is old else each for each in exchanges]
            self._moved[task] = None

    def take(self) -> None:
        """Make a checkpoint now, if one can be made."""
        machine = self._machine
        if machine.scheduler.aside is not None or machine.main is None:  # it works in another task's frames
            return
        moved, self._moved, self._due, self._quiet_lines = self._moved, {}, False, 0
        for task in moved:
            self._note(task)
        if self._entangled:
            return
        try:
            for kind in tuple(self._changed):
                name, self._shared[name] = self._save_shared(machine.shared(kind))
                self._changed.remove(kind)
        except Unstorable:
            return
        current = machine.scheduler.current
        machine.outbox.append(
            Checkpoint(
                self._states.copy(),
                machine.main.id,
                (machine.last_task, machine.last_frame, machine.last_request),
                machine.now,
                machine.memory.copy(),
                self._shared.copy(),
                current.id if current else None,
                tuple(task.id for task in machine.scheduler.ready()),
                machine.ending,
                tuple(task.id for task in machine.cut_short),
                machine.started,
            )
        )

    def _note(self, task: Task) -> None:
        if task.work is None:
            if task.id not in self._states:
                finalize(task, self._states.pop, task.id, None).atexit = False
            self._states[task.id] = _state(task)
            self._exchanges.pop(task, None)
            self._entangled.discard(task)
        elif task not in self._entangled:
            self._states[task.id] = self._states[task.id]._replace(exchanges=self._exchanges.get(task, []).copy())


def _state(task: Task) -> TaskState:
    frames = {
        each.id: FrameState(
            each.procedure,
            each.variables.copy(),
            each.caller.id if each.caller else None,
            each.origin,
            each.depth,
            each.shared,
            each.sealed,
        )
        for each in _frames(task)
    }
    return TaskState(
        frames,
        task.frame.id,
        task.stack.entries(),
        task.locals.copy(),
        **{name: getattr(task, name) for name in (*TASK_FIELDS, *ENDING_FIELDS)},
        changes=tuple(task.changes.values()),
        interruption=replace(task.inbox) if isinstance(task.inbox, Failure) else None,
    )


def _frames(task: Task) -> Iterator[Frame]:
    yield from task.frame.chain()
    if task.failed_state is not None:
        yield from task.failed_state.frame.chain()


class Restorer:
    """Builds a checkpoint's tasks and frames. Entries refer to them, so each is handed out, and then filled in."""

    def __init__(self) -> None:
        self._tasks: dict[int, Task] = {}
        self._frames: dict[int, Frame] = {}

    def task(self, number: int) -> Task:
        if number not in self._tasks:
            self._tasks[number] = Task(number, "", Frame(0, ""), Shell(number))
        return self._tasks[number]

    def frame(self, number: int) -> Frame:
        if number not in self._frames:
            self._frames[number] = Frame(number, "")
        return self._frames[number]

    def frames(self, checkpoint: Checkpoint) -> dict[int, Frame]:
        for state in checkpoint.tasks.values():
            for number, saved in state.frames.items():
                frame = self.frame(number)
                frame.procedure, frame.origin, frame.depth = saved.procedure, saved.origin, saved.depth
                frame.shared, frame.sealed, frame.variables = saved.shared, saved.sealed, dict(saved.variables)
                frame.caller = None if saved.caller is None else self.frame(saved.caller)
        return self._frames

    def restore(self, machine: Machine, checkpoint: Checkpoint, shared: list[object]) -> None:
        """Into a new machine. The entries that were in progress are then about to begin."""
        self.frames(checkpoint)
        for number, state in checkpoint.tasks.items():
            task = self.task(number)
            for name in (*TASK_FIELDS, *ENDING_FIELDS):
                setattr(task, name, getattr(state, name))
            task.frame, task.locals, task.inbox = self.frame(state.frame), dict(state.locals), state.interruption
            task.changes = {(each.frame, each.name): each for each in state.changes}
            task.stack.replace(reversed(state.stack))
            machine.observer.moved(task)
            if not task.done:
                machine.admit(task)
        machine.main = self.task(checkpoint.main)
        machine.last_task, machine.last_frame, machine.last_request = checkpoint.counters
        machine.now, machine.ending, machine.started = checkpoint.now, checkpoint.ending, checkpoint.started
        machine.cut_short = [self.task(number) for number in checkpoint.cut_short]
        machine.memory.update(checkpoint.memory)
        for each in shared:
            machine.shared_state[type(each)] = each
            machine.observer.entangled(shared=type(each))

    def restore_order(self, machine: Machine, checkpoint: Checkpoint) -> None:
        """Once the entries that were in progress have been run up to where they stood."""
        for number in filter(None, (checkpoint.current, *checkpoint.ready)):
            if not (task := self.task(number)).done and task.waiting_for is None:
                machine.scheduler.rest(task)
                machine.scheduler.add(task)
                if number == checkpoint.current:
                    machine.scheduler.take(task)
