"""What a run did not do: the page's steps that did not succeed, each with the reason."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from stepwell.engine.effects.people import Choose, Consent, Reply
from stepwell.engine.inputs import Redirect, Start
from stepwell.engine.notices import Request, StepEnded
from stepwell.engine.places import Source
from stepwell.runbook import program as model
from stepwell.runbook.program import Procedure, Program, Step
from stepwell.store.events import Closed, Record, Settled

KINDS = (Start, Redirect, Request, Settled, StepEnded, Closed)
DONE = ""


class Omission(NamedTuple):
    line: int  # 0 for no one place
    what: str
    reason: str


class Omissions:
    """Fed a run's records. Only its own file counts, and not a branch that its own logic ruled out."""

    def __init__(self) -> None:
        self._source: Source | None = None
        self._part = False
        self._reloaded = self._completed = False
        self._asked: dict[int, Choose | Consent] = {}
        self._results: dict[tuple[str, str], tuple[str, str]] = {}  # by procedure and step: its text, and the reason
        self._shown_only: set[tuple[str, str]] = set()
        self._declined: dict[int, str] = {}  # by the line of a section or an option

    def __call__(self, record: Record) -> None:
        if self._source is None and type(record.event) is not Start:  # a script, whose lines come by the million
            return
        match event := record.event:
            case Start(source) if source.language == "runbook":
                self._source, self._part = source, "only" in source.options or "from" in source.options
            case Redirect(source=source) if self._source and source.options.get("reload"):
                self._source, self._reloaded = source, True
            case StepEnded(place=place) if self._source and place.file == self._source.file and not place.inner:
                key = place.procedure, place.step
                reason = {"success": DONE, "killed": "stopped"}.get(event.result, event.result)
                if self._results.get(key, ("", "?"))[1] != DONE:
                    self._results[key] = place.text, "shown, not confirmed" if key in self._shown_only else reason
            case Request(effect=Choose() | Consent() as question) if self._source:
                if question.place.file == self._source.file:
                    self._asked[event.id] = question
            case Settled(value=Reply() as reply) if event.request in self._asked:
                self._answered(self._asked.pop(event.request), reply)
            case Closed(status):
                self._completed = status == "completed"

    def listed(self) -> list[Omission]:
        """In the page's order. Neighbours in a section that share a reason are one item."""
        if self._source is None or not self._source.text:
            return []
        from stepwell.runbook.serial import from_text

        program = from_text(self._source.text)
        default = "passed over" if self._completed else "not reached"
        found = []
        for procedure, inherited in self._sections(program):
            steps = list(self._steps(procedure, procedure.steps, inherited))
            for reason, same in groupby(steps, lambda pair: default if pair[1] is None else pair[1]):
                group = [step for step, _ in same]
                if reason != DONE and not (self._part and reason == default):
                    found.append(_omission(procedure, group, len(group) == len(steps), reason))
        return found + [Omission(0, "the rest of the page", "outside --only or --from")] * self._part

    def _answered(self, question: Choose | Consent, reply: Reply) -> None:
        place = question.place
        if isinstance(question, Choose):
            for option in question.options:
                self._declined.pop(option.line, None)
                if reply.action != "quit" and reply.action != "all" and option.key not in (reply.values or {}):
                    self._declined[option.line] = "not chosen"
        elif reply.action == "skip" and place.kind in ("section", "if") and question.doubts[0].kind != "stay":
            self._declined[place.line] = "did not apply"
        elif reply.by == "--yes" and place.kind == "manual":
            self._shown_only.add((place.procedure, place.step))

    def _sections(self, program: Program) -> Iterator[tuple[Procedure, str | None]]:
        inherited: dict[str, str | None] = {program.procedures[0].id: None}
        began = {procedure for procedure, _ in self._results}
        for own in program.procedures:
            if own.id not in began and not (own.in_turn and own.id in inherited):
                continue
            reason = inherited.get(own.id) or self._declined.get(own.line)
            inherited |= dict.fromkeys(own.sections, reason)
            for option in (option for choice in own.choices for option in choice.options):
                inherited |= dict.fromkeys(option.sections, reason or self._declined.get(option.line))
            yield own, reason

    def _steps(
        self, procedure: Procedure, steps: tuple[Step, ...], inherited: str | None
    ) -> Iterator[tuple[Step, str | None]]:
        for step in steps:
            own = self._result(procedure, step)
            if isinstance(step, model.ChoiceStep):
                # An option with no answer of its own was left out by the answer to a linked choice.
                for option in step.options:
                    reason = inherited or ("not chosen" if own == DONE else None)
                    yield from self._steps(procedure, option.body, reason)
            elif isinstance(step, model.IfStep) and not step.expression:
                yield from self._steps(procedure, step.body, inherited or self._declined.get(step.line))
            elif isinstance(step, model.OnStep | model.AlwaysStep):
                yield from self._steps(procedure, step.body, inherited or own or None)
            elif own is None and getattr(step, "excluded", False):
                yield step, "runs only by name"
            elif own or step.TYPE not in ("set", "talk", "end", "if", "for_each"):
                yield step, inherited if own is None else own

    def _result(self, procedure: Procedure, step: Step) -> str | None:
        if not self._reloaded:
            return self._results.get((procedure.id, step.id), ("", None))[1]
        # An edit renumbers the steps.
        text = getattr(step, "command", "") or getattr(step, "code", "") or step.text
        same = [reason for (name, _), (said, reason) in self._results.items() if (name, said) == (procedure.id, text)]
        return min(same, default=None)


def _omission(procedure: Procedure, steps: list[Step], whole: bool, reason: str) -> Omission:
    if whole and procedure.id != "main":
        return Omission(procedure.line, f'the section "{procedure.title}"', reason)
    step = steps[0]
    text = getattr(step, "command", "") or getattr(step, "path", "") or step.text or f"the {step.TYPE} step"
    first = text.strip().partition("\n")[0]
    more = f" and {len(steps) - 1} more" if len(steps) > 1 else ""
    return Omission(step.line, (first if len(first) <= 60 else f"{first[:59]}…") + more, reason)
