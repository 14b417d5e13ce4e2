"""What MOO adds to an engine task: its limits, and what other tasks may know of it.

A task runs in bursts, from its start or a waking to its next wait or its end. Each burst has its own ticks and seconds.
"""

from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, Literal, Protocol

from stepwell.engine.effects.system import Moment, Now, Sleep
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Signal
from stepwell.engine.tasks import Task
from stepwell.engine.traps import BREATHE, GiveWay, Suspend
from stepwell.moo.runtime.frames import CODE_FILE, VerbFrame, variables_in
from stepwell.moo.values import MAX_INT, NOTHING, Err, MooError, MooMap, Obj, Raised, Value
from stepwell.moo.world.options import Options
from stepwell.moo.world.world import World

BREATH = 10_000  # ticks between chances for a slice to end
MAX_TASKS = 100_000
State = Literal["forked", "running", "suspended", "reading", "executing", "stopped"]


class OutOfTime(Raised):
    """Ends the task. No handler or clean-up of the program runs."""

    def __init__(self, resource: str) -> None:
        self.resource = resource
        self.message = f"Task ran out of {resource}"


class PendingFork(Protocol):
    variables: dict[str, Value]


class TaskTable:
    """The tasks of one world."""

    def __init__(self, world: World, first_id: int) -> None:
        self.world = world
        self.options = Options(world)
        self.tasks: dict[int, MooTask] = {}
        self.running: MooTask | None = None
        self.bursts = 0
        self._first_id = first_id

    def now(self) -> Work[Moment]:
        return (yield from Now())

    def enroll(self, task: "MooTask", engine_task: Task) -> None:
        task.engine = engine_task
        if not task.id:
            task.id = self._first_id + engine_task.id
            while task.id in self.tasks:  # one that was saved in the database has it
                task.id += 2**20
        self.tasks[task.id] = task

    def check_task_quota(self, programmer: Obj) -> None:
        limit = self.world.look_up(programmer, "queued_task_limit")
        if type(limit) is not int or limit < 0:
            limit = self.world.option("queued_task_limit")
        if len(self.tasks) >= MAX_TASKS or (type(limit) is int and 0 <= limit <= len(self.waiting(programmer))):
            raise MooError(Err.QUOTA)

    def waiting(self, programmer: Obj | None = None) -> list["MooTask"]:
        tasks = (task for task in self.tasks.values() if task.state != "running")
        return [task for task in tasks if programmer is None or task.owner == programmer]

    def collect_unreachable(self) -> None:
        """When a value is lost is up to Python, so only a server, which is never replayed, tells the code of it."""
        self.world.unreachable.clear()


class MooTask:
    """A context manager: `with task.alive(services)` goes around all that the task does."""

    __slots__ = (
        "engine",
        "fork",
        "forked",
        "fuel",
        "has_waited",
        "id",
        "local",
        "max_depth",
        "may_wait",
        "on_pause",
        "player",
        "reads_from",
        "reserve",
        "seconds",
        "services",
        "spent",
        "state",
        "stepped",
        "table",
        "top",
        "until",
    )
    engine: Task
    services: Services
    top: VerbFrame  # the innermost, while it waits

    def __init__(self, table: TaskTable) -> None:
        self.table = table
        self.id = 0
        self.player = NOTHING  # who hears of its errors
        self.state: State = "running"
        self.has_waited = False
        self.may_wait = True
        self.stepped = False  # a debugger wants to hear of its every line
        self.until: float | str | None = None  # when it is due, or what it waits for; None is now
        self.forked = False
        self.fork: PendingFork | None = None  # until it starts
        self.reads_from: Obj | None = None
        self.local: Value = None
        self.on_pause: Callable[[], None] | None = None  # called once, when the burst ends
        self.fuel = 0  # ticks until the next breath, which compiled code counts down
        self.reserve = 0  # the burst's other ticks
        self.seconds = 0
        self.spent = 0.0  # a server's watchdog keeps this; a recorded run has no limit on seconds
        self.max_depth = 0

    def alive(self, services: Services) -> "MooTask":
        self.services = services
        self.table.enroll(self, services.task)
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        """This also happens when the engine kills the task and drops its generator."""
        self.end()

    @property
    def owner(self) -> Obj:
        """Who may see and end it while it waits."""
        return self.top.programmer if self.reads_from is None else self.reads_from

    @property
    def ticks_left(self) -> int:
        return max(self.fuel + self.reserve, 0)

    @property
    def seconds_left(self) -> int:
        return max(self.seconds - int(self.spent), 0)

    def end(self) -> None:
        if self.table.tasks.get(self.id) is self:
            del self.table.tasks[self.id]
        # These lead back here, and the cycle would keep its waifs from being recycled until Python's next sweep.
        self.top = self.fork = None  # type: ignore[assignment]
        self.pause()

    def begin_burst(self, *, foreground: bool = False) -> None:
        ticks, self.seconds, self.max_depth = self.table.options.allowance(foreground)
        self.fuel = min(ticks, BREATH)
        self.reserve = ticks - self.fuel
        self._go_on()

    def pause(self) -> None:
        table = self.table
        if table.running is self:
            table.running = None
        if table.world.unreachable:
            table.collect_unreachable()
        if (then := self.on_pause) is not None:
            self.on_pause = None
            then()

    def cut_short(self) -> None:
        """Make the code breathe at its next loop or call."""
        self.reserve, self.fuel = self.reserve + self.fuel + 1, -1

    def breathe(self, frame: VerbFrame, line: int) -> Work[None]:
        frame.line, left = line, self.reserve + self.fuel
        if left < 0 or self.spent >= self.seconds:
            raise OutOfTime("ticks" if left < 0 else "seconds")
        self.fuel = min(left, BREATH)
        self.reserve = left - self.fuel
        yield BREATHE

    def wait(self, frame: VerbFrame, state: State, until: float | str | None, work: Work[Any]) -> Work[Any]:
        self._stand_by(frame, state, until)
        self.has_waited, self.engine.urgent = True, False
        self.pause()
        try:
            result = yield from work
        except (Signal, MooError):
            self.begin_burst()
            raise
        self.begin_burst()
        return result

    def hold(self, frame: VerbFrame, state: State, reason: str, work: Work[Any]) -> Work[Any]:
        """Let other tasks run, in a way that this one cannot tell from a slow builtin.

        It keeps its ticks, its player's next line waits for it, and its result still counts if it is a hook.
        """
        self._stand_by(frame, state, reason)
        self.table.running = None
        try:
            result = yield from work
        except (Signal, MooError):
            self._go_on()
            raise
        self._go_on()
        return result

    def suspend(self, frame: VerbFrame, seconds: float | None) -> Work[Value]:
        if seconds is not None and seconds < 0:
            raise MooError(Err.INVARG)
        self.table.check_task_quota(frame.programmer)
        if seconds is None:
            return (yield from self.sleep(frame, MAX_INT, Suspend()))
        if not seconds:
            return (yield from self.sleep(frame, None, GiveWay()))
        until = (yield from self.table.now()).seconds + seconds
        return (yield from self.sleep(frame, until, Sleep(seconds, until)))

    def sleep(self, frame: VerbFrame, until: float | None, request: object) -> Work[Value]:
        """Gives what another task resumes it with. If that is an error, it is raised."""
        value = yield from self.wait(frame, "suspended", until, asking(request))
        if type(value) is Err:
            raise MooError(value)
        return 0 if value is None else value

    def python_frames(self) -> Iterator[FrameType]:
        """Those of its verbs, outermost first, while it waits."""
        work: Any = self.engine.work
        while (frame := getattr(work, "gi_frame", None)) is not None:
            if frame.f_code.co_filename == CODE_FILE and frame.f_code.co_name == "run":
                yield frame
            work = work.gi_yieldfrom

    def variables(self) -> dict[int, MooMap]:
        """Of each verb by its depth, while the task waits."""
        found = [(self.top, self.fork.variables)] if self.fork else []
        found += [(frame.f_locals["act"], variables_in(frame.f_locals)) for frame in self.python_frames()]
        return {frame.depth: MooMap(frame.all_variables(own).items()) for frame, own in found}

    def _stand_by(self, frame: VerbFrame, state: State, until: float | str | None) -> None:
        if not self.may_wait:
            raise cannot_wait()
        self.top, self.state, self.until = frame, state, until

    def _go_on(self) -> None:
        self.state, self.until, self.spent = "running", None, 0.0
        self.table.bursts += 1
        self.table.running = self


def cannot_wait() -> MooError:
    return MooError(Err.INVARG, "A task cannot wait in a waif's index verb, or in a debugger's expression")


def asking(request: object) -> Work[Any]:
    return (yield request)
