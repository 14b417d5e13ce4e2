"""A step of shell commands: all that is settled before it runs, in one prompt."""

from collections.abc import Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Consent, Doubt
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Skip
from stepwell.runbook.execution import flow, inputs, targets, values
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.running import CommandEntry, give_up, rewritten
from stepwell.runbook.execution.started import start
from stepwell.runbook.execution.steps import StepEntry
from stepwell.runbook.program import Command, CommandStep, OnStep


class CommandsEntry(StepEntry[CommandStep]):
    def __init__(self, scope: Scope, step: CommandStep, start: int = 0, output: str = "") -> None:
        super().__init__(scope, step)
        self.start = start  # after a reload, the commands before this one have run
        self.output = output

    def permission(self, services: Services) -> Work[None]:
        step = self.step
        if step.on or step.local or step.machine or not step.commands:
            return
        if not step.commands[0].leaves_shell:
            yield from targets.confirm_stay(services)
        if (opener := targets.missed_opener(services)) is not None:
            services.output.remark(f"Not run: it belongs in the shell of `{opener}`, which was not opened.", "warning")
            raise Skip

    def perform(self, services: Services) -> Work[None]:
        step, book, commands = self.step, self.scope.book, self.step.commands[self.start :]
        if not commands:
            return
        missing = yield from inputs.inherit(services, book, _needed(commands))
        missing += inputs.open_placeholders(services, book, self.place, commands)
        if missing or targets.unanswered(services, step):
            insist((yield from replace(self._question(commands), screening=True)))
        route = yield from targets.destination(services, step, self.place)
        yield from inputs.ask(services, self.place, {given.name: given for given in missing}.values())
        if step.risk == "change" and (astray := self._astray(services)):
            services.output.remark(astray, "warning")
        step = yield from self._consent(services, route)

        first = CommandEntry(self.scope, step, self.start, self.output)
        if route is not None:
            targets.visit(services, route)
        if step.background:
            start(services, first, step.name or self.place.address, step.save)
        else:
            services.stack.push(first)

    def skip(self, services: Services) -> None:
        give_up(services, self.step, self.start, here=not (self.step.on or self.step.machine or self.step.local))

    def _question(self, commands: Sequence[Command]) -> Consent:
        step = self.step
        doubts = step.doubts
        if step.decision == "ask" and all(doubt.kind != "doubtful" for doubt in doubts):
            doubts += (Doubt("doubtful", f"This may not be a command: {step.reason}."),)
        text = "\n".join(command.text for command in commands)
        shifts = any(command.changes_context or command.opens_shell for command in commands)
        return Consent(self.place, text, step.risk, doubts, text, changes_context=shifts)

    def _consent(self, services: Services, route: targets.Route | None) -> Work[CommandStep]:
        """A variable may be set while the question is open, and consent holds only for what was shown."""
        question = yield from self._full_question(services, route)
        while True:
            reply = insist((yield from question))
            if reply.action == "edit":
                try:
                    return rewritten(self.scope, self.step, self.start, len(self.step.commands), reply.text)
                except Failure as refusal:
                    services.output.remark(refusal.message, "error")
            if not reply.by and reply.action == "yes":  # nobody was asked, so nothing can have changed
                return self.step
            asked, question = question, (yield from self._full_question(services, route))
            if reply.action in ("yes", "all") and question == asked:
                return self.step

    def _full_question(self, services: Services, route: targets.Route | None) -> Work[Consent]:
        commands = self.step.commands[self.start :]
        question = self._question(commands)
        shown, doubts = [], list(question.doubts)
        assigned = {name for command in commands for name in command.sets}
        earlier: set[str] = set()
        if question.risk == "destroy" and (astray := self._astray(services)):
            doubts.append(Doubt("unset", astray))
        for command in commands:
            names = [name for name in command.reads if name not in earlier]
            steady = [name for name in command.reads if name not in assigned]
            shown.append(values.fill_command(services, inputs.filled(services, command), steady).render())
            unset = yield from self._never_set(services, command, names)
            doubts += [*inputs.doubts(services, command), *values.doubts(services, command, names, unset)]
            earlier.update(command.sets)
        text = "\n".join(shown)
        rest = {name: values.lookup(services, name) for name in values.referred(text) if name not in assigned}
        return replace(
            question,
            command=text,
            doubts=tuple(dict.fromkeys(doubts)),
            where=services.task.shell.where if route is None else " > ".join(opener.render() for opener in route),
            values=tuple((name, variable.text[:500]) for name, variable in rest.items() if variable is not None),
        )

    def _astray(self, services: Services) -> str:
        line = services.task.locals.get(values.ASTRAY)
        if not line or self.step.commands[self.start].changes_context:
            return ""
        return f"The change of directory or context at line {line} did not happen."

    def _never_set(self, services: Services, command: Command, names: Sequence[str]) -> Work[set[str]]:
        """Names that only a step which has not run would have set."""
        if command.risk == "read":
            return set()
        absent = tuple(n for n in names if n in self.scope.book.settable and values.lookup(services, n) is None)
        return set(absent) - set((yield from ReadEnvironment(absent)) if absent else ())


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


class OnEntry(StepEntry[OnStep]):
    def permission(self, services: Services) -> Work[None]:
        yield from targets.confirm_stay(services)
        if targets.missed_opener(services) is not None:
            raise Skip

    def perform(self, services: Services) -> Work[None]:
        opener, book = self.step.opener, self.scope.book
        yield from inputs.require(services, book, self.place, opener.reads)
        yield from inputs.ask(services, self.place, inputs.open_placeholders(services, book, self.place, [opener]))
        route = targets.beyond(services, inputs.filled(services, opener))
        doubts = (*self.step.doubts, *values.doubts(services, opener, opener.reads, ()))
        insist((yield from Consent(self.place, route[-1].render(), opener.risk, doubts)))
        yield from targets.knock(services, route)
        targets.visit(services, route)
        services.stack.push(flow.Steps(self.scope, self.step.body))
