"""What happens to a failure that nothing catches. The choice is an effect, and each answer only pushes or unwinds."""

from stepwell.engine.effects.people import Consent, Doubt, Recover
from stepwell.engine.effects.shell import ShellVariable
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Abort, Failure
from stepwell.engine.tasks import FailedState, Task


class Recovery(Entry):
    def __init__(self, failed: Entry, failure: Failure, where: Place | None, again: bool = False) -> None:
        self.failed = failed
        self.failure = failure
        self.where = where
        self.again = again

    def run(self, services: Services) -> Work[None]:
        failed = self.failed
        question = Recover(self.failure, self.where, failed.editable, self.again, failed.assigns, risk=failed.risk)
        choice = yield from question
        match choice.action:
            case "retry":
                if choice.restarts:
                    self.failed.retry(services)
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
            case "repair":
                mended = yield from self._repair(services)
                services.stack.push(self.failed if mended else self)
            case _:
                raise Abort(self.failure)

    def _repair(self, services: Services) -> Work[bool]:
        from stepwell.engine.effects.repair import PlanRepair, Repair

        command, shell, risk = self.failure.command, services.task.shell, self.failed.risk
        lent = {name: ShellVariable(each.text) for name, each in services.variables.visible().items()}
        shell = shell._replace(state=shell.state._replace(variables=lent | dict(shell.state.variables)))
        services.output.remark((yield from PlanRepair(shell)))
        if risk != "read":
            doubt = Doubt("repair", "A repair runs this command many times.")
            reply = yield from Consent(self.where or Place("", 0), command, risk, (doubt,))
            if reply.action not in ("yes", "all"):
                return False
        repaired = yield from Repair(ShellText.of(command), shell)
        services.output.remark(repaired.account, "note" if repaired.success else "error")
        return repaired.success


def cut_off(entry: Entry, message: str, task: Task) -> Recovery:
    """What stands in for an entry that was dropped while under way: it is not run again unasked."""
    if isinstance(entry, Recovery):
        return entry
    return Recovery(entry, Failure(message, "system", interrupted=True, may_have_run=True), task.place)


def failed_state(task: Task, first: Entry | None) -> FailedState:
    """The task as it stands, with this entry on top."""
    if isinstance(first, Recovery):
        first = Recovery(first.failed, first.failure, first.where, again=True)
    entries = (first, *task.stack) if first else tuple(task.stack)
    place = first.where if isinstance(first, Recovery) else task.place
    return FailedState(entries, task.frame, place, task.silenced, task.guard, dict(task.locals), task.shell)
