"""Running a console's statements, one at a time, as a shell's commands run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Consent, Doubt, Risk
from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.analyser import blank_risk, blanked, statement_roles
from stepwell.runbook.execution import consoles
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.steps.running import CommandEntry, give_up, rewritten
from stepwell.runbook.execution.targets import Route
from stepwell.runbook.execution.values import consent, inputs, slots, variables
from stepwell.runbook.execution.values.consent import Facts
from stepwell.runbook.execution.values.inputs import Wanted
from stepwell.runbook.program import Command, CommandStep
from stepwell.shellsyntax.consoles import Unfinished, rate, syntax
from stepwell.shellsyntax.risk import RISKS, gravest


class StatementEntry(CommandEntry):
    repairable = False

    def __init__(
        self, scope: Scope, step: CommandStep, index: int, output: str, agreed: Facts, route: Route, dialect: str
    ) -> None:
        super().__init__(scope, step, index, output, agreed)
        self.route = route
        self.dialect = dialect
        self.role = "".join(statement_roles([self.command], dialect)[:1])

    @property
    def is_as_written(self) -> bool:
        written = self.scope.book.steps.get((self.scope.procedure.id, self.step.id))
        try:
            own = split_statements(written, 0, self.dialect).commands if isinstance(written, CommandStep) else ()
        except Failure:
            return False
        return self.command.text in (each.text for each in own)

    def moved(self, step: CommandStep, index: int, output: str, agreed: Facts) -> CommandEntry:
        return StatementEntry(self.scope, step, index, output, agreed, self.route, self.dialect)

    def edited(self, text: str) -> Entry:
        step = rewritten(self.scope, self.step, self.index, self.index + 1, text)
        return self.moved(split_statements(step, self.index, self.dialect), self.index, self.output, self.agreed)

    def give_up(self, services: Services, failed: bool = True) -> None:
        give_up_statements(services, self.step, self.index, self.route)
        if failed:
            self._note_failure(services)

    def supply(self, services: Services, result: str) -> None:
        self._note_failure(services)
        super().supply(services, result)

    def _note_failure(self, services: Services) -> None:
        if consoles.get(services, self.route).transaction and self.command.risk != "read":
            consoles.update(services, self.route, incomplete=self.command.line)

    def _prepare(self, services: Services) -> Work[Facts]:
        """Ask about what was not known at consent: an edit's inputs, a changed value, a session that is gone."""
        command, route, place = self.command, self.route, self.place or self.whole
        yield from inputs.require(services, self.scope.book, place, (), [command])
        agreed, settled = self.agreed, set[Doubt]()
        while self.role != "leave":
            consoles.update(services, route, language=self.step.language)
            if self.role != "follow-up":  # which a check in between would rob of its subject
                yield from consoles.connect(services, route)
            now, console = consent.slot_facts(services, [command]), consoles.get(services, route)
            doubts = [
                each for each in consoles.doubts(console, self.role, command.risk == "read") if each not in settled
            ]
            doubts += consent.changes(agreed, now)
            if not doubts or self._is_moot(services):
                break
            question = Consent(place, command.text, command.risk, tuple(doubts), where=consoles.where(route))
            insist((yield from described(services, self.scope, question, [command], self.dialect, [])))
            agreed, settled = {**agreed, **now}, settled.union(doubts)
            consoles.update(services, route, forgotten=0)
        return agreed

    def _is_moot(self, services: Services) -> bool:
        console = consoles.get(services, self.route)
        return self.role == "rollback" and bool(console.broken) and not console.transaction

    def _perform(self, services: Services, text: ShellText) -> Work[ShellResult | None]:
        if self.role == "leave":
            yield from consoles.leave(services, self.route)
        elif self._is_moot(services):
            consoles.update(services, self.route, broken="")
            services.output.remark("There is nothing left to roll back.")
        else:
            return (yield from (self._poll if self.step.every else self._attempts)(services, text))
        return None

    def _text(self, services: Services) -> ShellText:
        return slots.filled(services, self.command)._replace(language=self.dialect)

    def _request(self, services: Services, text: ShellText) -> RunShell:
        request = consoles.request(services, self.route, text)
        is_watched = not consoles.get(services, self.route).known
        request = replace(request, capture=bool(self.step.save), assigns=self.assigns, timeout=self.step.timeout)
        return replace(request, endless=self.role == "endless", interactive=is_watched, background=services.task.daemon)

    def _once(self, services: Services, request: RunShell) -> Work[ShellResult]:
        route, was_open = self.route, consoles.get(services, self.route).transaction
        consoles.update(services, route, committing=self.role == "commit")
        result = yield from request
        consoles.note_result(services, route, request.command, self.role, self.command.line, result)
        if result.failed and was_open and not consoles.get(services, route).transaction:
            raise Failure(result.note, "tool", result.status)  # `retries` would run it alone
        return result


def run_typed(services: Services, route: Route, step: CommandStep, text: str) -> Work[None]:
    """Statements that a person types while a step of this console waits."""
    consoles.update(services, route, language=step.language)
    yield from consoles.connect(services, route)
    dialect = consoles.get(services, route).dialect
    for command in _statements(Command(text, step.line), dialect):
        role, statement = "".join(statement_roles([command], dialect)), ShellText((command.text,), dialect)
        result = yield from consoles.request(services, route, statement)
        consoles.note_result(services, route, statement, role, command.line, result)
        if result.failed:
            raise Failure(result.note)


def split_statements(step: CommandStep, start: int, dialect: str) -> CommandStep:
    """With one command for each statement."""
    parts = (part for command in step.commands[start:] for part in _statements(command, dialect))
    return replace(step, commands=(*step.commands[:start], *parts))


def _statements(command: Command, dialect: str) -> Iterator[Command]:
    try:
        statements = syntax(dialect).split(blanked(command))
    except Unfinished as error:
        raise Failure(f"nothing of this was sent, since the console would wait for more: {error}") from None
    line, position = command.line, 0
    for begin, end, role in statements:
        line, position = line + command.text.count("\n", position, begin), begin
        own = tuple(
            each._replace(start=each.start - begin, end=each.end - begin)
            for each in command.slots
            if begin <= each.start < end
        )
        part = Command(command.text[begin:end], line, command.risk, own, changes_context=role == "context")
        yield (
            part
            if len(statements) == 1
            else part._replace(risk=min(command.risk, blank_risk(part, dialect), key=RISKS.index))
        )


def described(
    services: Services, scope: Scope, question: Consent, commands: Sequence[Command], dialect: str, wanted: list[Wanted]
) -> Consent:
    text = slots.joined([consent.filled(services, command, wanted) for command in commands])
    empty = (doubt for command in commands for doubt in slots.doubts(services, command))
    sources = tuple(consent.slot_sources(services, scope.book, commands, wanted))
    question = replace(
        question, language=dialect, sources=sources, doubts=tuple(dict.fromkeys([*question.doubts, *empty]))
    )
    if wanted:
        return consent.as_form(question, text, wanted)
    shown = text._replace(language=dialect).render()
    return replace(question, command=shown, risk=gravest([question.risk, _raised(commands, shown, dialect)]))


def _raised(commands: Sequence[Command], filled: str, dialect: str) -> Risk:
    """Only what its values or its console's dialect add counts, since an author may have lowered the text's risk."""
    language = "sql" if dialect in ("psql", "mysql", "sqlite") else dialect
    risk, written = rate(filled, dialect), gravest(blank_risk(command, language) for command in commands)
    return risk if RISKS.index(risk) > RISKS.index(written) else "read"


def give_up_statements(services: Services, step: CommandStep, index: int, route: Route | None) -> None:
    roles = statement_roles(step.commands[index:], step.language)
    give_up(services, step, index, here=False)
    if "context" in roles:
        services.task.locals[variables.MISSED_MOVE] = step.commands[index].line
    if route and not {"commit", "rollback"}.isdisjoint(roles):
        consoles.update(services, route, broken="")
