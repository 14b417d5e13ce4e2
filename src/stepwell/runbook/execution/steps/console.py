"""A step for a console, such as SQL: which console, with which values, and whether at all."""

from collections.abc import Iterator
from dataclasses import replace

from stepwell.engine.effects.people import AskText, AskWhere, Consent, Doubt, Reply
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Skip
from stepwell.runbook.analyser import Analyser, statement_roles
from stepwell.runbook.execution import consoles, targets
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.control.tasks import start
from stepwell.runbook.execution.steps.commands import CommandsEntry, step_doubts
from stepwell.runbook.execution.steps.running import rewritten
from stepwell.runbook.execution.steps.statements import StatementEntry, described, give_up_statements, split_statements
from stepwell.runbook.execution.targets import Console, Route
from stepwell.runbook.execution.values import consent, inputs, slots, variables
from stepwell.runbook.execution.values.inputs import Wanted
from stepwell.runbook.program import CommandStep
from stepwell.shellsyntax.risk import gravest


class ConsoleEntry(CommandsEntry):
    def __init__(self, scope: Scope, step: CommandStep, start: int = 0, output: str = "") -> None:
        super().__init__(scope, step, start, output)
        self.editable, self.risk = "\n".join(each.text for each in self.commands), step.risk

    def edited(self, text: str) -> "ConsoleEntry":
        step = rewritten(self.scope, self.step, self.start, len(self.step.commands), text)
        return ConsoleEntry(self.scope, step, self.start, self.output)

    @property
    def _only_leaves(self) -> bool:
        return statement_roles(self.commands, self.step.language) == ["leave"]

    def permission(self, services: Services) -> Work[None]:
        if self._only_leaves:
            return
        yield from super().permission(services)
        if (route := self.route(services)) and consoles.get(services, route).missed:
            services.output.remark(f"Not run: it belongs in `{route[-1].render()}`, which was not opened.", "warning")
            raise Skip

    def perform(self, services: Services) -> Work[None]:
        step = self.step
        if self._only_leaves:
            if route := self.route(services):
                yield from consoles.leave(services, route)
            return
        yield from self._look_up_machine(services)
        reply, route = yield from self.settle(services)
        if reply.action == "edit":
            yield from self._take_edit(services, reply.text)
        elif route is None:  # the person has typed it
            if name := step.save:
                self.supply(services, insist((yield from AskText(self.place, f"Its result, as {name}", name))).text)
        else:
            yield from self._begin(services, route)

    def _take_edit(self, services: Services, text: str) -> Work[None]:
        """An edit is consent to what was typed, and no more."""
        edited, route = self.edited(text), self.route(services)
        if route is None or (yield from edited.wanted(services)):
            yield from edited.perform(services)
        else:
            yield from edited._begin(services, route)

    def _begin(self, services: Services, route: Route) -> Work[None]:
        if not consoles.get(services, route).dialect:
            shown = yield from self.question(services, route, [])
            yield from self._open(services, route)
            now = yield from self.question(services, route, [])
            if (now.risk, now.doubts) != (shown.risk, shown.doubts):  # which console it is has come out only now
                return (yield from self.perform(services))
        self._check_beginning(services, route)
        targets.note_step(services, self.place)
        dialect = consoles.get(services, route).dialect
        step = split_statements(self.step, self.start, dialect)
        if not (statements := step.commands[self.start :]):
            return
        agreed = consent.slot_facts(services, statements)
        first = StatementEntry(self.scope, step, self.start, self.output, agreed, route, dialect)
        if step.background:
            start(services, first, step.name or self.place.address, step.save)
        else:
            services.stack.push(first)

    def _open(self, services: Services, route: Route) -> Work[None]:
        consoles.update(services, route, language=self.step.language)
        try:
            yield from consoles.connect(services, route)
        except Failure as failure:
            failure.command = route[-1].render()
            if not failure.interrupted:  # a wrong answer about where must not be final
                targets.answer_where(services, self._name(services), None)
            raise

    def _check_beginning(self, services: Services, route: Route) -> None:
        """A skip, a jump or --from may have passed the statement that begins its transaction."""
        console, began = consoles.get(services, route), self.scope.book.transactions.get(self.step.line)
        if began and not (self.start or console.transaction or console.broken):
            said = f"The transaction that the page begins at line {began} is not open."
            consoles.update(services, route, broken=said)

    def skip(self, services: Services) -> None:
        give_up_statements(services, self.step, self.start, self.route(services))

    def wanted(self, services: Services) -> Work[list[Wanted]]:
        for command, slot in slots.each_in(self.commands):  # one set of variables, in every language
            is_open = command.text[slot.start] == "$" and not slots.holder(services, slot.name)
            if is_open and (found := variables.lookup(services, slot.name)):
                variables.save(services, slot.name, found.value)
        return inputs.missing(services, self.scope.book, self.place, (), self.commands)

    def draft(self) -> Consent:
        step, text = self.step, self.editable or ""
        shifts = "context" in statement_roles(self.commands, step.language)
        return Consent(
            self.place, text, step.risk, step_doubts(step), text, changes_context=shifts, language=step.language
        )

    def question(self, services: Services, route: Route | None, wanted: list[Wanted]) -> Work[Consent]:
        yield from ()
        route = route or self.route(services)
        step, question = self.step, replace(self.draft(), where=self.where(services, route))
        console = consoles.get(services, route) if route else Console()
        doubts = list(self._doubts(services, route, console))
        question = replace(
            question,
            doubts=(*question.doubts, *doubts),
            risk=gravest([step.risk, "read" if console.known else "change"]),
        )
        return described(services, self.scope, question, self.commands, console.dialect or step.language, wanted)

    def _doubts(self, services: Services, route: Route | None, console: Console) -> Iterator[Doubt]:
        step = self.step
        if route is None and not self.unplaced(services):
            there = f" on {step.machine}" if step.machine else ""
            yield Doubt("console", f"This is {step.language} for a console{there}, and yours to type there.")
        elif not console.known and step.language in ("sql", "redis", "mongo", "ruby", "python"):
            yield Doubt("doubtful", "stepwell does not know this console, and cannot tell whether a statement works.")
        if console.line and (passed := self.scope.book.opener_between(console.line, step)):
            yield Doubt("unset", f"Line {passed} opens another console for this step, and did not run.")
        if step.risk == "destroy" and (warning := self._missed_move(services)):
            yield Doubt("unset", warning)

    def where(self, services: Services, route: Route | None) -> str:
        return (
            consoles.where(route)
            if route
            else ""
            if not self.unplaced(services)
            else targets.where(services, self._shell(services))
        )

    def route(self, services: Services) -> Route | None:
        """To its console. None if that is not known yet, or the person types the step themselves."""
        step, machine = self.step, targets.unanswered(services, self.step)
        if step.on and not _opens_shell(step.on):
            return targets.beyond(services, ShellText.of(step.on))
        shell = targets.shell_at(services, self._shell(services)).route
        if not machine and (opened := consoles.opened_by_page(services, shell, step.language)):
            return opened
        answers = targets.machines(services.task)
        given = None if self._shell(services) else answers.get(step.machine)
        return (*shell, *answer) if (answer := given or answers.get(self._name(services))) else None

    def _shell(self, services: Services) -> Route | None:
        """A machine's name may have been answered with a console: --target 'primary=psql -h db1'."""
        route = targets.destination(services, self.step)
        return (
            None if route and self.step.machine and not _opens_shell(route[-1].render()) and not self.step.on else route
        )

    def _name(self, services: Services) -> str:
        """An answer for one machine's console must not be taken for another's."""
        step = self.step
        is_one = not step.machine or len(self.scope.book.console_machines[step.language]) == 1
        return step.language if is_one else f"{step.language} on {step.machine}"

    def unplaced(self, services: Services) -> bool:
        return self.route(services) is None and self._name(services) not in targets.machines(services.task)

    def _look_up_machine(self, services: Services) -> Work[None]:
        """A person is asked only for the console, but a flag may say where its machine is."""
        if machine := targets.unanswered(services, self.step):
            reply = yield from AskWhere(self.place, machine, "", flags_only=True)
            if reply.action != "skip":
                targets.answer_where(services, machine, targets.HERE if reply.action == "here" else reply.text)

    def ask_where(self, services: Services, form: Consent) -> Work[Reply]:
        there = f" on {machine}" if (machine := self.step.machine or targets.unanswered(services, self.step)) else ""
        return targets.ask_where(services, self._name(services), form, console=f"a {self.step.language} console{there}")


def command_entry(scope: Scope, step: CommandStep) -> CommandsEntry:
    return (ConsoleEntry if step.language else CommandsEntry)(scope, step)


def _opens_shell(opener: str) -> bool:
    return Analyser().whole(opener).command.opens_shell
