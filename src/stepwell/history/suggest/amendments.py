"""What people did to a run's commands, read from its journal: those that they edited, and those that they added."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from stepwell.engine.effects.people import Consent, Recover, Reply
from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.frames import as_text
from stepwell.engine.inputs import Aside, Redirect, Start
from stepwell.engine.notices import Request, StepBegan, StepEnded
from stepwell.engine.places import Place, Source
from stepwell.engine.text import BadInput
from stepwell.history.report.variables import MAIN, TaskVariables
from stepwell.runbook.program import Program
from stepwell.runbook.serial import from_text
from stepwell.store.events import Record, SecretUsed, Settled

LOADED = '{"program": {'  # how the outcome of loading a linked page starts. The request itself is not stored


class Edit(NamedTuple):
    old: str  # one command, or all that were left of the step
    new: str


class Addition(NamedTuple):
    """A person's own command, which succeeded."""

    text: str
    before: str = ""  # the command that had failed; with none, it came before the step
    for_console: bool = False
    last: bool = False  # no step followed it, so it goes after this one


@dataclass
class Visit:
    """One time through a step."""

    place: Place
    program: Program  # that has the step, as the run had it
    edits: list[Edit] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)  # the names of variables, by value
    failing: str = ""  # the command that failed, unless it was tried again
    succeeded: bool = False


class Amendments:
    """Fed a run's records in order."""

    def __init__(self) -> None:
        self.source: Source | None = None
        self.secrets: dict[str, SecretUsed] = {}  # by label
        self._visits: list[Visit] = []  # those with anything in them
        self._programs: dict[str, Program] = {}  # by file
        self._variables = TaskVariables()
        self._current: dict[int, Visit] = {}  # by task: the latest, which may have ended
        self._questions: dict[int, Consent | Recover] = {}
        self._typed: tuple[int, str] | None = None  # by a person, for this task, and about to run
        self._running: dict[int, tuple[int, Addition]] = {}  # the same, by request
        self._unplaced: dict[int, list[Addition]] = {}  # by task: they go before its next step

    def __call__(self, record: Record) -> None:
        self._variables(record)
        match event := record.event:
            case Start(source):
                self.source = source
                self._load(source.text)
            case Redirect(_, source) if source.options.get("reload"):
                self._load(source.text)
            case Settled(value=str(text)) if text.startswith(LOADED):
                self._load(text)
            case SecretUsed(label):
                self.secrets[label] = event
            case Redirect(task, source) if source.options.get("detour") == "shell":
                self._typed = task, source.options["text"]
            case Aside(task, _, source) if source.options.get("shell"):
                self._typed = task, source.text
            case StepBegan(task, place) if place.total and not place.inner and place.file in self._programs:
                self._current[task] = visit = Visit(place, self._programs[place.file])
                visit.additions += self._unplaced.pop(task, ())
                self._keep(task, visit)
            case StepEnded(task, place, result) if task in self._current and self._current[task].place == place:
                self._current[task].succeeded = result == "success"
                self._keep(task, self._current[task])
            case Request():
                self._requested(event)
            case Settled():
                self._settled(event)

    def visits(self) -> list[Visit]:
        """Those in which a command was edited or added, oldest first."""
        for task, additions in self._unplaced.items():
            if visit := self._current.get(task):
                visit.additions += (each._replace(last=visit.succeeded) for each in additions)
                self._keep(task, visit)
        self._unplaced.clear()
        for visit in self._visits:  # a value may have been typed into a command before the page asked for it
            visit.values = self._values(MAIN) | visit.values
        return self._visits

    def _load(self, text: str) -> None:
        with suppress(BadInput, ValueError):  # other text may start like a Program
            program = from_text(text)
            self._programs[program.file] = program

    def _requested(self, request: Request) -> None:
        effect, visit = request.effect, self._current.get(request.task)
        if isinstance(effect, RunShell) and not effect.quiet:
            if self._typed is not None and effect.command.parts[0].rstrip("; ") in (text := self._typed[1]):
                self._running[request.id] = self._typed[0], Addition(text, for_console=bool(effect.command.language))
            self._typed = None
        elif isinstance(effect, Consent | Recover) and visit and effect.editable is not None:
            self._questions[request.id] = effect
            if isinstance(effect, Recover):
                visit.failing = effect.editable

    def _settled(self, event: Settled) -> None:
        if (typed := self._running.pop(event.request, None)) and isinstance(event.value, ShellResult):
            if not event.value.failed:
                self._add(*typed)
        elif (question := self._questions.pop(event.request, None)) and isinstance(reply := event.value, Reply):
            visit = self._current[event.task]
            if reply.action in ("edit", "retry", "repair"):
                visit.failing = ""
            if reply.action == "edit":
                visit.edits.append(Edit(question.editable or "", reply.text))
                self._keep(event.task, visit)

    def _add(self, task: int, addition: Addition) -> None:
        asked = (each.place for each in self._questions.values() if isinstance(each, Recover))
        if (visit := self._current.get(task)) and visit.failing and any(_within(each, visit.place) for each in asked):
            visit.additions.append(addition._replace(before=visit.failing))
            self._keep(task, visit)
        else:
            self._unplaced.setdefault(task, []).append(addition)

    def _keep(self, task: int, visit: Visit) -> None:
        if visit.edits or visit.additions:
            visit.values |= self._values(task)
            if not any(visit is each for each in self._visits):
                self._visits.append(visit)

    def _values(self, task: int) -> dict[str, str]:
        """Of variables with the same value, a placeholder's counts."""
        variables = sorted(self._variables.variables(task).items(), key=lambda pair: pair[0].startswith("<"))
        return {as_text(value): name for name, value in variables if not isinstance(value, list | dict)}


def _within(part: Place | None, whole: Place) -> bool:
    return part is not None and (part.file, part.address) == (whole.file, whole.address)
