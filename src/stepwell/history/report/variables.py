"""The variables that a task sees at a point in a stored run."""

from typing import Any

from stepwell.engine.effects.shell import ShellResult, ShellState
from stepwell.engine.frames import Frame
from stepwell.engine.notices import StepEnded
from stepwell.history.past import Past, View
from stepwell.store.events import Record, Settled

MAIN = 1


class TaskVariables:
    """Fed a run's records in order, it knows where each task stands."""

    def __init__(self) -> None:
        self._past = Past()
        self._frames: dict[int, Frame] = {}  # all three by task
        self._shells: dict[int, ShellState] = {}
        self._begun: dict[int, list[View]] = {}  # and not ended

    def __call__(self, record: Record) -> None:
        self._past(record)
        event, view = record.event, self._past.latest
        if view is not None and view.seq == record.seq:
            self._frames[view.task], self._shells[view.task] = view.frame, view.shell
            self._begun.setdefault(view.task, []).append(view)
        elif isinstance(event, StepEnded) and (begun := self._begun.get(event.task)):
            ended = begun.pop()
            # A call's variables are gone once it returns. After a failure, they are the ones to see.
            if ended.place == event.place and event.result != "failed":
                self._frames[event.task] = ended.frame
        elif isinstance(event, Settled) and isinstance(event.value, ShellResult):
            self._shells[event.task] = self._shells.get(event.task, ShellState()).updated(event.value.changes)

    def variables(self, task: int = MAIN) -> dict[str, Any]:
        """The shell's, under the run's own."""
        if task not in self._frames:
            return {}
        found = {**self._shells[task].variables, **self._frames[task].visible()}
        return {name: variable.value for name, variable in sorted(found.items()) if variable is not None}
