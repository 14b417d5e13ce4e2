"""A terminal session in which the person also supplies the program, a line at a time."""

import asyncio

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.application.current import set_app

from stepwell.engine.effects.people import AskText, Reply
from stepwell.frontends.shell.readers import Editor, Pipe
from stepwell.frontends.terminal.session import Session
from stepwell.runs.driver import Halt
from stepwell.runs.events import Record
from stepwell.runs.questions import Prompt
from stepwell.runs.run import Attendance, Run

GREETING = r"Type \help for the commands, and Ctrl-D to leave."
REDRAW_SECONDS = 0.05


class ShellSession(Session):
    sees_all = False

    def __init__(self) -> None:
        super().__init__()
        self._reader: Editor | Pipe = Pipe()
        self._held: list[Record] = []  # what background tasks did while a line was being typed

    @property
    def attendance(self) -> Attendance:
        return super().attendance._replace(person=self, listener=self._show)

    def introduce(self, run: Run, resumed: bool = False) -> None:
        super().introduce(run, resumed)
        self._run = run
        if self.keyboard is not None:
            self._reader = Editor(run)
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
        self._show_held()
        try:
            return Reply("answer", await self._reader.read(prompt))
        except EOFError:
            return Reply("quit")
        finally:
            self._show_held()

    def _show(self, record: Record) -> None:
        if not (isinstance(self._reader, Editor) and self._reader.session.app.is_running):
            self.display(record)
            return
        if not self._held:
            asyncio.get_running_loop().call_later(REDRAW_SECONDS, self._show_above_prompt, self._reader)
        self._held.append(record)

    def _show_above_prompt(self, editor: Editor) -> None:
        if self._held:
            with set_app(editor.session.app):
                run_in_terminal(self._show_held)

    def _show_held(self) -> None:
        held, self._held = self._held, []
        for record in held:
            self.display(record)
        if self.keyboard is not None:
            self.screen.say(end="")  # the prompt would erase a line that was left open

    def _interrupt(self, run: Run) -> None:
        if self.keyboard is None:
            run.leave()
        else:
            run.interrupt()
