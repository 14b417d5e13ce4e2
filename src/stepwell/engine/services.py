"""All that an entry may touch. It never sees the machine."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol, TypeVar

from stepwell.engine.entries import Entry, Language, Work
from stepwell.engine.frames import Change, Frame, Variable
from stepwell.engine.notices import Changes, Printed, Remarked, Shown, StepBegan, StepEnded
from stepwell.engine.observer import Observer
from stepwell.engine.places import Place, Source
from stepwell.engine.signals import Abort, Failure, Jump, Killed, Signal, Skip
from stepwell.engine.tasks import Task

T = TypeVar("T")


class Kernel(Protocol):
    """The part of the machine that the services work with."""

    now: float
    outbox: list[Any]
    tasks: dict[int, Task]
    memory: dict[str, Variable]
    observer: Observer
    languages: Callable[[str], Language]

    def spawn(self, entries: Iterable[Entry], name: str, *, queue: int = 0) -> Task: ...

    def new_frame(self, task: int, procedure: str, caller: Frame | None, origin: Place | None) -> Frame: ...

    def shared(self, kind: type[T]) -> T: ...

    def wake(self, task: Task, value: Any) -> None: ...

    def revive(self, task: Task) -> None: ...

    def kill(self, task: Task) -> None: ...


class FrameHolder(Entry):
    """An entry that `Services.enter` gives the frame that it is to close."""

    frame: Frame


class Variables:
    """Reads search from the top frame down, then the persistent memory. Writes go to the top frame."""

    def __init__(self, machine: Kernel, task: Task) -> None:
        self._machine = machine
        self._task = task
        self.memory = machine.memory

    def get(self, name: str) -> Variable | None:
        frame: Frame | None = self._task.frame
        while frame is not None:
            if name in frame.variables:
                return frame.variables[name]
            if frame.sealed:
                return None
            frame = frame.caller
        return self.memory.get(name)

    def visible(self) -> dict[str, Variable]:
        return self.memory | self._task.frame.visible()

    def set(self, name: str, value: Any, *, data: bool = False, type: str = "") -> None:
        self.put(name, Variable(value, data, self._machine.now, type))

    def put(self, name: str, variable: Variable | None, frame: Frame | None = None) -> None:
        """Store a variable as it is, or remove it, in the top frame unless another is given."""
        frame = frame or self._task.frame
        while frame.shared and frame.caller is not None:
            frame = frame.caller
        if variable is not None:
            frame.variables[name] = variable
        elif frame.variables.pop(name, None) is None:
            return
        self._task.changes[frame.id, name] = Change(frame.id, name, variable)

    def append(self, name: str, earlier: Variable, item: Any) -> None:
        """Store a list with one more item, as data. History then gets the item, and not the whole list again."""
        frame = next(self._task.frame.scopes())
        noted, grew = self._task.changes.get((frame.id, name)), frame.variables.get(name) is earlier
        variable = Variable([*earlier.value, item], True, self._machine.now)
        self.put(name, variable)
        if grew and noted is None:
            added = variable._replace(value=[item])
            self._task.changes[frame.id, name] = Change(frame.id, name, added, len(earlier.value))


class Output:
    def __init__(self, machine: Kernel, task: Task) -> None:
        self._outbox = machine.outbox
        self._task = task

    def print(self, text: str) -> None:
        """The text goes out exactly as given, unless the task is silenced."""
        if text and not self._task.silenced:
            self._outbox.append(Printed(self._task.id, text))

    def remark(self, text: str, level: Literal["note", "warning", "error"] = "note") -> None:
        self._outbox.append(Remarked(self._task.id, text, level))

    def show(self, place: Place) -> None:
        if place.prose:
            self._outbox.append(Shown(self._task.id, place))

    def silence(self, end: Entry) -> None:
        """Print nothing until this boundary, which is pushed now, is passed."""
        self._task.silenced += 1
        self._task.stack.push(end)


class Tasks:
    def __init__(self, machine: Kernel, task: Task) -> None:
        self._machine = machine
        self._task = task
        self.live: Mapping[int, Task] = machine.tasks

    def fork(self, entries: Iterable[Entry], name: str, *, daemon: bool = False, queue: int | None = None) -> Task:
        """Start a task with a copy of this one's variables and shell. It runs once this one waits."""
        parent = self._task
        self._machine.observer.entangled(parent)
        child = self._machine.spawn(entries, name, queue=parent.queue if queue is None else queue)
        child.parent, child.daemon = parent.id, daemon
        child.shell = parent.shell.copy_for(child.id)
        child.silenced, child.guard, child.locals = parent.silenced, parent.guard, dict(parent.locals)
        child.frame.variables = parent.frame.visible()
        frame = child.frame
        child.changes = {(frame.id, name): Change(frame.id, name, each) for name, each in frame.variables.items()}
        return child

    def wake(self, task: Task, value: Any = None) -> None:
        """Make a waiting task ready, as if what it waits for had given this value."""
        self._machine.observer.entangled(self._task, task)
        self._machine.wake(task, value)

    def revive(self, task: Task) -> None:
        """Take a task that was aborted back to its failure, where recovery is offered again."""
        self._machine.observer.entangled(self._task)
        self._machine.revive(task)

    def rewrite(self, task: Task, entries: Iterable[Entry]) -> None:
        """Change what an aborted task will go on with."""
        assert task.failed_state is not None
        self._machine.observer.entangled(self._task, task)
        task.failed_state = task.failed_state._replace(entries=tuple(entries))

    def kill(self, task: Task) -> None:
        if task is self._task:
            raise Killed
        self._machine.observer.entangled(self._task)
        self._machine.kill(task)


class Services:
    def __init__(self, machine: Kernel, task: Task) -> None:
        self._machine = machine
        self.task = task
        self.stack = task.stack
        self.variables = Variables(machine, task)
        self.output = Output(machine, task)
        self.tasks = Tasks(machine, task)

    @property
    def now(self) -> float:
        """When the latest input came. For the time itself, there is the effect `Now`."""
        return self._machine.now

    def shared(self, kind: type[T]) -> T:
        """The run's one instance of a class, made when first asked for: chat sessions, a MOO world."""
        self._machine.observer.entangled(self.task, shared=kind)
        return self._machine.shared(kind)

    def peek(self, kind: type[T]) -> T:
        """The same, only to read. An entry that then waits for long holds back no checkpoint."""
        return self._machine.shared(kind)

    def entry(self, source: Source) -> Entry:
        """Code in any of the run's languages, ready to push."""
        return self._machine.languages(source.language).entry(source)

    def enter(
        self, procedure: str, end: FrameHolder, *, called: bool = True, shared: bool = False, sealed: bool = False
    ) -> Frame:
        """Open a frame, which lasts until this boundary, pushed now, is passed."""
        end.frame = self.open_frame(procedure, called=called, shared=shared, sealed=sealed)
        self.stack.push(end)
        return end.frame

    def open_frame(self, procedure: str, *, called: bool = True, shared: bool = False, sealed: bool = False) -> Frame:
        """Open a frame within one entry, which must put `task.frame` back itself."""
        task = self.task
        task.frame = frame = self._machine.new_frame(task.id, procedure, task.frame, task.place)
        frame.depth += called
        frame.shared, frame.sealed = shared, sealed
        return frame

    def permit(self, kind: Literal["shell", "change"], text: str) -> Work[None]:
        """Get consent to touch the world, where the code runs inside a runbook. A refusal raises."""
        if self.task.guard is not None:
            yield from self.task.guard(self, kind, text)

    def begin_step(self, place: Place) -> None:
        task = self.task
        task.place = place
        self._machine.outbox.append(StepBegan(task.id, place, task.frame.id, self.take_changes()))

    def end_step(self, place: Place, signal: Signal | None = None) -> None:
        self._machine.outbox.append(StepEnded(self.task.id, place, *verdict(signal), self.take_changes()))

    def take_changes(self) -> Changes:
        changes = self.task.changes
        if not changes:
            return ()
        self.task.changes = {}
        return tuple(changes.values())


def verdict(signal: Signal | None) -> tuple[str, str]:
    """The result and the error of a step or task that this signal ended."""
    match signal:
        case Killed() | Abort(requested=True):
            return "killed", ""
        case Failure(message=message) | Abort(failure=Failure(message=message)):
            return "failed", message
        case Skip() | Jump():
            return "skipped", ""
        case _:
            return "success", ""
