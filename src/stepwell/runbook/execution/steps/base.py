"""What every kind of step has in common."""

from typing import Any, Generic, TypeVar

from stepwell.engine.effects.people import Consent, Doubt
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Skip
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope, saves, sets
from stepwell.runbook.execution.values import inputs, variables
from stepwell.runbook.program import Step

S = TypeVar("S", bound=Step)


class StepEntry(Entry, Generic[S]):
    place: Place

    def __init__(self, scope: Scope, step: S) -> None:
        self.scope = scope
        self.step = step
        self.place = scope.place(step)
        self.assigns = saves(step)

    def run(self, services: Services) -> Work[None]:
        try:
            yield from self.permission(services)
            yield from self.perform(services) or ()
        except Skip:
            self.skip(services)
            raise

    def permission(self, services: Services) -> Work[None]:
        """Raises Skip if the step is to be left out."""
        if doubts := self.doubts():
            insist((yield from Consent(self.place, doubts=doubts)))

    def doubts(self) -> tuple[Doubt, ...]:
        return self.step.doubts

    def perform(self, services: Services) -> Work[None] | None:
        raise NotImplementedError

    def skip(self, services: Services) -> None:
        variables.lose(services, sets(self.step), saves(self.step))

    def supply(self, services: Services, result: str) -> None:
        for name in saves(self.step):
            variables.save(services, name, result)

    def evaluate(self, services: Services, expression: str) -> Work[Any]:
        yield from inputs.require(services, self.scope.book, self.place, variables.mentioned(expression))
        return (yield from variables.evaluate(services, expression))

    def test(self, services: Services, expression: str) -> Work[bool]:
        from stepwell.runbook.expressions import holds

        return holds((yield from self.evaluate(services, expression)))

    def fill(self, services: Services, message: str) -> Work[str]:
        yield from inputs.require(services, self.scope.book, self.place, set(variables.referred(message)))
        return (yield from variables.fill_message(services, message))
