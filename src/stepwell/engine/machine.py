"""The one loop: pop an entry and run it.

The driver calls `advance` for a slice of fuel, empties `outbox`, and calls `feed` with whatever arrived. Each turn of
the loop burns one unit of fuel. That is for fairness alone: a slice's end reorders nothing, and is not stored.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from stepwell.engine import inputs
from stepwell.engine.boundaries import StepEnd
from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import Shell
from stepwell.engine.entries import Entry, Language
from stepwell.engine.frames import Frame, Variable
from stepwell.engine.notices import Cancel, Entered, Request, TaskBegan, TaskEnded
from stepwell.engine.observer import Observer
from stepwell.engine.places import Place
from stepwell.engine.recovery import Recovery, cut_off, failed_state
from stepwell.engine.scheduler import Scheduler
from stepwell.engine.services import Services, verdict
from stepwell.engine.signals import Abort, Failure, Killed, Signal, Skip, Stop, internal
from stepwell.engine.tasks import Task
from stepwell.engine.traps import GiveWay, Join, Reached

T = TypeVar("T")

# Says whether to stop before a task starts this step.
Watch = Callable[[Task, Place], bool]


class Machine:
    def __init__(self, languages: Callable[[str], Language]) -> None:
        self.languages: Callable[[str], Language] = languages
        self.observer = Observer()
        self.fuel = 0
        self.started = False  # whether any entry has run
        self.now = 0.0  # when the latest input came
        self.outbox: list[Any] = []  # notices, requests, cancellations, and whatever the observer adds
        self.tasks: dict[int, Task] = {}  # the live ones
        self.requests: dict[int, Request] = {}  # those still waited for
        self.memory: dict[str, Variable] = {}
        self.main: Task | None = None
        self.ending: Signal | None = None  # what cut the run short
        self.scheduler = Scheduler()
        self._services: dict[Task, Services] = {}
        self.shared_state: dict[type, object] = {}
        self._hosts: dict[Task, Task] = {}  # of asides
        self.cut_short: list[Task] = []  # by the main task's abort
        self.last_task = self.last_frame = self.last_request = 0

    @property
    def finished(self) -> bool:
        return self.main is not None and not self.tasks

    def advance(self, fuel: int, watch: Watch | None = None) -> bool:
        """Take at most this many turns. True if a task could take another."""
        scheduler, limit = self.scheduler, self.fuel + fuel
        while (task := scheduler.peek() or self._deadlocked()) is not None:
            if self.fuel >= limit:
                return True
            if task.work is None:
                self.observer.between_entries(task)
            if watch is not None and (place := task.upcoming) is not None and watch(task, place):
                return True
            self.fuel += 1
            if task.waiting_for is not None:
                self.observer.entangled(task)
                self.wake(task, Failure("this waits for something that no task is left to do"))
            else:
                scheduler.take(task)
                self._turn(task)
        if self.main is not None and not self.tasks:
            self.observer.between_entries(self.main)
        return False

    def turn(self, task: Task) -> None:
        """One turn for this task, which is ready, whoever is next in line."""
        if task.work is None:
            self.observer.between_entries(task)
        self.scheduler.take(task)
        self._turn(task)

    def feed(self, event: inputs.Input, now: float) -> None:
        self.now = now
        match event:
            case inputs.Start(source, variables, own):
                self.main = task = self.spawn([self.languages(source.language).entry(source)], "main")
                task.locals.update(own or {})
                for name, value in variables.items():
                    self._services[task].variables.set(name, value, data=True)
            case inputs.Outcome(request, value, failure):
                if (asked := self.requests.pop(request, None)) is not None:
                    self.observer.exchanged(self.tasks[asked.task], event)
                    self.wake(self.tasks[asked.task], failure or value)
            case inputs.Revive():
                self._revive()
            case _ if event.task in self.tasks:  # it may have ended while this was on its way
                self.observer.entangled(self.tasks[event.task])
                self._direct(self.tasks[event.task], event)

    def spawn(self, entries: Iterable[Entry], name: str, *, queue: int = 0, urgent: bool = False) -> Task:
        number = self.last_task = self.last_task + 1
        task = Task(number, name, self.new_frame(number, name, None, None), Shell(number), queue=queue, urgent=urgent)
        task.stack.push(*entries)
        self.admit(task)
        self.outbox.append(TaskBegan(task.id, task.name, task.frame.id))
        return task

    def admit(self, task: Task) -> None:
        self.tasks[task.id] = task
        self._services[task] = Services(self, task)
        self.scheduler.add(task)
        self.observer.moved(task)

    def new_frame(self, task: int, procedure: str, caller: Frame | None, origin: Place | None) -> Frame:
        self.last_frame += 1
        self.outbox.append(Entered(task, self.last_frame, procedure, caller.id if caller else None))
        return Frame(self.last_frame, procedure, caller, origin, caller.depth if caller else 0)

    def shared(self, kind: type[T]) -> T:
        if kind not in self.shared_state:
            self.shared_state[kind] = kind()
        return cast(T, self.shared_state[kind])

    def wake(self, task: Task, value: Any) -> None:
        if not task.done:
            self._stop_waiting(task)
            task.inbox = value
            self.scheduler.add(task)

    def revive(self, task: Task) -> None:
        if task.done and task.failed_state is not None:
            task.failed_state.restore(task)
            self.admit(task)
            self.outbox.append(TaskBegan(task.id, task.name, task.frame.id))

    def kill(self, task: Task) -> None:
        if task.done:
            return
        self.observer.moved(task)
        entry = self._abandon(task)
        self._end_step(task, entry, Killed())
        self._unwind(task, Killed())
        if task.stack:
            self.scheduler.add(task)  # for its clean-ups
        else:
            self._finish(task)

    def cut_off(self, task: Task, message: str) -> None:
        """Drop the entry in progress, and have a person decide about it."""
        self.observer.moved(task)
        task.stack.push(cut_off(self._abandon(task) or Entry(), message, task))
        self.scheduler.add(task)

    def _direct(self, task: Task, event: inputs.Input) -> None:
        match event:
            case inputs.Interrupt(failure=failure):
                self.wake(task, failure)
            case inputs.Kill():
                self.kill(task)
            case inputs.Edit(frame=number, name=name, value=value):
                self._services[task].variables.put(name, Variable(value, True, self.now), _frame(task, number))
            case inputs.Aside(frame=number, source=source):
                aside = self.spawn([self.languages(source.language).entry(source)], "aside")
                aside.frame, aside.locals, aside.recoverable = _frame(task, number), dict(task.locals), False
                aside.changes, task.changes = task.changes, {}  # an earlier edit must be told before its own
                # A shell that is busy with the task's command cannot take another.
                busy = isinstance(task.waiting_for, Effect) and task.waiting_for.touches_world
                aside.shell = task.shell.copy_for(aside.id) if busy else task.shell
                self._hosts[aside] = task
                self.scheduler.rest(aside)
                self.scheduler.set_aside(aside)
            case inputs.Redirect(source=source):
                self._redirect(task, self.languages(source.language).entry(source))

    def _redirect(self, task: Task, first: Entry) -> None:
        if task.work is not None and task.waiting_for is None and task.reached is None:
            self._turn(task)  # it has an outcome to take in, and a command that has run must not be put back
        if task.done:
            return
        acted, entry = task.acted, self._abandon(task)
        if entry is not None:
            task.stack.push(cut_off(entry, "this step was left halfway", task) if acted else entry)
        task.stack.push(first)
        self.scheduler.add(task)

    def _turn(self, task: Task) -> None:
        """Run the task up to its next yield, or to the end of one entry."""
        services, self.started = self._services[task], True
        self.observer.moved(task)
        value, task.inbox = task.inbox, None
        try:
            if task.work is None:
                if not self._begin(task, services, value):
                    self._complete(task)
                    return
            elif task.reached is not None:
                services.begin_step(task.reached)
                task.reached = None
            assert task.work is not None
            yielded = task.work.throw(value) if isinstance(value, Signal) else task.work.send(value)
        except StopIteration:
            self._complete(task)
        except Signal as signal:
            self._raised(task, signal.with_traceback(None))
        except Exception as error:
            self._raised(task, internal(error, task.acted))
        else:
            if yielded is not None:
                self._wait(task, yielded)

    def _begin(self, task: Task, services: Services, interruption: Signal | None) -> bool:
        """Pop an entry and start it. True if it has more to do."""
        task.height = len(task.stack)
        if interruption is not None:
            raise interruption
        if not task.height:
            return False
        task.entry = entry = task.stack.pop()
        task.height -= 1
        task.acted = False
        if entry.place is not None:
            services.begin_step(entry.place)
        task.work = entry.run(services)
        return task.work is not None

    def _wait(self, task: Task, yielded: Any) -> None:
        if isinstance(yielded, Reached):
            task.reached = yielded.place
            return
        if isinstance(yielded, Join) and yielded.task.done:
            return
        if isinstance(yielded, GiveWay):
            self.scheduler.rest(task)
            self.scheduler.add(task)
            return
        task.waiting_for = yielded
        if isinstance(yielded, Effect):
            task.request = self.last_request = self.last_request + 1
            self.requests[task.request] = request = Request(task.id, task.request, yielded)
            self.outbox.append(request)
            self.observer.exchanged(task, request)
            task.acted |= yielded.touches_world
            if yielded.keeps_turn:
                return
        elif isinstance(yielded, Join):
            yielded.task.joiners.append(task)
        self.scheduler.rest(task)

    def _complete(self, task: Task) -> None:
        entry, task.entry, task.work = task.entry, None, None
        self._end_step(task, entry, None)
        if not task.stack:
            self._finish(task)

    def _end_step(self, task: Task, entry: Entry | None, signal: Signal | None) -> None:
        if entry is None or entry.place is None:
            return
        if len(task.stack) > task.height and not entry.hands_on:
            task.stack.tuck(task.height, StepEnd(entry.place))
        else:
            self._services[task].end_step(entry.place, signal)

    def _raised(self, task: Task, signal: Signal) -> None:
        entry, task.entry, task.work = task.entry or Entry(), None, None
        if isinstance(signal, Skip) and entry.place is not None and not entry.place.inner:
            task.stack.tuck(task.height, StepEnd(entry.place))  # it skips itself, and no step around it
        else:
            self._end_step(task, entry, signal)
        if isinstance(signal, Failure) and not any(waiting.catches(signal) for waiting in task.stack):
            if task.recoverable or (signal.cut_off and task not in self._hosts):
                while len(task.stack) > task.height:  # a retry must not find half of the first try
                    task.stack.pop().unwind(self._services[task], signal)
                task.stack.push(entry if isinstance(entry, Recovery) else Recovery(entry, signal, task.place))
                return
            signal = Abort(signal)
        if isinstance(signal, Abort) and task.failed_state is None:
            task.failed_state = failed_state(task, entry)
        self._unwind(task, signal)
        if not task.stack:
            self._finish(task)

    def _unwind(self, task: Task, signal: Signal) -> None:
        services = self._services[task]
        while task.stack:
            if task.stack.pop().unwind(services, signal):
                return
        task.signal = signal

    def _finish(self, task: Task) -> None:
        task.done = True
        self.scheduler.rest(task)
        del self.tasks[task.id]
        self.outbox.append(TaskEnded(task.id, *verdict(task.signal), self._services.pop(task).take_changes()))
        if task is not self.main:
            task.locals = {}  # they name the tasks started before it, which could then never be freed
        while task.joiners:
            self.wake(task.joiners[0], None)
        if (host := self._hosts.pop(task, None)) is not None:
            if task.shell.task == host.shell.task:
                host.shell = task.shell
            self.observer.entangled(host)
            task.frame, task.failed_state = Frame(0, task.name), None  # those frames were only lent
        elif task is self.main or isinstance(task.signal, Stop):
            self._wind_down(task.signal)

    def _wind_down(self, signal: Signal | None) -> None:
        if self.ending is not None:
            return
        if isinstance(signal, Abort | Stop | Killed):
            self.ending = signal
        for task in [task for task in self.tasks.values() if task.daemon or self.ending is not None]:
            if isinstance(signal, Abort):
                stopped = f"{task.name} was stopped when the run {'was quit' if signal.requested else 'failed'}"
                task.failed_state = task.failed_state or failed_state(
                    task, task.entry and cut_off(task.entry, stopped, task)
                )
                self.cut_short.append(task)
            self.kill(task)

    def _revive(self) -> None:
        if self.main is not None and not self.tasks and isinstance(self.ending, Abort):
            tasks, self.cut_short, self.ending = self.cut_short, [], None
            for task in (*tasks, self.main):
                self.revive(task)

    def _abandon(self, task: Task) -> Entry | None:
        """Drop the entry in progress, without running any more of it."""
        self._stop_waiting(task)
        entry, work = task.entry, task.work
        task.entry = task.work = task.inbox = task.reached = None
        if work is not None:
            work.close()
        return entry

    def _stop_waiting(self, task: Task) -> None:
        if task.request is not None and self.requests.pop(task.request, None) is not None:
            self.outbox.append(Cancel(task.id, task.request))
        if isinstance(task.waiting_for, Join):
            task.waiting_for.task.joiners.remove(task)
        task.waiting_for = task.request = None

    def _deadlocked(self) -> Task | None:
        """A task that would wait for ever, since nothing is ready and nothing outside was asked for."""
        if (aside := self.scheduler.aside) is not None:
            return aside if aside.request is None else None
        if self.main is None or self.requests:
            return None
        return next(reversed(self.tasks.values()), None)


def _frame(task: Task, number: int) -> Frame:
    return next((frame for frame in task.frame.chain() if frame.id == number), task.frame)
