"""The parts of a timeline that a ticket's reader wants: what changed the world, and where people left the page."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from stepwell.engine.frames import as_text
from stepwell.engine.text import BadInput
from stepwell.history.report import wording
from stepwell.history.report.entries import Action, Choice, Entry, Event, Note, Output, Step, Transaction
from stepwell.history.report.markdown import code, escaped, prose
from stepwell.history.report.timeline import Report
from stepwell.runbook.analyser import analyse, gravest
from stepwell.shellsyntax.consoles import rate

MOST_REPEATS = 10  # items of a list that come of one step, as in a loop. Further ones are counted
DEVIATIONS = {
    "resumed", "edited", "jumped", "detour", "noted", "reloaded", "interrupted", "killed", "revealed",
    "exported", "imported",
}  # fmt: skip
FATES = {True: "", False: "; **not committed**", None: "; **may not have been committed**"}
RECOVERIES = {
    "retry": "retried it",
    "skip": "went on without it",
    "abort": "aborted",
    "manual": "gave its result by hand",
    "repair": "had it repaired from git",
}


class Printout(NamedTuple):
    heading: str
    output: Output
    failed: bool


class Items:
    """Lines of Markdown, each with its time. Their number is bounded by the program's size, not by the run's length."""

    def __init__(self) -> None:
        self._lines: list[tuple[float, str, Transaction | None]] = []
        self._repeats: Counter[str] = Counter()

    def add(self, at: float, text: str, origin: str = "", transaction: Transaction | None = None) -> None:
        self._repeats[origin] += bool(origin)
        if self._repeats[origin] <= MOST_REPEATS:
            self._lines.append((at, text, transaction))

    def lines(self, started: float) -> Iterator[str]:
        for at, text, transaction in sorted(self._lines, key=lambda line: line[0]):
            yield f"{wording.moment(at, started)} {text}{FATES[transaction.committed] if transaction else ''}"
        for origin, number in self._repeats.items():
            if number > MOST_REPEATS:
                yield f"{origin}: {number - MOST_REPEATS:,} more, which the full report lists"


class Digest:
    def __init__(self, report: Report) -> None:
        self.changes, self.deviations = Items(), Items()
        self.inputs = {name.strip("<>"): as_text(value) for name, value in report.given.items()}
        self.printouts: dict[tuple[str, int, bool], Printout] = {}  # of a step in a loop, the last
        self.steps: set[str] = set()
        self.explained: set[int] = set()  # the lines of the steps that a person skipped
        self.open_question = ""  # the last that nobody answered
        self.flags = ""  # that the run started with
        self.command_seconds = 0.0
        self._main_file: str | None = None
        self._hosts = {context.host for context in report.contexts}
        for entry in report.entries():
            self._add(entry)

    def _add(self, entry: Entry) -> None:
        match entry:
            case Step():
                self._step(entry)
            case Action():
                label = "By hand" if entry.by_hand else f"Task {escaped(entry.task)}" if entry.task else ""
                self._actions([entry], label or "Between steps", "", "")
            case Choice():
                self._choice(entry, "")
            case Note() if entry.level != "note":
                self.deviations.add(entry.at, f"{entry.level.capitalize()}: {prose(entry.text)}", "Warnings")
            case Event(action="started"):
                self.flags = entry.text.partition(" with ")[2]
            case Event() if entry.command or entry.action in DEVIATIONS:
                self.open_question *= entry.action != "resumed"
                text = f"ran by hand: {code(entry.command)}" if entry.command else prose(entry.text)
                self.deviations.add(entry.at, f"{escaped(entry.by)} {text}".strip())

    def _step(self, step: Step) -> None:
        label = self._label(step)
        self.steps.add(label)
        label += f" ({escaped(step.task)})" * bool(step.task)
        choices = [part for part in step.parts if isinstance(part, Choice)]
        actions = [part for part in step.parts if isinstance(part, Action)]
        consent = next((each for each in reversed(choices) if each.answer in ("yes", "all", "edit")), None)
        by = consent.by if consent and wording.is_person(consent.by) else ""
        # The run's own rating counts where it differs: it knew the user's risk table, and the page's functions.
        edited = any(each.answer == "edit" for each in choices)
        language = next((each.language for each in actions if each.language and not each.by_hand), "")
        risk = step.risk if step.risk and not edited and step.risk != _rated(step.place.text, language) else ""
        self._actions(actions, label, by, risk)
        if consent and by and not actions and step.result == "success" and _is_done_by_hand(step):
            what = prose(wording.brief(step.place.text)) if step.place.kind == "manual" else code(step.place.text)
            self.changes.add(consent.at, f"{label}, done by hand by {escaped(by)}: {what}", self._label(step))
        for part in step.parts:
            if isinstance(part, Choice):
                self._choice(part, label)
            elif isinstance(part, Output):
                self.printouts[self._label(step), -1, False] = Printout(f"# {label}", part, False)
            elif isinstance(part, Note) and part.level != "note":
                self.deviations.add(part.at, f"{label}: {prose(part.text)}", self._label(step))
        if any(each.answer == "skip" and wording.is_person(each.by) for each in choices):
            self.explained |= {step.place.line} if step.place.file == self._main_file else set()
        if step.result == "failed" and step.counts and all(each.kind != "failure" for each in choices):
            self.deviations.add(step.at, f"{label} failed: {prose(wording.brief(step.error))}", self._label(step))

    def _actions(self, actions: list[Action], label: str, by: str, risk: str) -> None:
        origin = label.partition(" (")[0]
        commands = [each for each in actions if each.kind == "command" and not each.internal]
        self.command_seconds += sum(each.seconds or 0 for each in commands if not each.task)
        for index, action in enumerate(actions):
            if action.output is not None:
                heading = (
                    f"{'>' if action.language else '$'} {action.text}"
                    if action.kind == "command"
                    else f"# {label}: the model's reply"
                )
                heading += f" # on {action.where}" * (action.kind == "command" and {action.where} != self._hosts)
                failed, key = action.result == "failed", label if origin in self.steps else action.text
                self.printouts[key, min(index, MOST_REPEATS), failed] = Printout(heading, action.output, failed)
        for held in (each for each in commands if each.result == "not run" and each.approval and not each.note):
            self.deviations.add(held.at, f"{label}: {code(held.text)} did not run: {escaped(held.approval)}", origin)
        rated = ((each, risk * (not each.by_hand) or _rated(each.text, each.language)) for each in commands)
        changes = [each for each, rating in rated if rating != "read" and each.result != "not run"]
        for _, same in groupby(changes, attrgetter("by_hand", "where", "result", "approval", "transaction")):
            first = (group := list(same))[0]
            texts = Counter(each.text for each in group)
            what = ", ".join(code(text) + f" ({count} times)" * (count > 1) for text, count in texts.items())
            where = f" on {code(first.where)}" * ({first.where} != self._hosts)
            outcome = wording.result(first.result)
            if first.result == "success" and (seconds := sum(each.seconds or 0 for each in group)) >= 1:
                outcome += f" in {wording.took(seconds)}"
            elif first.result != "success":
                outcome = f"**{outcome}**" + f" ({prose(wording.brief(first.note))})" * (first.result == "failed")
            who = first.approval or f"confirmed by {by}" * bool(by and not first.by_hand)
            lead = "By hand" if first.by_hand else label.removesuffix(f" ({escaped(first.where)})")
            text = f"{lead}: {what}{where}: {outcome}" + f", {escaped(who)}" * bool(who)
            self.changes.add(first.at, text, origin, first.transaction)

    def _choice(self, choice: Choice, label: str) -> None:
        if not choice.answer:
            self.open_question = f"{label}: " * bool(label) + prose(wording.brief(choice.question))
        if choice.kind in ("consent", "value", "where") and choice.answer in ("yes", "all", "answer"):
            self.inputs |= choice.values
        if text := _deviation(choice, label):
            self.deviations.add(choice.at, text, label.partition(" (")[0])

    def _label(self, step: Step) -> str:
        place = step.place
        if self._main_file is None:
            self._main_file = place.file
        label = f"Step {place.number}" if place.number else f"Line {place.line}"
        return label + f" of {escaped(place.file.rpartition('/')[2])}" * (place.file != self._main_file)


def _deviation(choice: Choice, label: str) -> str:
    """A skip by a flag is none: what was not done is listed with its reason."""
    who = escaped(choice.by) if choice.by not in ("", "resume") else "stepwell"
    if choice.kind == "failure" and choice.answer:
        what = f" {code(choice.command)}:" * bool(choice.command)
        did = f"changed it to {code(choice.text)}" if choice.answer == "edit" else RECOVERIES.get(choice.answer)
        cause = prose(wording.brief(choice.question.removesuffix(". What now?")))
        return f"{label or 'A step'} failed:{what} {cause}" + f"; {who} {did}" * bool(choice.by and did)
    if choice.answer == "edit":
        return f"{label}: {who} changed {code(choice.command)} to {code(choice.text)}"
    if choice.answer == "choose":
        return f"{who} chose {escaped(', '.join(choice.values.values()))}"
    if choice.answer == "quit":
        return f"{who} stopped the run" + f" at {label[:1].lower()}{label[1:]}" * bool(label)
    if choice.answer == "skip" and wording.is_person(choice.by) and label:
        return f"{label}: {who} skipped {code(choice.command) if choice.command else 'it'}"
    return ""


def _is_done_by_hand(step: Step) -> bool:
    return step.place.kind == "manual" or (step.typed and step.risk != "read")


@lru_cache(maxsize=1024)
def _rated(command: str, language: str) -> str:
    if language:
        return rate(command, language)
    try:
        return gravest(["read", *(each.risk for each in analyse(command))])
    except BadInput:
        return "change"
