"""What happens to a failure that nothing catches. The choice is an effect, and each answer only pushes or unwinds."""

from typing import TYPE_CHECKING

from stepwell.engine.effects.people import Recover
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place
from stepwell.engine.signals import Abort, Failure
from stepwell.engine.tasks import Task

if TYPE_CHECKING:
    from stepwell.engine.services import Services


class Recovery(Entry):
    def __init__(self, failed: Entry, failure: Failure, where: Place | None) -> None:
        self.failed = failed
        self.failure = failure
        self.where = where

    def run(self, services: "Services") -> Work[None]:
        choice = yield from Recover(self.failure, self.where, self.failed.editable)
        match choice.action:
            case "retry":
                services.stack.push(self.failed)
            case "edit":
                try:
                    services.stack.push(self.failed.edited(choice.text))
                except Failure as refusal:
                    services.output.remark(refusal.message, "error")
                    services.stack.push(self)
            case "skip":
                self.failed.skip(services)
            case "manual":
                self.failed.supply(services, choice.text)
            case _:
                raise Abort(self.failure)


class Wreck:
    """A task as it stood before an abort unwound it, from which a failed run is resumed."""

    def __init__(self, task: Task, first: Entry | None) -> None:
        self.task = task
        self._entries = [first, *task.stack] if first else list(task.stack)
        self._context = task.frame, task.silenced, task.guard, dict(task.locals), task.place
        self._shell = task.shell

    def restore(self) -> Task:
        task = self.task
        task.stack.replace(self._entries)
        task.frame, task.silenced, task.guard, task.locals, task.place = self._context
        if task.shell.route != self._shell.route:  # else keep what the clean-ups did to it
            task.shell = self._shell
        task.done, task.signal = False, None
        return task
