"""Where a run that was let go stops next."""

from collections.abc import Collection
from itertools import takewhile
from typing import Literal

from stepwell.debugger.breakpoints import Breakpoint
from stepwell.engine.frames import Frame
from stepwell.engine.machine import Machine
from stepwell.engine.places import Place
from stepwell.engine.recovery import Recovery
from stepwell.engine.tasks import Task

Motion = Literal["step_over", "step_into", "step_out", "continue"]


class Stepper:
    def __init__(self, machine: Machine) -> None:
        assert machine.main is not None
        self.by_hand: Place | None = None  # what the person has consented to by stepping onto it
        self._machine = machine
        self._motion: Motion = "step_into"
        self._task = machine.main
        self._frame = machine.main.frame
        self._start: Place | None = None
        self._leaving: set[Task] = set()  # each stands before a step at which it has stopped already
        self._retrying = False
        self._returning: Place | None = None  # the step whose question comes again after a detour
        self._known_tasks: set[int] | None = None  # those that there were when a step into began
        self._followed: set[int] = set()  # the tasks that it started, until each comes to its first step
        self._sealed_frames: dict[int, Frame] = {}  # by task, if its latest step was in one
        # For each task, the latest frame in which it has begun a step.
        self._newest_frames = {task.id: task.frame.id for task in machine.tasks.values() if task.place}

    def set_out(self, motion: Motion, task: Task) -> None:
        self._aim(motion, task)
        self._known_tasks = set(self._machine.tasks) if motion == "step_into" else None
        self._followed = set() if motion == "continue" else self._followed
        self._leaving = {each for each in (task, self._machine.scheduler.peek()) if each and each.upcoming}
        self.by_hand = None if motion == "continue" else task.upcoming or self.by_hand

    @property
    def continuing(self) -> bool:
        return self._motion == "continue"

    def carry_on(self, task: Task) -> None:
        """Unlike setting out, this still stops at a breakpoint on the step that the task stands before."""
        self._aim("continue", task)

    def stop_at_next(self, task: Task) -> None:
        self._aim("step_into", task)
        self._leaving, self._returning = set(), None

    def stop_after_recovery(self, task: Task, retrying: bool) -> None:
        """The step that is tried again is no stop: the person has just asked for it."""
        self.stop_at_next(task)
        self._retrying = retrying and isinstance(task.entry, Recovery) and task.entry.failed.place is not None

    def take_detour(self, task: Task, place: Place | None) -> None:
        """Its steps are stepped like any others. The step that it left is no stop, since that asks again."""
        self._task, self._returning, self.by_hand = task, place, None

    def hits(self, task: Task, place: Place, breakpoints: Collection[Breakpoint]) -> list[Breakpoint]:
        """Those that stop the task before this step, if their conditions hold. To ask this changes nothing."""
        if (
            not breakpoints
            or task in self._leaving
            or (task is self._task and (self._retrying or place == self._returning))
        ):
            return []
        newest = self._newest_frames.get(task.id, 0)  # ids only grow
        entered = {frame.procedure for frame in takewhile(lambda frame: frame.id > newest, task.frame.chain())}
        return [each for each in breakpoints if each.hit(place, entered)]

    def reason(self, task: Task, place: Place, at_breakpoint: bool) -> str | None:
        """Why the task should stop before this step, if it should."""
        self._newest_frames[task.id] = max(self._newest_frames.get(task.id, 0), task.frame.id)
        if task.frame.sealed:
            self._sealed_frames[task.id] = task.frame
        else:
            self._sealed_frames.pop(task.id, None)
        if task in self._leaving:
            self._leaving.remove(task)
            return None
        if task is self._task and self._retrying:
            self._retrying = False
            return None
        if task is self._task and place == self._returning:
            self._returning = None
            return None
        self._carry_consent(task, place)
        followed = self._follows(task)
        if at_breakpoint:
            return "breakpoint"
        return "step" if followed or self._arrived(task, place) else None

    def frame_left(self, task: Task) -> Frame | None:
        """MOO code has left its frames by the time that its failure is put to a person, who needs what was in them."""
        latest = self._sealed_frames.get(task.id)
        if latest is None or not isinstance(task.entry, Recovery):
            return None
        return next((frame for frame in latest.chain() if frame.sealed and frame.caller is task.frame), None)

    def _aim(self, motion: Motion, task: Task) -> None:
        self._task, self._frame, self._start, self._retrying = task, task.frame, task.upcoming or task.place, False
        # From `main:start` there is nothing to step over yet.
        self._motion = "step_into" if self._start is None and motion == "step_over" else motion

    def _follows(self, task: Task) -> bool:
        """Stepping into a fork stops in the new task, as soon as that has its turn."""
        if self._known_tasks is not None:
            self._followed |= self._machine.tasks.keys() - self._known_tasks
            self._known_tasks |= self._followed
        followed = task.id in self._followed
        self._followed.discard(task.id)
        return followed

    def _carry_consent(self, task: Task, place: Place) -> None:
        """It covers a fence's own lines, and never a later round, a callee or another step with the same address."""
        if self.by_hand is None:
            return
        if task is self._task:
            start = self._start
            own_line = start is not None and place.file == start.file and start.line <= place.line <= start.end_line
            self.by_hand = place if place.inner and own_line else None
        elif place.address == self.by_hand.address:
            self.by_hand = None

    def _arrived(self, task: Task, place: Place) -> bool:
        if self._motion == "continue":
            return False
        if task is not self._task:  # stepping a background task must not let the whole runbook go
            main = self._machine.main
            several_hosts = main is not None and main.place is None  # each is a task, and the main one only waits
            return self._task.done or task is main or several_hosts
        inner = self._start is not None and self._start.inner
        return has_arrived(self._motion, self._frame, task.frame, inner, place.inner)


def has_arrived(motion: Motion, start: Frame, top: Frame, was_inner: bool = False, is_inner: bool = False) -> bool:
    """Whether a task that was stepped from one frame stops before its next step, which is in the other."""
    if motion == "step_out":
        return not _within(top, start) or (was_inner and not is_inner and top is start)
    return motion == "step_into" or (top.depth, is_inner) <= (start.depth, was_inner)


def _within(top: Frame, frame: Frame) -> bool:
    return any(each is frame for each in top.chain())
