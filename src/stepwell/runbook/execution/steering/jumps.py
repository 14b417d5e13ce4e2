"""Going on at another step, as a person asks."""

from collections.abc import Iterable

from stepwell.engine.boundaries import Resignal
from stepwell.engine.entries import Entry
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Jump
from stepwell.runbook.execution.book import Book, Scope
from stepwell.runbook.execution.control import flow, selection
from stepwell.runbook.program import ChoiceStep, IfStep, Step


class Landing:
    """Where a jump goes. The clean-ups of the procedures that it leaves run on the way."""

    def __init__(self, scope: Scope, step: Step | None, asks: bool = False) -> None:
        self.scope = scope
        self.step = step
        self.asks = asks  # the section's own question, or its choice

    def entries(self, at: Entry) -> list[Entry] | None:
        """What goes on from this entry to the target, if it can be reached from there."""
        if not isinstance(at, flow.Steps | flow.Body) or at.scope.book is not self.scope.book:
            return None
        same = at.scope.procedure is self.scope.procedure
        if isinstance(at, flow.Steps):
            return self._within(at.block) if same and self.step is not None else None
        if same and self.asks:
            return None
        if same:
            own = self.scope.procedure.steps
            steps: list[Entry] | None = self._within(own) if self.step else [flow.Steps(self.scope, own)]
            return [*steps, flow.Sections(self.scope, 0, None), at] if steps else None
        if all(member.procedure is not self.scope.procedure for member in at.scope.family()):
            return None
        if self.step is not None and not self._in_turn(self.scope.procedure.steps):
            return None
        return [flow.Sections(at.scope, 0, selection.onward(self.scope, self.step, self.asks)), at]

    def land(self, at: Entry, services: Services) -> bool:
        entries = self.entries(at)
        services.stack.push(*entries or ())
        return entries is not None

    def _within(self, block: tuple[Step, ...]) -> list[Entry] | None:
        """A jump may go into a branch or an alternative, but a loop's or a target's steps mean nothing alone."""
        for index, step in enumerate(block):
            if step is self.step:
                return [flow.Steps(self.scope, block, index)]
            for branch in (step.body, step.otherwise or ()) if isinstance(step, IfStep) else ():
                if inner := self._within(branch):
                    return [*inner, flow.Steps(self.scope, block, index + 1)]
            for option in step.options if isinstance(step, ChoiceStep) else ():
                if inner := self._within(option.body):
                    return [*inner, flow.Prose(self.scope.passage(option)), flow.Steps(self.scope, block, index + 1)]
        return None

    def _in_turn(self, block: tuple[Step, ...]) -> bool:
        """Whether nothing but choices stands around the step."""
        options = (option for step in block if isinstance(step, ChoiceStep) for option in step.options)
        return any(step is self.step for step in block) or any(self._in_turn(option.body) for option in options)


def current_book(stack: Iterable[Entry]) -> Book:
    book = next((entry.scope.book for entry in stack if isinstance(entry, flow.Body)), None)
    if book is None:
        raise Failure("there is no jumping from here")
    return book


def reachable(stack: Iterable[Entry], landing: Landing) -> Landing:
    entries = list(stack)
    if any(isinstance(entry, Resignal) for entry in entries):
        raise Failure("there is no jumping from here")
    if not any(landing.entries(entry) for entry in entries):
        name = landing.scope.address(landing.step) if landing.step else landing.scope.procedure.id
        raise Failure(f"cannot jump into the middle of a loop, a target or a handler: {name}")
    return landing


def find_landing(stack: Iterable[Entry], name: str) -> Landing:
    entries = list(stack)
    return reachable(entries, Landing(*current_book(entries).locate(name)))


class JumpTo(Entry):
    def __init__(self, name: str) -> None:
        self.name = name

    def rehearse(self, stack: Iterable[Entry]) -> None:
        find_landing(stack, self.name)

    def run(self, services: Services) -> None:
        raise Jump(find_landing(services.stack, self.name))
