"""Taking up an edited file in place of the old one."""

import json
from collections.abc import Iterable
from dataclasses import replace

from stepwell.engine.boundaries import StepEnd
from stepwell.engine.edits import counterpart
from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.recovery import Recovery
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.execution.book import Book, Library, Scope
from stepwell.runbook.execution.control import flow, selection
from stepwell.runbook.execution.control.fleet import HOSTS, Fleet
from stepwell.runbook.execution.control.starting import Begin, Whole
from stepwell.runbook.execution.steering.detours import ComeBack
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.steps.commands import CommandsEntry
from stepwell.runbook.execution.steps.console import ConsoleEntry
from stepwell.runbook.execution.steps.running import CommandEntry
from stepwell.runbook.execution.steps.sentences import Rounds
from stepwell.runbook.execution.steps.statements import split_statements
from stepwell.runbook.program import AlwaysStep, CommandStep, ForEachStep, Step, walk
from stepwell.runbook.serial import to_json


class Reload(Entry):
    def __init__(self, library: Library, source: Source) -> None:
        self.library = library
        self.source = source

    def rehearse(self, stack: Iterable[Entry]) -> None:
        Rebase(self.library.read(self.source.text, self.source.options["path"])).stack(stack)

    def run(self, services: Services) -> None:
        book = self.library.add(services, self.source.text, self.source.options["path"])
        services.stack.replace(Rebase(book).stack(services.stack))
        for host in services.task.locals.get(HOSTS, {}).values():  # those that are live get a Reload of their own
            if host.done and host.failed_state is not None:
                services.tasks.rewrite(host, Rebase(book).stack(host.failed_state.entries))


class Rebase:
    """Finds, for each pending entry, its place in the edited runbook. Raises Failure where there is none."""

    def __init__(self, book: Book) -> None:
        self.book = book

    def stack(self, entries: Iterable[Entry]) -> list[Entry]:
        rebased: list[Entry] = []
        for entry in entries:
            rebased += self._entries(entry)
        return rebased

    def _entries(self, entry: Entry) -> list[Entry]:
        if isinstance(entry, Recovery):
            return [Recovery(self._entries(entry.failed)[0], entry.failure, entry.where, entry.again)]
        if isinstance(entry, ComeBack):
            return [ComeBack(self.stack(entry.entries))]
        if isinstance(entry, Begin):
            return [Begin(entry.library, replace(entry.source, text=json.dumps(to_json(self.book.program))))]
        if isinstance(entry, Whole):
            return [Whole(self.book, self._picked(entry.picked, entry.book.main), entry.host)]
        if isinstance(entry, Fleet):
            runs = {host: self._entries(whole)[0] for host, whole in entry.runs.items()}
            return [Fleet(runs, entry.parallel, entry.max_failures)]
        return self._scoped(entry)

    def _scoped(self, entry: Entry) -> list[Entry]:
        old = getattr(entry, "scope", None)
        if isinstance(entry, StepEnd) or old is None or old.book.path != self.book.path:
            return [entry]
        scope = self._scope(old)
        match entry:
            case flow.Steps():
                return [self._steps(entry, scope)]
            case flow.Sections():
                return [self._sections(entry, scope)]
            case flow.Body():
                return [flow.Body(scope), *self._new_cleanups(old, scope)]
            case CommandEntry() | CommandsEntry() if not entry.step.background:
                return [self._commands(entry, scope)]
            case flow.Handler() | flow.Cleanup() | Rounds():
                return self._around(entry, scope)
            case StepEntry():
                return [scope.entry(self._step(old, entry.step))]
        return [entry]

    def _scope(self, old: Scope) -> Scope:
        if old.procedure.id in self.book.scopes:
            return self.book.scopes[old.procedure.id]
        before, after = list(old.book.scopes), list(self.book.scopes)
        if (index := counterpart(before, after, before.index(old.procedure.id))) is None:
            raise Failure(f'the section "{old.procedure.title}", where the run stands, is gone from the edited file')
        return self.book.scopes[after[index]]

    def _match(self, old: Scope, step: Step) -> Step | None:
        scope = self._scope(old)
        before, after = list(walk(old.procedure.steps)), list(walk(scope.procedure.steps))
        texts = [old.place(each).text for each in before], [scope.place(each).text for each in after]
        index = counterpart(*texts, [each.id for each in before].index(step.id))
        return None if index is None else after[index]

    def _step(self, old: Scope, step: Step) -> Step:
        if (found := self._match(old, step)) is None:
            raise Failure(f"the step at line {step.line}, where the run stands, cannot be found in the edited file")
        return found

    def _steps(self, old: flow.Steps, scope: Scope) -> Entry:
        if not old.block or (old.index == 0 and old.block is old.scope.procedure.steps):
            return flow.Steps(
                scope, () if not old.block else scope.procedure.steps, 0, self._picked(old.picked, old.scope)
            )
        anchor = self._step(old.scope, old.block[max(old.index - 1, 0)])
        blocks = [scope.procedure.steps, *(block for step in walk(scope.procedure.steps) for block in step.blocks())]
        block, index = next((block, n) for block in blocks for n, step in enumerate(block) if step is anchor)
        if (block is scope.procedure.steps) != (old.block is old.scope.procedure.steps):
            raise Failure(f"the step at line {anchor.line}, where the run stands, has moved into or out of a block")
        return flow.Steps(scope, block, index + (old.index > 0), self._picked(old.picked, old.scope))

    def _sections(self, old: flow.Sections, scope: Scope) -> Entry:
        names, index = scope.procedure.sections, 0
        if old.index:
            current = self._scope(old.scope.book.scopes[old.scope.procedure.sections[old.index - 1]]).procedure
            if current.id not in names:
                raise Failure(f'the section "{current.title}", where the run stands, has moved to another level')
            index = names.index(current.id) + 1
        # A section that is new to a settled choice has no verdict, and so is asked about.
        verdicts = {name: verdict for name, verdict in old.verdicts.items() if name in names}
        return flow.Sections(scope, index, self._picked(old.picked, old.scope), verdicts)

    def _picked(self, picked: selection.Selection | None, old: Scope) -> selection.Selection | None:
        """A section that was picked up to its end stays so, whatever was added to it."""
        if picked is None:
            return None
        steps: set[str] = set()
        for name, before in old.book.scopes.items():
            own = before.procedure.steps
            if name in self.book.scopes and own:
                after = self.book.scopes[name]
                kept = [self._match(before, step) for step in own if before.address(step) in picked.steps]
                whole = before.address(own[-1]) in picked.steps and before.address(own[-1]) not in picked.named
                steps.update(map(after.address, after.procedure.steps if whole else filter(None, kept)))
        return picked._replace(steps=frozenset(steps))

    def _commands(self, old: CommandEntry | CommandsEntry, scope: Scope) -> Entry:
        step = self._step(old.scope, old.step)
        done = old.index if isinstance(old, CommandEntry) else old.start
        if not isinstance(step, CommandStep) or step.language != old.step.language or (step.language and not done):
            return scope.entry(step)
        if step.language:
            step = split_statements(step, 0, getattr(old, "dialect", step.language))
        before, after = ([command.text for command in each.commands] for each in (old.step, step))
        if isinstance(old, CommandEntry) and before == after and not step.language:
            return CommandEntry(scope, step, done, old.output, old.agreed)
        # It goes on after the last command that has run, and asks for consent to what is now there.
        last = counterpart(before, after, done - 1) if done else -1
        if last is None and (last := counterpart(before, after, done)) is not None:
            last -= 1
        if last is None:
            raise Failure(f"the command at line {old.step.commands[done].line} cannot be found in the edited file")
        return (ConsoleEntry if step.language else CommandsEntry)(scope, step, last + 1, old.output)

    def _around(self, old: flow.Handler | flow.Cleanup | Rounds, scope: Scope) -> list[Entry]:
        step = self._match(old.scope, old.step)
        if isinstance(old, Rounds):
            if not isinstance(step, ForEachStep):
                raise Failure(f"the loop at line {old.step.line}, where the run stands, is gone from the edited file")
            return [Rounds(scope, step, old.items, old.done)]
        if isinstance(old, flow.Cleanup):
            return [flow.Cleanup(scope, step)] if isinstance(step, AlwaysStep) else []
        return [flow.Handler(scope, step)] if step is not None and step.on_failure is not None else []

    def _new_cleanups(self, old: Scope, scope: Scope) -> list[Entry]:
        known = [self._match(old, step) for step in old.procedure.steps if isinstance(step, AlwaysStep)]
        return [flow.Cleanup(scope, s) for s in scope.procedure.steps if isinstance(s, AlwaysStep) and s not in known]
