"""The conversation: wait until the run stands still, show where, and take a command."""

import asyncio
import time
from contextlib import nullcontext, suppress
from typing import Any

from stepwell.debugger import Debugger, Refused
from stepwell.debugger.debugger import Asking
from stepwell.debugger.evaluating import CODE_MARKS, Evaluation
from stepwell.debugger.state import NOT_UNDONE
from stepwell.engine.effects.people import AskText, AskWhere, Consent, Recover
from stepwell.engine.notices import Remarked
from stepwell.engine.text import BadInput
from stepwell.frontends.debug_prompt import commands, views
from stepwell.frontends.debug_prompt.completion import DebugCompleter
from stepwell.frontends.debug_prompt.focus import Focus
from stepwell.frontends.debug_prompt.sources import Sources
from stepwell.frontends.shell.prompted import PromptedSession
from stepwell.frontends.shell.readers import Editor, MaskedHistory, registry_of
from stepwell.frontends.terminal.display import MAIN, Display
from stepwell.frontends.terminal.session import handle_signals
from stepwell.frontends.terminal.summary import summarize
from stepwell.runtime.driver import Halt
from stepwell.store.events import Record, Settled

PROMPT = "(stepwell) "
GREETING = "Nothing has run yet. n goes to the first step, c runs on, and help lists the commands."
ENDED = "The run has ended with status {}. You can look around, reset or quit."
UNDER_WAY = "Its command is still running: n or c waits for it, and 'interrupt' stops it."
DOUBLE_TAP = 1.0  # seconds, within which a second Ctrl-C does not stop the command
WIDEST_LINE = 100  # of a value, before it is spread over several


class DebugSession(PromptedSession):
    debugger: Debugger
    focus: Focus

    def __init__(self) -> None:
        super().__init__()
        self.shown_question: Asking | None = None  # an answer goes to this one or to none
        self._began = self._paused_at = time.monotonic()
        self._awaited: int | None = None  # the request of a command that has outlasted a pause
        self._news = asyncio.Event()
        self._stops = 0
        self._shown: tuple[int, int, int] | None = None  # which stop, view of the past and question
        self._summarized = False
        self._evaluation: tuple[str, asyncio.Task[Evaluation]] | None = None
        self._text_prompt: asyncio.Task[Any] | None = None

    async def debug(self, debugger: Debugger, resumed: bool) -> int:
        """Returns the exit status. However this ends, the run is left as it stands."""
        self.debugger, run = debugger, debugger.run
        self._sources = Sources(run, resumed)
        self.focus = Focus(debugger, self.screen, self._sources)
        if self.keyboard is not None:
            history = MaskedHistory(run.store.home / "debug-history", self._without_secrets)
            self.reader = Editor(history, DebugCompleter(debugger, self.focus), registry_of(run))
        debugger.on_stop.append(self._stopped)
        self.introduce(run, resumed)
        self._conversation = asyncio.create_task(self._converse())
        handle_signals(self._pause, self._leave)
        try:
            with suppress(EOFError, asyncio.CancelledError):
                await self._conversation
        finally:
            await debugger.close()
        self._summarize()
        assert debugger.run.closed is not None
        return debugger.run.closed.exit_status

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

    async def reset(self) -> None:
        old, unfinished = self.debugger.run, self.debugger.run.closed is None
        self.display, self._began, self._summarized = Display(self.screen), time.monotonic(), False
        await self.debugger.reset()
        if unfinished:
            self.screen.say(self.screen.style(f"Run {old.info.id} is left as it stood. Nothing is undone.", dim=True))
        self._sources.forget_called(self.debugger.run)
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
            self.debugger.answer(typing.result().action, typing.result().text, asking.id)

    async def _converse(self) -> None:
        while True:
            try:
                await self._settle()
                if (asking := self._show_news()) is not None:
                    await self.ask_for_text(asking)
                elif (line := await self._read()) and not line.startswith("#"):
                    await commands.perform(self, line)
            except (BadInput, Refused) as refusal:
                self._complain(str(refusal))
                if self.keyboard is None:  # after a breakpoint that was not set, `c` would run what nobody meant
                    self.screen.say("The commands after that one are not read.")
                    return

    async def _settle(self) -> None:
        clock = asyncio.create_task(self.show_elapsed())
        try:
            while self._evaluation and not self._evaluation[1].done() and not self.debugger.evaluation_asks:
                self._news.clear()
                await self._news.wait()
            await self.debugger.stopped()
        finally:
            clock.cancel()
        if self._evaluation is not None and self._evaluation[1].done():
            (text, work), self._evaluation = self._evaluation, None
            value, _, error = work.result()  # its output has been shown as it came
            if error:
                self._complain(error)
            elif not text.startswith(CODE_MARKS):
                self.show_value(value)

    def _show_news(self) -> Asking | None:
        """Returns a new question that is to be answered by typing a text."""
        debugger, past, asking = self.debugger, self.debugger.viewing, self.debugger.asking
        before, self._shown = self._shown, (self._stops, past.seq if past else 0, asking.id if asking else 0)
        if before == self._shown:
            return None
        self.focus.follow()
        self.shown_question, self._awaited = None if past else asking, None
        if past is not None:
            self.focus.show_place("earlier")
            self.screen.say(self.screen.style(f"{NOT_UNDONE}\nn goes forward, and c returns.", fg="yellow"))
            return None
        if before and before[1]:
            self.screen.say(self.screen.style("\nThis is the present again.", fg="yellow"))
        if debugger.run.closed is not None:
            self._summarize()
            self.screen.say(self.screen.style(ENDED.format(debugger.run.closed.exit_status), dim=True))
        elif asking is None:
            self._show_stop()
        else:
            return self._show_question(asking, watched=before is not None and not before[1])
        return None

    def _show_stop(self) -> None:
        debugger, task = self.debugger, self.debugger.task
        self.focus.show_place({"breakpoint": "breakpoint", "pause": "paused"}.get(debugger.reason, ""))
        if (place := task.upcoming) is not None:
            self.display.announced = place.file, place.line
        elif getattr(task.waiting_for, "touches_world", False):
            self._awaited = task.request
            self.screen.say(self.screen.style(UNDER_WAY, fg="yellow"))
        elif not debugger.run.machine.fuel:
            self.screen.say(self.screen.style(GREETING, dim=True))

    def _show_question(self, asking: Asking, watched: bool) -> Asking | None:
        """A person who has `watched` the main task get there has just seen its step."""
        question = asking.prompt.question
        if self._evaluation is None and (isinstance(question, Recover) or asking.prompt.task != MAIN or not watched):
            self.focus.show_place()
        if self.keyboard is not None and isinstance(question, AskText | AskWhere):
            return asking
        if isinstance(question, Consent) and question.risk == "destroy":
            self._discard_typed()  # what was typed before the command was shown cannot be consent to it
        views.question(self.screen, asking.prompt)
        return None

    async def _read(self) -> str:
        debugger = self.debugger
        mode = "failed " if debugger.status == "error" else "asking " if debugger.asking else ""
        prompt = ("past " if debugger.viewing else mode) + PROMPT
        async with self.keyboard.recall() if self.keyboard else nullcontext():
            line = (await self.read_line(prompt)).strip()
        if self.keyboard is None and line:
            self.screen.say(self.screen.style(prompt + self._without_secrets(line), bold=True))
        return line

    def _without_secrets(self, line: str) -> str:
        """The line has yet to be obeyed, so the run does not know the secret that it may bring."""
        vault, (word, _, argument) = self.debugger.run.vault, line.strip().partition(" ")
        assigned = commands.ASSIGNMENT.fullmatch(argument.strip()) if word == "set" else None
        if assigned and vault.is_secret(assigned[1].strip("<>")):
            return f"set {assigned[1]} ="
        if word == "answer" and self.shown_question and getattr(self.shown_question.prompt.question, "secret", False):
            return word
        vault.learn_assignments(line)
        return vault.hide(line)

    def _show(self, record: Record) -> None:
        super()._show(record)
        if (
            isinstance(event := record.event, Settled)
            and event.request == self._awaited
            and self.debugger.status == "paused"
        ):
            super()._show(record._replace(event=Remarked(event.task, "The command has ended. The run stays paused.")))

    def _discard_typed(self) -> None:
        if self.keyboard is not None and isinstance(self.reader, Editor):
            self.keyboard.discard_typed()
            self.reader.discard_typed()

    def _summarize(self) -> None:
        run = self.debugger.run
        if run.closed is not None and not self._summarized:
            self._summarized, seconds = True, time.monotonic() - self._began
            runbook = run.launch.program is not None
            summarize(self.display, run.closed, run.info.id, seconds, run.usage, runbook, resume="debug --resume")

    def _complain(self, text: str) -> None:
        self.screen.say(self.screen.style(f"*** {text}", fg="red"))

    def _stopped(self) -> None:
        self._stops += 1
        self._news.set()

    def _pause(self) -> None:
        """Ctrl-C, other than at the prompt."""
        if self.keyboard is None:
            self._leave("interrupted")
        elif self._text_prompt is not None:
            self._text_prompt.cancel()
        elif self.debugger.status == "running":
            self._paused_at = time.monotonic()
            self.debugger.pause()
        elif self._evaluation or time.monotonic() - self._paused_at > DOUBLE_TAP:
            # Typed code is under way, or a command that asks for a password will not give up the terminal.
            with suppress(Refused):
                self.debugger.interrupt()

    def _leave(self, message: str) -> None:
        self.debugger.run.leave(message)
        self._conversation.cancel()
