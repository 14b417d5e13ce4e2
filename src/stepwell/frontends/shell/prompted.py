"""A terminal session with a prompt, above which a run's other tasks go on printing."""

import asyncio

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.application.current import set_app

from stepwell.frontends.shell.readers import Editor, Pipe
from stepwell.frontends.terminal.session import Session
from stepwell.service.events import Record
from stepwell.service.runs import Attendees

REDRAW_SECONDS = 0.05


class PromptedSession(Session):
    def __init__(self) -> None:
        super().__init__()
        self.reader: Editor | Pipe = Pipe()
        self._held: list[Record] = []  # what happened while a line was being typed

    @property
    def attendees(self) -> Attendees:
        return super().attendees._replace(listener=self._show)

    async def read_line(self, prompt: str) -> str:
        """Raises EOFError at the end of the input."""
        self._show_held()
        try:
            return await self.reader.read(prompt)
        finally:
            self._show_held()

    def _show(self, record: Record) -> None:
        if not (isinstance(self.reader, Editor) and self.reader.session.app.is_running):
            self.display(record)
            return
        if not self._held:
            asyncio.get_running_loop().call_later(REDRAW_SECONDS, self._show_above_prompt, self.reader)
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
