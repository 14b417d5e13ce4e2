"""Start, Wait for and Stop: a runbook's use of the engine's tasks."""

from dataclasses import replace

from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.engine.traps import Join
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.control.tasks import collect, restart, start, wait
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.steps.commands import CommandsEntry
from stepwell.runbook.execution.values import variables
from stepwell.runbook.program import CommandStep, TaskStep


def task_entry(scope: Scope, step: TaskStep) -> Entry:
    if step.action != "start":
        return FinishEntry(scope, step)
    assert step.body
    if not isinstance(started := step.body[0], CommandStep):
        return StartEntry(scope, step)
    # Its output is kept only if a step will ask for it: a log that is followed for an hour has no end.
    others = (each for each in scope.book.steps.values() if isinstance(each, TaskStep))
    asked = next((each.save for each in others if each.name == step.name and each.save), "")
    doubts = tuple(dict.fromkeys(step.doubts + started.doubts))
    started = replace(started, id=step.id, text=step.text, doubts=doubts, save=started.save or asked)
    started = replace(started, prose=step.prose, prose_lines=step.prose_lines)
    return CommandsEntry(scope, replace(started, name=step.name, background=True))


class StartEntry(StepEntry[TaskStep]):
    def perform(self, services: Services) -> None:
        assert self.step.body
        (call,) = self.step.body
        start(services, self.scope.entry(call), self.step.name, getattr(call, "save", "") or self.step.save)


class FinishEntry(StepEntry[TaskStep]):
    def perform(self, services: Services) -> Work[None]:
        name = self.step.name
        tasks = collect(services, name).tasks
        if self.step.action == "stop":
            for task in tasks:  # there are none if a clean-up comes before the start was reached
                services.tasks.kill(task)
            for task in tasks:
                yield Join(task)
            return
        if not tasks:
            raise Failure(f"{name} was never started")
        yield from wait(services, name, tasks)
        if (saved := self.step.save or collect(services, name).save) and tasks[-1].result is not None:
            variables.save(services, saved, tasks[-1].result)

    def retry(self, services: Services) -> None:
        restart(services, self.step.name)
