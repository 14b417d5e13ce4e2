"""Start, Wait for and Stop: a runbook's use of the engine's tasks."""

from dataclasses import replace

from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services, verdict
from stepwell.engine.signals import Failure
from stepwell.engine.traps import Join
from stepwell.runbook.execution import values
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.execution.commands import STARTED, CommandsEntry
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
        task = services.tasks.fork([self.scope.entry(call)], self.step.name, daemon=True)
        saved = getattr(call, "save", "") or self.step.save
        services.task.locals[STARTED] = services.task.locals.get(STARTED, {}) | {task.name: (task, saved)}


class FinishEntry(StepEntry[TaskStep]):
    def perform(self, services: Services) -> Work[None]:
        name, stopping = self.step.name, self.step.action == "stop"
        task, saved = services.task.locals.get(STARTED, {}).get(name, (None, ""))
        if task is None:
            if not stopping:
                raise Failure(f"{name} was never started")
            return  # a clean-up may come before the start was reached
        if stopping:
            services.tasks.kill(task)
        yield Join(task)
        result, error = verdict(task.signal)
        if stopping:
            return
        if result != "success":
            raise Failure(f"{name} failed: {error}" if error else f"{name} was {result}", "tool")
        if (saved := self.step.save or saved) and task.result is not None:
            values.save(services, saved, task.result)
