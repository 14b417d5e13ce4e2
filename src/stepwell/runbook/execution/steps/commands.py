"""A step of commands, for a shell."""

from collections.abc import Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Consent, Doubt
from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Signal, Skip
from stepwell.runbook.execution import consoles, targets
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.control import flow
from stepwell.runbook.execution.control.tasks import start
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.steps.placed import PlacedEntry
from stepwell.runbook.execution.steps.running import CommandEntry, give_up, rewritten
from stepwell.runbook.execution.targets import Route
from stepwell.runbook.execution.values import consent, inputs, slots, variables
from stepwell.runbook.execution.values.inputs import Wanted
from stepwell.runbook.program import Command, CommandStep, OnStep
from stepwell.shellsyntax.risk import gravest


class CommandsEntry(PlacedEntry[CommandStep]):
    def __init__(self, scope: Scope, step: CommandStep, start: int = 0, output: str = "") -> None:
        super().__init__(scope, step)
        self.start = start  # after a reload, the commands before this one have run
        self.output = output

    @property
    def commands(self) -> tuple[Command, ...]:
        return self.step.commands[self.start :]

    def perform(self, services: Services) -> Work[None]:
        step = self.step
        if not self.commands:
            return
        if step.risk == "change" and (warning := self._missed_move(services)):
            services.output.remark(warning, "warning")
        while True:
            reply, route = yield from self.settle(services)
            if reply.action != "edit":
                break
            try:
                step = rewritten(self.scope, step, self.start, len(step.commands), reply.text)
                break
            except Failure as refusal:
                services.output.remark(refusal.message, "error")
        if step is not self.step:
            edited = CommandsEntry(self.scope, step, self.start, self.output)
            if (yield from edited.wanted(services)):  # an edit is consent to what was typed, and no more
                return (yield from edited.perform(services))

        targets.note_step(services, self.place)
        if route is not None:
            targets.visit(services, route)
        agreed = yield from consent.facts(services, step.commands[self.start :])
        first = CommandEntry(self.scope, step, self.start, self.output, agreed)
        if step.background:
            start(services, first, step.name or self.place.address, step.save)
        else:
            services.stack.push(first)

    def skip(self, services: Services) -> None:
        give_up(services, self.step, self.start, here=not (self.step.on or self.step.machine or self.step.local))

    def wanted(self, services: Services) -> Work[list[Wanted]]:
        return inputs.missing(services, self.scope.book, self.place, _needed(self.commands), self.commands)

    def draft(self) -> Consent:
        step = self.step
        text = "\n".join(command.text for command in self.commands)
        shifts = any(command.changes_context or command.opens_shell for command in self.commands)
        # In a console that the page has no steps for, the person may do anything.
        is_theirs = any(each.console and not self.scope.book.has_steps(each) for each in self.commands)
        risk = gravest([step.risk, "change" if is_theirs else "read"])
        return Consent(self.place, text, risk, step_doubts(step), text, changes_context=shifts)

    def question(self, services: Services, route: Route | None, wanted: list[Wanted]) -> Work[Consent]:
        question = replace(self.draft(), where=targets.where(services, route))
        if question.risk == "destroy" and (warning := self._missed_move(services)):
            question = replace(question, doubts=(*question.doubts, Doubt("unset", warning)))
        yield from slots.read_overrides(services, self.place, self.commands)
        return (yield from consent.describe(services, self.scope.book, question, self.commands, wanted))

    def _missed_move(self, services: Services) -> str:
        line = services.task.locals.get(variables.MISSED_MOVE)
        if not line or self.commands[0].changes_context:
            return ""
        return f"The change of directory or context at line {line} did not happen."


def step_doubts(step: CommandStep) -> tuple[Doubt, ...]:
    if step.decision == "ask" and all(doubt.kind != "doubtful" for doubt in step.doubts):
        return (*step.doubts, Doubt("doubtful", f"This may not be a command: {step.reason}."))
    return step.doubts


def _needed(commands: Sequence[Command]) -> list[str]:
    """The variables to settle before the step. Those after a `source` wait, since it may set them."""
    needed: dict[str, None] = {}
    assigned: set[str] = set()
    for command in commands:
        needed.update(dict.fromkeys(name for name in command.reads if name not in assigned))
        assigned.update(command.sets)
        if {"source", ".", "eval"}.intersection(command.pipeline):
            break
    return list(needed)


class ConsoleEnd(Entry):
    """Ends the steps that are nested under a console."""

    def __init__(self, route: Route) -> None:
        self.route = route

    def run(self, services: Services) -> Work[None]:
        return consoles.leave(services, self.route)

    def unwind(self, services: Services, signal: Signal) -> bool:
        consoles.update(services, self.route, line=0)
        return False


class OnEntry(StepEntry[OnStep]):
    def permission(self, services: Services) -> Work[None]:
        yield from targets.confirm_stay(services)
        if targets.missed_opener(services) is not None:
            raise Skip

    def perform(self, services: Services) -> Work[None]:
        opener = self.step.opener
        yield from inputs.require(services, self.scope.book, self.place, opener.reads, [opener])
        route = targets.beyond(services, slots.filled(services, opener))
        doubts = (*self.step.doubts, *variables.doubts(services, opener, opener.reads, ()))
        insist((yield from Consent(self.place, route[-1].render(), opener.risk, doubts)))
        if opener.console:
            yield from consoles.enter(services, slots.filled(services, opener), opener.console, opener.line)
            services.stack.push(ConsoleEnd(route))
        else:
            yield from targets.probe(services, route, self.scope.book.has_consoles)
            targets.visit(services, route)
        services.stack.push(flow.Steps(self.scope, self.step.body))
