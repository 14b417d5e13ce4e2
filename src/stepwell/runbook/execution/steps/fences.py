"""Fences in the engine's other languages. What they do to the world is rated as it happens."""

from typing import Literal

from stepwell.engine.boundaries import Boundary
from stepwell.engine.effects.people import Consent, Doubt, Risk
from stepwell.engine.entries import Work
from stepwell.engine.places import Source
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Guard
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.values import variables
from stepwell.runbook.program import CodeStep


class FenceEntry(StepEntry[CodeStep]):
    def perform(self, services: Services) -> None:
        step, task = self.step, services.task
        for name, own in task.shell.state.variables.items():  # one set of variables, in every language
            if own is not None and services.variables.get(name) is None:
                services.variables.set(name, own.value, data=True)
        code = services.entry(Source(step.language, step.code, self.place.file, step.line, {"fence": True}))
        services.stack.push(code, FenceEnd(task.guard, step.save))
        task.guard, task.result = FenceGuard(self.scope, self.step), None


class FenceGuard:
    """Asks for consent to what a fence is about to do."""

    def __init__(self, scope: Scope, step: CodeStep) -> None:
        self.scope = scope
        self.step = step

    def __call__(self, services: Services, kind: Literal["shell", "change"], text: str) -> Work[None]:
        place = services.task.place or self.scope.place(self.step)
        risk, where = self._risk(text) if kind == "shell" else "change", services.task.shell.where
        doubts = (Doubt("here", f"A fence acts on this machine, and not in `{where}`."),) if where else ()
        insist((yield from Consent(place, text, risk, doubts)))

    def _risk(self, text: str) -> Risk:
        try:
            risks = {command.risk for command in self.scope.book.library.analyse(text, self.step.line)}
        except Failure:
            return "change"
        return "destroy" if "destroy" in risks else "change" if "change" in risks else "read"


class FenceEnd(Boundary):
    def __init__(self, guard: Guard | None, save: str) -> None:
        self.guard = guard
        self.save = save

    def close(self, services: Services) -> None:
        services.task.guard = self.guard

    def run(self, services: Services) -> None:
        self.close(services)
        if self.save:
            variables.save(services, self.save, services.task.result)
