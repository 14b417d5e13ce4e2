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
    def __init__(self, failed: Entry, failure: Failure, where: Place | None, again: bool = False) -> None:
        self.failed = failed
        self.failure = failure
        self.where = where
        self.again = again

    def run(self, services: "Services") -> Work[None]:
        choice = yield from Recover(self.failure, self.where, self.failed.editable, self.again)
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
        if isinstance(first, Recovery):
            first = Recovery(first.failed, first.failure, first.where, again=True)
        self.entries = [first, *task.stack] if first else list(task.stack)
        self.frame = task.frame
        self.place = first.where if isinstance(first, Recovery) else task.place
        self._context = task.silenced, task.guard, dict(task.locals)
        self._shell = task.shell

    def restore(self, task: Task) -> None:
        task.stack.replace(self.entries)
        task.frame, task.place = self.frame, self.place
        task.silenced, task.guard, task.locals = self._context
        if task.shell.route != self._shell.route:  # else keep what the clean-ups did to it
            task.shell = self._shell
        task.done, task.signal, task.wreck = False, None, None
