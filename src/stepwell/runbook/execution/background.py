"""Start, Wait for and Stop: a runbook's use of the engine's tasks."""

from dataclasses import replace

from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services, verdict
from stepwell.engine.signals import Failure
from stepwell.engine.traps import Join
from stepwell.runbook.execution import values
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.commands import CommandsEntry
from stepwell.runbook.execution.started import collect, start
from stepwell.runbook.execution.steps import StepEntry
from stepwell.runbook.program import CommandStep, TaskStep, walk


def task_entry(scope: Scope, step: TaskStep) -> Entry:
    if step.action != "start":
        return FinishEntry(scope, step)
    assert step.body
    if not isinstance(started := step.body[0], CommandStep):
        return StartEntry(scope, step)
    # Its output is kept only if a step will ask for it: a log that is followed for an hour has no end.
    others = (each for procedure in scope.book.program.procedures for each in walk(procedure.steps))
    asked = next(
        (each.save for each in others if isinstance(each, TaskStep) and each.name == step.name and each.save), ""
    )
    doubts = tuple(dict.fromkeys(step.doubts + started.doubts))
    started = replace(started, id=step.id, text=step.text, prose=step.prose, doubts=doubts, save=started.save or asked)
    return CommandsEntry(scope, replace(started, name=step.name, background=True))


class StartEntry(StepEntry[TaskStep]):
    def perform(self, services: Services) -> None:
        assert self.step.body
        (call,) = self.step.body
        start(services, self.scope.entry(call), self.step.name, getattr(call, "save", "") or self.step.save)


class FinishEntry(StepEntry[TaskStep]):
    def perform(self, services: Services) -> Work[None]:
        name, stopping = self.step.name, self.step.action == "stop"
        tasks, saved, _ = collect(services, name)
        if stopping:
            for task in tasks:  # there are none if a clean-up comes before the start was reached
                services.tasks.kill(task)
        for task in tasks:
            yield Join(task)
        if stopping:
            return
        if not tasks:
            raise Failure(f"{name} was never started")
        for task in tasks:
            result, error = verdict(task.signal)
            if result != "success":
                place = task.failed_state.place if task.failed_state else task.place
                where = f" at {place.location}" if place else ""
                raise Failure(f"{name} failed{where}: {error}" if error else f"{name} was {result}", "tool")
        if (saved := self.step.save or saved) and tasks[-1].result is not None:
            values.save(services, saved, tasks[-1].result)
