"""What a live run keeps of its past. It is bounded, so a long run costs no more to show than a short one."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Choose, Consent, Question, Reply
from stepwell.engine.effects.shell import ShellResult
from stepwell.engine.notices import Cancel, Printed, Request, StepBegan, StepEnded, TaskEnded
from stepwell.engine.places import Place
from stepwell.store.events import Record, Running, Settled, Wrote, is_moment
from stepwell.store.outputs import collected

MOMENTS = 50
OUTPUTS = 20
TAIL = 4000
HEAD = 2**15
REMEMBERED = 200  # steps that can be repeated, and answers that can be changed


@dataclass
class ToolOutput:
    task: int
    command: str
    where: str
    step: str
    began: float
    tail: str = ""
    size: int = 0
    ended: float | None = None
    status: int | None = None
    head: str = ""  # where a table has its titles
    view: dict[str, Any] | None = None  # as the state view last showed it, until it changes

    def end(self, at: float, status: int | None = None) -> None:
        self.ended, self.status, self.view = at, status, None

    def add(self, text: str) -> None:
        self.view = None
        self.head += text[: HEAD - len(self.head)]
        self.tail = (self.tail + text[-TAIL:])[-TAIL:]
        self.size += len(text)


class Recent:
    def __init__(self) -> None:
        self.moments: deque[Record] = deque(maxlen=MOMENTS)
        self.outputs: dict[int, ToolOutput] = {}  # by request; what a step prints itself, by minus its seq
        self.processes: dict[int, Any] = {}  # by task
        self.assigned: dict[str, float] = {}  # when a command last set each shell variable
        self.done: dict[tuple[int, str, str], Place] = {}  # steps that ran, by task, file and address; oldest first
        self.answers: dict[tuple[int, str, str], tuple[Place, str]] = {}  # a person's, to choices and conditions
        self._asked: dict[int, Place] = {}
        self._steps: dict[int, Record] = {}  # the StepBegan of each task
        self._narrator: Callable[[Record], Any] | None = None
        self._worded: deque[dict[str, Any]] = deque(maxlen=MOMENTS)

    def __call__(self, record: Record) -> None:
        event = record.event
        if (kind := type(event)) is StepBegan:  # these three come for each line of a script, and `match` is slow
            self._steps[event.task] = record
        elif kind is StepEnded:
            self.moments.append(record)
            if event.place.kind in ("command", "file") and not event.place.inner:
                _keep(self.done, event.task, event.place, event.place)
        elif kind is not Printed:
            self._note(record)
        elif event.task in self._steps:
            self._printed(self._steps[event.task], event, record.at)

    def _note(self, record: Record) -> None:
        match event := record.event:
            case Wrote() if event.request in self.outputs:
                self.outputs[event.request].add(event.text)
            case Request() if event.effect.touches_world and not isinstance(event.effect, Question):
                began = self._steps.get(event.task)
                step = began.event.place.address if began else ""
                where = getattr(event.effect, "where", "")
                self._open(event.id, ToolOutput(event.task, describe_effect(event.effect), where, step, record.at))
            case Request(effect=Choose() | Consent() as question) if _steers(question):
                self._asked[event.id] = question.place
            case Settled(value=Reply() as reply) if event.request in self._asked:
                self._answered(record, self._asked.pop(event.request), reply)
            case Settled() if event.request in self.outputs:
                output = self.outputs[event.request]
                output.end(record.at, _status(event))
                output.add(collected(event.value))
                if isinstance(event.value, ShellResult):
                    self.assigned |= dict.fromkeys(event.value.changes.variables, record.at)
            case Cancel() if event.id in self.outputs:
                self.outputs[event.id].end(record.at)
            case Running():
                self.processes[event.task] = event.process
            case TaskEnded():
                self._steps.pop(event.task, None)
            case _ if is_moment(record):
                self.moments.append(record)

    def history(self, new_narrator: Callable[[], Callable[[Record], Any]]) -> list[dict[str, Any]]:
        """Each moment is put into words once, and in order: every step of a debugger shows them all again."""
        narrate = self._narrator = self._narrator or new_narrator()
        known = self._worded[-1]["seq"] if self._worded else -1
        self._worded += map(narrate, [*takewhile(lambda record: record.seq > known, reversed(self.moments))][::-1])
        return list(self._worded)

    def last_output(self, task: int) -> str:
        """The end of what the task's current step has printed."""
        began = self._steps.get(task)
        latest = next((each for each in reversed(self.outputs.values()) if each.task == task), None)
        return latest.tail if latest and (began is None or latest.began >= began.at) else ""

    def outputs_above(self, task: int) -> Iterator[tuple[str, str]]:
        """Commands that succeeded, latest first, each with the whole lines that its output begins with."""
        for each in (output for key, output in reversed(self.outputs.items()) if key >= 0):  # a Say lists nothing
            if each.task == task and each.status == 0 and each.head.strip() and each.command[:1] != "(":
                yield each.command, each.head if each.size == len(each.head) else each.head.rpartition("\n")[0]

    def _answered(self, record: Record, place: Place, reply: Reply) -> None:
        if reply.by:
            self.moments.append(record)
        if reply.by and not reply.by.startswith("-"):
            _keep(self.answers, record.event.task, place, (place, reply.text or reply.action))

    def _printed(self, began: Record, printed: Printed, at: float) -> None:
        if -began.seq not in self.outputs:
            place = began.event.place
            self._open(-began.seq, ToolOutput(printed.task, place.text, "", place.address, at, ended=at, status=0))
        self.outputs[-began.seq].add(printed.text)

    def _open(self, key: int, output: ToolOutput) -> None:
        self.outputs[key] = output
        if len(self.outputs) > OUTPUTS:
            oldest = next(iter(self.outputs))
            if not self.outputs[oldest].ended:  # one that still runs is kept for as long as can be
                oldest = next((key for key, each in self.outputs.items() if each.ended), oldest)
            del self.outputs[oldest]


def _steers(question: Choose | Consent) -> bool:
    return isinstance(question, Choose) or (
        question.place.kind in ("section", "if") and any(doubt.kind == "condition" for doubt in question.doubts)
    )


def _keep(latest: dict[tuple[int, str, str], Any], task: int, place: Place, value: Any) -> None:
    latest.pop(key := (task, place.file, place.address), None)
    latest[key] = value
    if len(latest) > REMEMBERED:
        del latest[next(iter(latest))]


def _status(settled: Settled) -> int | None:
    """Of a command that was cut off, none is known."""
    if settled.failure is None:
        return getattr(settled.value, "status", 0)
    return None if settled.failure.may_have_run else 1
