"""A terminal session in which the person also supplies the program, a line at a time."""

from stepwell.frontends.shell.completion import LineCompleter
from stepwell.frontends.shell.prompted import PromptedSession
from stepwell.frontends.shell.readers import Editor, MaskedHistory
from stepwell.service.errors import Halt
from stepwell.service.events import AskText, Prompt, Reply
from stepwell.service.lines import registry_of, variable_names
from stepwell.service.runs import Attendees, Run

GREETING = r"Type \help for the commands, and Ctrl-D to leave."


class ShellSession(PromptedSession):
    sees_all = False
    fills_forms = False

    @property
    def attendees(self) -> Attendees:
        return super().attendees._replace(person=self)

    def introduce(self, run: Run, resumed: bool = False) -> None:
        super().introduce(run, resumed)
        self._run = run
        if self.keyboard is not None:
            history, registry = MaskedHistory(run.store.home / "shell-history", run.vault.hide), registry_of(run)
            self.reader = Editor(history, LineCompleter(registry, lambda: variable_names(run)), registry)
            self.screen.say(self.screen.style(GREETING, dim=True))

    async def ask(self, prompt: Prompt) -> Reply:
        question = prompt.question
        if isinstance(question, AskText) and question.kind == "line":
            return await self._next_line(question.prompt)
        if self.person is None:
            return self._run.policy.unattended(question)
        try:
            return await self.person.ask(prompt)
        except Halt:  # Ctrl-D at a runbook's question leaves the runbook, and not the shell
            return Reply(question.actions[-1])

    async def _next_line(self, prompt: str) -> Reply:
        try:
            return Reply("answer", await self.read_line(prompt))
        except EOFError:
            return Reply("quit")

    def _interrupt(self, run: Run) -> None:
        if self.keyboard is None:
            run.leave()
        else:
            run.interrupt()
