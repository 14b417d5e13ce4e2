"""An expression or a shell command, typed in a paused run."""

from stepwell.engine.effects.shell import RunShell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.values import variables


class Evaluate(Entry):
    def __init__(self, expression: str) -> None:
        self.expression = expression

    def run(self, services: Services) -> Work[None]:
        services.task.result = yield from variables.evaluate(services, self.expression)


class RunHere(Entry):
    def __init__(self, command: str) -> None:
        self.command = command

    def run(self, services: Services) -> Work[None]:
        if (opener := targets.missed_opener(services)) is not None:
            raise Failure(f"the run stands in the shell of `{opener}`, which was not opened")
        shell = services.task.shell
        assigns = tuple(word.partition("=")[0] for word in self.command.split() if "=" in word)
        request = RunShell(ShellText.of(self.command), shell, variables.shared(services), shell.where, assigns=assigns)
        result = yield from request
        variables.absorb(services, result.changes)
        if result.failed:
            raise Failure(result.note or f"exit status {result.status}", "tool", result.status)
