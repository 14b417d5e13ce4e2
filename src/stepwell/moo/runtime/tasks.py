"""What MOO adds to an engine task: its limits, and what other tasks may know of it.

A task runs in stints, from its start or a waking to its next wait or its end. Each stint has its own ticks and seconds.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from stepwell.engine.effects.system import Now, Sleep
from stepwell.engine.entries import Work
from stepwell.engine.signals import Signal
from stepwell.engine.tasks import Task
from stepwell.engine.traps import BREATHE, GiveWay, Suspend
from stepwell.moo.runtime.activation import CODE_FILE, Activation, variables_in
from stepwell.moo.runtime.errors import OutOfTime
from stepwell.moo.values import MAX_INT, NOTHING, Err, MooError, MooMap, Obj, Value

if TYPE_CHECKING:
    from stepwell.engine.services import Services
    from stepwell.moo.runtime.forks import Forked
    from stepwell.moo.runtime.realm import Realm

BREATH = 10_000  # ticks between chances for a slice to end
State = Literal["forked", "running", "suspended", "reading", "executing"]


class MooTask:
    __slots__ = (
        "engine",
        "fork",
        "forked",
        "fuel",
        "has_waited",
        "id",
        "local",
        "max_depth",
        "objects",
        "on_pause",
        "player",
        "reads_from",
        "realm",
        "reserve",
        "seconds",
        "services",
        "spent",
        "state",
        "top",
        "until",
    )
    engine: Task
    services: "Services"
    top: Activation  # the innermost, while it waits

    def __init__(self, realm: "Realm") -> None:
        self.realm = realm
        self.objects = realm.world.objects
        self.id = 0
        self.player = NOTHING  # who hears of its errors
        self.state: State = "running"
        self.has_waited = False
        self.until: float | str | None = None  # when it is due, or the program that it waits for; None is now
        self.forked = False
        self.fork: Forked | None = None  # until it starts
        self.reads_from: Obj | None = None
        self.local: Value = None
        self.on_pause: Callable[[], None] | None = None  # called once, when the stint ends
        self.fuel = 0  # ticks until the next breath, which compiled code counts down
        self.reserve = 0  # the stint's other ticks
        self.seconds = 0
        self.spent = 0.0  # a server's watchdog keeps this; a recorded run has no limit on seconds
        self.max_depth = 0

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

    @contextmanager
    def alive(self, services: "Services") -> Iterator[None]:
        """Around all that the task does. This also ends when the engine kills the task and drops its generator."""
        self.services = services
        self.realm.enroll(self, services.task)
        try:
            yield
        finally:
            self.end()

    def end(self) -> None:
        if self.realm.tasks.get(self.id) is self:
            del self.realm.tasks[self.id]
        self.pause()

    def begin_stint(self, *, foreground: bool = False) -> None:
        ticks, self.seconds, self.max_depth = self.realm.allowance(foreground)
        self.fuel = min(ticks, BREATH)
        self.reserve = ticks - self.fuel
        self.state, self.until, self.spent = "running", None, 0.0
        self.realm.stints += 1
        self.realm.running = self

    def pause(self) -> None:
        if self.realm.running is self:
            self.realm.running = None
        if (then := self.on_pause) is not None:
            self.on_pause = None
            then()

    def cut_short(self) -> None:
        """Make the code breathe at its next loop or call."""
        self.reserve, self.fuel = self.reserve + self.fuel + 1, -1

    def breathe(self, act: Activation, line: int) -> Work[None]:
        act.line, left = line, self.reserve + self.fuel
        if left < 0 or self.spent >= self.seconds:
            raise OutOfTime("ticks" if left < 0 else "seconds")
        self.fuel = min(left, BREATH)
        self.reserve = left - self.fuel
        yield BREATHE

    def wait(self, act: Activation, state: State, until: float | str | None, work: Work[Any]) -> Work[Any]:
        self.top, self.state, self.until, self.has_waited = act, state, until, True
        self.engine.urgent = False
        self.pause()
        try:
            result = yield from work
        except (Signal, MooError):
            self.begin_stint()
            raise
        self.begin_stint()
        return result

    def suspend(self, act: Activation, seconds: float | None) -> Work[Value]:
        """With no seconds, until another task resumes it. An error that it is resumed with is raised."""
        if seconds is not None and seconds < 0:
            raise MooError(Err.INVARG)
        self.realm.check_task_quota(act.programmer)
        if seconds is None:
            value = yield from self.wait(act, "suspended", MAX_INT, asking(Suspend()))
        elif seconds:
            until = (yield from Now()).seconds + seconds
            value = yield from self.wait(act, "suspended", until, asking(Sleep(seconds, until)))
        else:
            value = yield from self.wait(act, "suspended", None, asking(GiveWay()))
        if type(value) is Err:
            raise MooError(value)
        return value

    def variables(self) -> dict[Activation, MooMap]:
        """Of each activation, while the task waits."""
        found: dict[Activation, dict[str, Value]] = {self.top: self.fork.variables} if self.fork else {}
        work: Any = self.engine.work
        while (frame := getattr(work, "gi_frame", None)) is not None:
            if frame.f_code.co_filename == CODE_FILE and frame.f_code.co_name == "run":
                found[frame.f_locals["act"]] = variables_in(frame.f_locals)
            work = work.gi_yieldfrom
        return {act: MooMap(act.all_variables(own).items()) for act, own in found.items()}


def asking(request: object) -> Work[Any]:
    return (yield request)
