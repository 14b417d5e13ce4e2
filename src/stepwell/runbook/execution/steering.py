"""Changing a run's course by hand: a jump to another step, or an edited file in place of the old one."""

import json
from collections.abc import Iterable
from dataclasses import replace

from stepwell.engine.boundaries import Resignal, StepEnd
from stepwell.engine.edits import counterpart
from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.recovery import Recovery
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Jump
from stepwell.runbook.execution import flow, selection
from stepwell.runbook.execution.book import Book, Library, Scope
from stepwell.runbook.execution.commands import CommandsEntry
from stepwell.runbook.execution.fleet import HOSTS, Fleet
from stepwell.runbook.execution.running import CommandEntry
from stepwell.runbook.execution.sentences import Rounds
from stepwell.runbook.execution.starting import Begin, Whole
from stepwell.runbook.execution.steps import StepEntry
from stepwell.runbook.program import AlwaysStep, CommandStep, ForEachStep, IfStep, Step, walk
from stepwell.runbook.serial import to_json


class Landing:
    """Where a jump goes. The clean-ups of the procedures that it leaves run on the way."""

    def __init__(self, scope: Scope, step: Step | None) -> None:
        self.scope = scope
        self.step = step

    def entries(self, at: Entry) -> list[Entry] | None:
        """What goes on from this entry to the target, if it can be reached from there."""
        if not isinstance(at, flow.Steps | flow.Body) or at.scope.book is not self.scope.book:
            return None
        same = at.scope.procedure is self.scope.procedure
        if isinstance(at, flow.Steps):
            return self._within(at.block) if same and self.step is not None else None
        if same:
            own = self.scope.procedure.steps
            steps: list[Entry] | None = self._within(own) if self.step else [flow.Steps(self.scope, own)]
            return [*steps, flow.Sections(self.scope, 0, None), at] if steps else None
        if all(member.procedure is not self.scope.procedure for member in at.scope.family()):
            return None
        if self.step is not None and selection.outermost(self.scope, self.step) is not self.step:
            return None
        return [flow.Sections(at.scope, 0, selection.onward(self.scope, self.step)), at]

    def land(self, at: Entry, services: Services) -> bool:
        entries = self.entries(at)
        services.stack.push(*entries or ())
        return entries is not None

    def _within(self, block: tuple[Step, ...]) -> list[Entry] | None:
        """A jump may go into a branch, but into no loop or target: their steps mean nothing outside them."""
        for index, step in enumerate(block):
            if step is self.step:
                return [flow.Steps(self.scope, block, index)]
            for branch in (step.body, step.otherwise or ()) if isinstance(step, IfStep) else ():
                if inner := self._within(branch):
                    return [*inner, flow.Steps(self.scope, block, index + 1)]
        return None


def find_landing(stack: Iterable[Entry], name: str) -> Landing:
    entries = list(stack)
    book = next((entry.scope.book for entry in entries if isinstance(entry, flow.Body)), None)
    if book is None or any(isinstance(entry, Resignal) for entry in entries):
        raise Failure("there is no jumping from here")
    landing = Landing(*book.locate(name))
    if not any(landing.entries(entry) for entry in entries):
        raise Failure(f"cannot jump into the middle of a loop, a target or a handler: {name}")
    return landing


class JumpTo(Entry):
    def __init__(self, name: str) -> None:
        self.name = name

    def rehearse(self, stack: Iterable[Entry]) -> None:
        find_landing(stack, self.name)

    def run(self, services: Services) -> None:
        raise Jump(find_landing(services.stack, self.name))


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
        return flow.Sections(scope, index, self._picked(old.picked, old.scope))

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
        if not isinstance(step, CommandStep):
            return scope.entry(step)
        before, after = ([command.text for command in each.commands] for each in (old.step, step))
        if isinstance(old, CommandEntry) and before == after:
            return CommandEntry(scope, step, done, old.output)
        # It goes on after the last command that has run, and asks for consent to what is now there.
        last = counterpart(before, after, done - 1) if done else -1
        if last is None and (last := counterpart(before, after, done)) is not None:
            last -= 1
        if last is None:
            raise Failure(f"the command at line {old.step.commands[done].line} cannot be found in the edited file")
        return CommandsEntry(scope, step, last + 1, old.output)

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
