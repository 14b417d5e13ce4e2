"""Where a run that was let go stops next."""

from collections.abc import Callable, Iterable
from typing import Literal

from stepwell.engine.frames import Frame
from stepwell.engine.places import Place
from stepwell.engine.tasks import Task
from stepwell.runs.debugging.breakpoints import Breakpoint

Motion = Literal["step_over", "step_into", "step_out", "continue"]


class Stepper:
    def __init__(self, holds: Callable[[Breakpoint, Task], bool]) -> None:
        self._holds = holds
        self._motion: Motion = "step_into"
        self._task: Task | None = None
        self._frame: Frame | None = None
        self._level = 0
        self._leaving: Task | None = None  # stands before the very step at which it stopped
        self._retrying: Place | None = None
        self._newest_frames: dict[int, int] = {}  # for each task, the latest frame in which it has begun a step

    def set_out(self, motion: Motion, task: Task) -> None:
        place = task.upcoming or task.place
        # From `main:start` there is nothing to step over yet.
        self._motion = "step_into" if place is None and motion == "step_over" else motion
        self._task, self._frame = task, task.frame
        self._level = _level(task, place) if place else 0
        self._leaving, self._retrying = task if task.upcoming else None, None

    def stop_at_next(self, task: Task) -> None:
        self.set_out("step_into", task)
        self._leaving = None

    def stop_after_recovery(self, task: Task, retrying: bool) -> None:
        """The step that is tried again is no stop: the person has just asked for it."""
        self.stop_at_next(task)
        self._retrying = task.place if retrying else None

    def reason(self, task: Task, place: Place, breakpoints: Iterable[Breakpoint]) -> str | None:
        """Why the task should stop before this step, if it should."""
        entered = self._entered(task)
        retried = task is self._task and self._retrying is not None and self._retrying[:4] == place[:4]
        if task is self._task:
            self._retrying = None
        if task is self._leaving or retried:
            self._leaving = None
            return None
        if any(each.hit(place, entered) and self._holds(each, task) for each in breakpoints):
            return "breakpoint"
        return "step" if self._arrived(task, place) else None

    def _arrived(self, task: Task, place: Place) -> bool:
        if self._motion == "continue" or self._task is None:
            return False
        if self._task.done:
            return True
        if task is not self._task:
            return False
        if self._motion == "step_out":
            return all(frame is not self._frame for frame in task.frame.chain())
        return self._motion == "step_into" or _level(task, place) <= self._level

    def _entered(self, task: Task) -> set[str]:
        newest, entered = self._newest_frames.get(task.id, 0), set()
        for frame in task.frame.chain():
            if frame.id <= newest:  # ids only grow
                break
            entered.add(frame.procedure)
        self._newest_frames[task.id] = max(newest, task.frame.id)
        return entered


def _level(task: Task, place: Place) -> int:
    return task.frame.depth + place.inner
