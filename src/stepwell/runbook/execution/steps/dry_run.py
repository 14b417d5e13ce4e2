"""The entries that differ in a dry run. With no real output to decide by, it goes every way once."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook import program
from stepwell.runbook.execution.book import saves
from stepwell.runbook.execution.control import flow
from stepwell.runbook.execution.steps import sentences
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.values import variables

UNKNOWN = "(not known in a dry run)"
CALLED = "runbook.called"


class ShownOnly(StepEntry[program.Step]):
    """Code, a model's answer, a check or an ending: each would need real output, or would cut the walk short."""

    def perform(self, services: Services) -> None:
        for name in saves(self.step):
            variables.save(services, name, UNKNOWN)


class BothBranches(sentences.IfEntry):
    def perform(self, services: Services) -> Work[None]:
        services.stack.push(flow.Steps(self.scope, self.step.otherwise or ()))
        if self.step.expression:
            services.stack.push(flow.Steps(self.scope, self.step.body))
        else:
            yield from super().perform(services)


class OneRound(StepEntry[program.ForEachStep]):
    def perform(self, services: Services) -> Work[None]:
        item = UNKNOWN
        with suppress(Failure):
            items = yield from self.evaluate(services, self.step.expression)
            item = items[0] if isinstance(items, list) and items else item
        variables.save(services, self.step.name, item)
        services.stack.push(flow.Steps(self.scope, self.step.body))


class SetIfKnown(sentences.SetEntry):
    def perform(self, services: Services) -> Work[None]:
        try:
            yield from super().perform(services)
        except Failure:
            variables.save(services, self.step.name, UNKNOWN)


class CallOnce(sentences.CallEntry):
    def perform(self, services: Services) -> Work[None]:
        step, called = self.step, services.task.locals.get(CALLED, frozenset())
        if step.save:
            variables.save(services, step.save, UNKNOWN)
        if (callee := f"{self.scope.book.beside(step.file)}#{step.procedure}") in called:
            return services.output.remark("Its steps are shown above.")
        services.task.locals[CALLED] = called | {callee}
        try:
            yield from super().perform(services)
        except Failure as failure:
            services.output.remark(failure.message, "warning")

    def argument(self, services: Services, expression: str) -> Work[Any]:
        try:
            return (yield from super().argument(services, expression))
        except Failure:
            return UNKNOWN

    @property
    def result_name(self) -> str:
        return ""


ENTRIES: Mapping[type, Callable[..., Entry]] = {
    **dict.fromkeys((program.CodeStep, program.ModelStep, program.ExpectStep, program.EndStep), ShownOnly),
    program.IfStep: BothBranches,
    program.ForEachStep: OneRound,
    program.SetStep: SetIfKnown,
    program.CallStep: CallOnce,
    flow.Handler: lambda scope, step: flow.Steps(scope, step.on_failure),
}
