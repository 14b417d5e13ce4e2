"""Sections, calls and lists of steps: the entries that decide what comes next."""

from typing import Any

from stepwell.engine.boundaries import Boundary, Finally, FrameEnd, Try
from stepwell.engine.effects.people import Consent, Doubt
from stepwell.engine.entries import Entry, Work
from stepwell.engine.frames import Variable
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Jump, Signal, Stop
from stepwell.runbook.execution import targets, values
from stepwell.runbook.execution.asking import agreed
from stepwell.runbook.execution.book import Scope, saves, sets
from stepwell.runbook.execution.selection import Selection
from stepwell.runbook.program import AlwaysStep, Step

MAX_CALL_DEPTH = 200


class Steps(Entry):
    """The steps of one list, from `index` on. It stays under the step in progress, where a reload finds its place."""

    def __init__(self, scope: Scope, block: tuple[Step, ...], index: int = 0, picked: Selection | None = None) -> None:
        self.scope = scope
        self.block = block
        self.index = index
        self.picked = picked

    def run(self, services: Services) -> None:
        for index in range(self.index, len(self.block)):
            if self._runs(step := self.block[index]):
                handler = [Handler(self.scope, step)] if step.on_failure is not None else []
                rest = Steps(self.scope, self.block, index + 1, self.picked)
                services.stack.push(self.scope.entry(step), *handler, rest)
                return

    def unwind(self, services: Services, signal: Signal) -> bool:
        return isinstance(signal, Jump) and signal.target.land(self, services)

    def _runs(self, step: Step) -> bool:
        if isinstance(step, AlwaysStep) and self.block is self.scope.procedure.steps:
            return False  # the procedure took it up when it began
        if self.picked is None:
            return not getattr(step, "excluded", False)
        address = self.scope.address(step)
        return address in (self.picked.named if getattr(step, "excluded", False) else self.picked.steps)


class Handler(Try):
    """ "If that fails"."""

    def __init__(self, scope: Scope, step: Step) -> None:
        super().__init__([Steps(scope, step.on_failure or ())])
        self.scope = scope
        self.step = step

    def caught(self, services: Services, failure: Failure) -> None:
        values.lose(services, sets(self.step), saves(self.step))
        super().caught(services, failure)


class Cleanup(Finally):
    """ "Always"."""

    def __init__(self, scope: Scope, step: AlwaysStep) -> None:
        super().__init__([Steps(scope, step.body)])
        self.scope = scope
        self.step = step


class Body(Entry):
    """Lies under a procedure's steps and subsections, and over its clean-ups."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def unwind(self, services: Services, signal: Signal) -> bool:
        return isinstance(signal, Jump) and signal.target.land(self, services)


class Sections(Entry):
    """A procedure's subsections, from `index` on, each in its turn."""

    def __init__(self, scope: Scope, index: int, picked: Selection | None) -> None:
        self.scope = scope
        self.index = index
        self.picked = picked

    def run(self, services: Services) -> Work[None]:
        names = self.scope.procedure.sections
        for index in range(self.index, len(names)):
            section = self.scope.book.scopes[names[index]]
            if (yield from self._comes_up(section, services)):
                services.stack.push(Sections(self.scope, index + 1, self.picked))
                services.enter(section.procedure.id, SectionEnd(), called=False)
                targets.note_new_section(services, section.heading)
                begin(section, services, self.picked)
                return

    def _comes_up(self, section: Scope, services: Services) -> Work[bool]:
        procedure = section.procedure
        if self.picked is not None and procedure.id in self.picked.named:
            return True
        if not procedure.in_turn or (self.picked is not None and not self.picked.enters(section)):
            return False
        if not procedure.conditional or not any(each.procedure.steps for each in section.family()):
            return True
        doubt = Doubt("condition", f'The section "{procedure.title}" may not apply.')
        if agreed((yield from Consent(section.heading, doubts=(doubt,)))):
            return True
        services.output.remark(f'Left out the section "{procedure.title}".')
        return False


class SectionEnd(FrameEnd):
    """Hands the section's variables down, after a failure too: a clean-up further out may need them."""

    def close(self, services: Services) -> None:
        super().close(services)
        for name, variable in self.frame.variables.items():
            services.variables.put(name, variable)


class CallEnd(FrameEnd):
    def __init__(self, save: str) -> None:
        self.save = save

    def returned(self, services: Services, value: Any) -> None:
        services.task.result = value
        if self.save and value is None:
            values.lose(services, (self.save,), (self.save,))
        elif self.save:
            values.save(services, self.save, value)


class StopsHere(Boundary):
    """ "Stop." ends the runbook, and not the script, or the other hosts, around it."""

    def unwind(self, services: Services, signal: Signal) -> bool:
        return isinstance(signal, Stop)


def begin(scope: Scope, services: Services, picked: Selection | None = None) -> None:
    """Push a procedure, in the frame that is on top."""
    steps = scope.procedure.steps
    # Wherever an Always stands among the steps, it covers a failure in any of them. Several run in document order.
    taken = picked is None or picked.takes(scope)
    cleanups = [Cleanup(scope, step) for step in steps if isinstance(step, AlwaysStep) and taken]
    services.stack.push(Steps(scope, steps, 0, picked), Sections(scope, 0, picked), Body(scope), *cleanups)


def call(scope: Scope, services: Services, arguments: dict[str, Variable], save: str = "") -> None:
    if services.task.frame.depth >= MAX_CALL_DEPTH:
        raise Failure(
            f"calls are nested more than {MAX_CALL_DEPTH} deep: does {scope.procedure.id} call itself forever?"
        )
    services.enter(scope.procedure.id, CallEnd(save))
    for name, variable in arguments.items():
        services.variables.put(name, variable)
    values.found(services, arguments)
    begin(scope, services)
