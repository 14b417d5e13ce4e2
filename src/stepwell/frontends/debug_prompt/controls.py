"""What the prompt's commands act on: the debugger, the frame in view, and the terminal."""

import asyncio
import time
from typing import Any

from stepwell.frontends.debug_prompt import views
from stepwell.frontends.debug_prompt.focus import Focus
from stepwell.frontends.shell.prompted import PromptedSession
from stepwell.frontends.shell.readers import Editor
from stepwell.frontends.terminal.display import Display
from stepwell.service.debugging import Asking, Debugger, Evaluation, Refused
from stepwell.service.errors import Halt
from stepwell.service.events import Reply
from stepwell.service.listing.sources import Sources

WIDEST_LINE = 100  # of a value, before it is spread over several


class Controls(PromptedSession):
    debugger: Debugger
    focus: Focus
    _sources: Sources

    def __init__(self) -> None:
        super().__init__()
        self.shown_question: Asking | None = None  # an answer goes to this one or to none
        self._began = time.monotonic()
        self._news = asyncio.Event()
        self._summarized = False
        self._evaluation: tuple[str, asyncio.Task[Evaluation]] | None = None
        self._text_prompt: asyncio.Task[Any] | None = None

    def evaluate(self, text: str) -> None:
        """It goes on beside the conversation, since it may have a question of its own."""
        if self._evaluation is not None:
            raise Refused("what you typed before is waiting for an answer")
        work = asyncio.create_task(self.debugger.evaluate(text, self.focus.frame))
        work.add_done_callback(lambda _: self._news.set())
        self._evaluation = text, work

    def show_value(self, value: Any) -> None:
        text = views.literal(value)
        if isinstance(value, str) and "\n" in value:
            text = value
        elif len(text) > WIDEST_LINE:
            text = views.literal(value, indent=2)
        self.screen.say(self.screen.style(text))

    async def reset(self, reload: bool) -> None:
        old, unfinished = self.debugger.run, self.debugger.run.closed is None
        self.display, self._began, self._summarized = Display(self.screen), time.monotonic(), False
        await self.debugger.reset(reload=reload)
        if unfinished:
            self.screen.say(self.screen.style(f"Run {old.info.id} is left as it stood. Nothing is undone.", dim=True))
        self._sources.follow_reset(self.debugger.run, reload)
        self.introduce(self.debugger.run)

    async def ask_for_text(self, asking: Asking) -> None:
        """As `run` asks, and so with a secret unseen. Ctrl-C or Ctrl-D leaves the question open."""
        assert self.keyboard is not None and self.person is not None
        self._discard_typed()  # an `n` that was typed ahead is no host's name
        self._text_prompt = typing = asyncio.create_task(self.person.ask(asking.prompt))
        try:
            async with self.keyboard.recall():
                await asyncio.wait([typing])
        finally:
            self._text_prompt = None
            typing.cancel()
        if typing.cancelled() or isinstance(typing.exception(), Halt):
            self.screen.say(f"\n  The question stays open:  {views.choices(asking.prompt)}")
        else:
            self.reply(asking, typing.result())

    def reply(self, asking: Asking, reply: Reply) -> None:
        self.debugger.answer(reply.action, reply.text, asking.id, values=reply.values)

    def _discard_typed(self) -> None:
        if self.keyboard is not None and isinstance(self.reader, Editor):
            self.keyboard.discard_typed()
            self.reader.discard_typed()
