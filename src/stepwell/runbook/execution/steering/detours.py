"""Leaving the path at a prompt. The runtime puts the waiting entry back and pushes one of these over it."""

from collections.abc import Mapping, Sequence

from stepwell.engine.effects.shell import RunShell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Entry, Work
from stepwell.engine.recovery import Recovery
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Jump, Signal, Stop
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.book import Book, Scope
from stepwell.runbook.execution.control import choices, flow
from stepwell.runbook.execution.steering.jumps import Landing, current_book, reachable
from stepwell.runbook.execution.steps.console import ConsoleEntry
from stepwell.runbook.execution.steps.placed import PlacedEntry
from stepwell.runbook.execution.steps.running import CommandEntry
from stepwell.runbook.execution.steps.statements import StatementEntry, run_typed
from stepwell.runbook.execution.values import inputs, slots, variables
from stepwell.runbook.program import ChoiceStep


class Detour(Entry):
    """Whatever goes wrong on the way, the question that was left comes again."""

    def __init__(self, text: str, value: str | None = None) -> None:
        self.text = text
        self.value = value

    def run(self, services: Services) -> Work[None]:
        try:
            yield from self.take(services, current_book(services.stack)) or ()
        except Failure as failure:
            services.output.remark(failure.message, "error")

    def take(self, services: Services, book: Book) -> Work[None] | None:
        raise NotImplementedError


class OwnCommand(Detour):
    def take(self, services: Services, book: Book) -> Work[None]:
        waiting = services.stack.peek()
        route = waiting.route(services) if isinstance(waiting, PlacedEntry) else None
        if isinstance(failed := getattr(waiting, "failed", waiting), StatementEntry):
            return (yield from run_typed(services, failed.route, failed.step, self.text))
        if isinstance(waiting, ConsoleEntry) and route:
            return (yield from run_typed(services, route, waiting.step, self.text))
        if route is None and (opener := targets.missed_opener(services)) is not None:
            raise Failure(f"the run stands in the shell of `{opener}`, which was not opened")
        text, shell = ShellText.of(self.text), targets.shell_at(services, route)
        assigns = tuple(word.partition("=")[0] for word in self.text.split() if "=" in word)
        result = yield from RunShell(text, shell, variables.shared(services), shell.where, assigns=assigns)
        origin = services.task.shell.route
        targets.move(services, shell.route)
        variables.absorb(services, result.changes)
        targets.move(services, origin)
        if result.failed:
            raise Failure(result.note or f"exit status {result.status}")


class Follow(Detour):
    def take(self, services: Services, book: Book) -> Work[None]:
        file, _, anchor = self.text.partition("#")
        if file:
            book = yield from book.library.load(services, book.beside(file))
            yield from inputs.take_declared(services, book)
        scope = book.locate(anchor)[0] if anchor else book.main
        _set_aside(services, services.task.shell.route)
        services.output.remark(f"Following {book.program.name}.")
        flow.call(scope, services, {})


class Repeat(Detour):
    """The step runs where it ran before, whatever shell has been opened or left since."""

    def take(self, services: Services, book: Book) -> None:
        scope, step = book.locate(self.text)
        assert step is not None
        _set_aside(services, targets.route_of(services, scope.place(step)))
        services.stack.push(scope.entry(step))


class GoBack(Detour):
    def take(self, services: Services, book: Book) -> None:
        raise Jump(WayBack())


class ChangeValue(Detour):
    """With no new value, it is asked for again when it is next needed."""

    def take(self, services: Services, book: Book) -> None:
        name, overrides = self.text, services.task.locals.get(slots.OVERRIDES, {})
        for frame in services.task.frame.scopes():
            services.variables.put(name, None, frame)
        if self.value is not None:
            inputs.keep(services, name, self.value, "changed by hand")
            if name in overrides:
                services.task.locals[slots.OVERRIDES] = overrides | {name: overrides[name]._replace(value=self.value)}


class ChangeTarget(Detour):
    def take(self, services: Services, book: Book) -> None:
        targets.answer_where(services, self.text, self.value)
        waiting = services.stack.peek()
        # A retry would go to the old target, so a step that failed there begins again.
        failed = waiting.failed if isinstance(waiting, Recovery) else None
        if isinstance(failed, CommandEntry) and failed.step.machine == self.text:
            raise Jump(reachable(services.stack, Landing(*book.locate(failed.scope.address(failed.step)))))


class ChangeAnswer(Detour):
    """Go back to a choice or a condition, and be asked it again."""

    def take(self, services: Services, book: Book) -> None:
        name, _, part = self.text.rpartition(":")
        scope = book.scopes[name]
        choice = next((each for each in scope.procedure.choices if each.id == part), None)
        if choice is not None:
            landing = Landing(_first_section(scope, choice), None, asks=True)
        else:
            landing = Landing(scope, None, asks=True) if part == "start" else Landing(*book.locate(self.text))
        reachable(services.stack, landing)
        if isinstance(asked := choice or landing.step, ChoiceStep):
            choices.remember(services, scope, asked, ())
        raise Jump(landing)


class WayBack:
    """The target of a jump that only a ComeBack takes."""

    def land(self, at: Entry, services: Services) -> bool:
        return False


class ComeBack(Entry):
    """Holds the step that was left, with its "If that fails", which must not catch what fails on the detour."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    def run(self, services: Services) -> None:
        services.stack.push(*self.entries)

    def unwind(self, services: Services, signal: Signal) -> bool:
        back = isinstance(signal, Stop) or (isinstance(signal, Jump) and isinstance(signal.target, WayBack))
        if back:
            self.run(services)
        return back


DETOURS: Mapping[str, type[Detour]] = {
    "shell": OwnCommand,
    "follow": Follow,
    "back": GoBack,
    "repeat": Repeat,
    "value": ChangeValue,
    "target": ChangeTarget,
    "answer": ChangeAnswer,
}


def _set_aside(services: Services, route: targets.Route) -> None:
    entries = [services.stack.pop()]
    if isinstance(services.stack.peek(), flow.Handler):
        entries.append(services.stack.pop())
    services.stack.push(ComeBack(entries))
    targets.visit(services, route, resumes=False)


def _first_section(scope: Scope, choice: ChoiceStep) -> Scope:
    among = {name for option in choice.options for name in option.sections}
    return scope.book.scopes[next(name for name in scope.procedure.sections if name in among)]
