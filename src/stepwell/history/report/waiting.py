"""The time that steps spend waiting for people, which is no part of their duration."""

from collections.abc import Mapping

from stepwell.engine import inputs, notices
from stepwell.engine.effects.people import Question, Reply
from stepwell.engine.effects.shell import ShellResult
from stepwell.history.report.entries import Step
from stepwell.store.events import Paused, Record, Settled, Withheld

MOVES = (notices.StepBegan, notices.StepEnded, notices.Printed, notices.Request, Settled, inputs.Redirect)


class Waiting:
    """A task is idle from a question, a pause, a withheld command or the end of a command until it next moves."""

    def __init__(self, open_steps: Mapping[int, list[Step]]) -> None:
        self._open = open_steps  # by task, as are the next two
        self._idle_since: dict[int, float] = {}
        self._busy: dict[int, int] = {}  # the request that is under way, which a pause does not stop

    def __call__(self, record: Record) -> None:
        event = record.event
        if isinstance(event, MOVES):
            self._wake(event.task, record.at)
            self._busy.pop(event.task, None)
            if isinstance(event, notices.Request) and not isinstance(event.effect, Question):
                self._busy[event.task] = event.id
            elif isinstance(event, notices.Request) or isinstance(getattr(event, "value", None), ShellResult | Reply):
                self._idle_since[event.task] = record.at
        elif isinstance(event, Paused):
            self._idle_since = dict.fromkeys(self._open.keys() - self._busy.keys(), record.at) | self._idle_since
        elif isinstance(event, Withheld):
            for task in (task for task, request in self._busy.items() if request == event.request):
                self._wake(task, record.at)
                self._idle_since |= {task: record.at} if event.still else {}

    def _wake(self, task: int, at: float) -> None:
        if (since := self._idle_since.pop(task, None)) is not None:
            for step in self._open.get(task, ()):
                step.waited += at - max(since, step.at)
