"""The conversation: wait until the run stands still, show where, and take a command."""

import asyncio
import time
from contextlib import nullcontext, suppress

from stepwell.frontends.debug_prompt import commands, views
from stepwell.frontends.debug_prompt.completion import DebugCompleter
from stepwell.frontends.debug_prompt.controls import Controls
from stepwell.frontends.debug_prompt.focus import Focus
from stepwell.frontends.shell.readers import Editor, MaskedHistory
from stepwell.frontends.terminal.display import MAIN
from stepwell.frontends.terminal.session import handle_signals
from stepwell.frontends.terminal.summary import summarize
from stepwell.service.debugging import CODE_MARKS, NOT_UNDONE, Asking, Debugger, Refused
from stepwell.service.errors import BadInput
from stepwell.service.events import AskText, AskWhere, Choose, Consent, Record, Recover, Remarked, Settled
from stepwell.service.lines import registry_of
from stepwell.service.listing.sources import Sources
from stepwell.service.progress import omissions_of

PROMPT = "(stepwell) "
GREETING = "Nothing has run yet. n goes to the first step, c runs on, and help lists the commands."
ENDED = "The run has ended with status {}. You can look around, reset or quit."
UNDER_WAY = "Its command is still running: n or c waits for it, and 'interrupt' stops it."
DOUBLE_TAP = 1.0  # seconds, within which a second Ctrl-C does not stop the command


class DebugSession(Controls):
    def __init__(self) -> None:
        super().__init__()
        self._paused_at = time.monotonic()
        self._awaited: int | None = None  # the request of a command that has outlasted a pause
        self._stops = 0
        self._shown: tuple[int, int, int] | None = None  # which stop, view of the past and question

    async def debug(self, debugger: Debugger, resumed: bool) -> int:
        """Returns the exit status. However this ends, the run is left as it stands."""
        self.debugger, run = debugger, debugger.run
        self._sources = Sources(run, resumed)
        self.focus = Focus(debugger, self.screen, self._sources)
        if self.keyboard is not None:
            history = MaskedHistory(run.store.home / "debug-history", self._without_secrets)
            self.reader = Editor(history, DebugCompleter(debugger, self.focus), registry_of(run))
        debugger.fills_forms = self.keyboard is not None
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
            self._discard_typed()  # an `n` too many was meant for the past, where it runs nothing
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
        if task.upcoming is not None:  # to step onto it is consent, so what the page says of it comes first
            self.display.show_prose(task.id, task.upcoming)
        self.focus.show_place({"breakpoint": "breakpoint", "pause": "paused"}.get(debugger.reason, ""))
        if (place := task.upcoming) is not None:
            self.display.announced = place.file, place.line
        elif getattr(task.waiting_for, "touches_world", False):
            self._awaited = task.request
            self.screen.say(self.screen.style(UNDER_WAY, fg="yellow"))
        elif not debugger.run.machine.started:
            self.screen.say(self.screen.style(GREETING, dim=True))

    def _show_question(self, asking: Asking, watched: bool) -> Asking | None:
        """A person who has `watched` the main task get there has just seen its step."""
        question = asking.prompt.question
        if self._evaluation is None and (isinstance(question, Recover) or asking.prompt.task != MAIN or not watched):
            self.focus.show_place()
        if self.keyboard is not None and (isinstance(question, AskText | AskWhere | Choose) or asking.prompt.fields):
            return asking
        if isinstance(question, Consent | Recover) and question.risk == "destroy":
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
        assigned = commands.ASSIGNMENT.fullmatch(argument.strip()) if word in ("set", ":change") else None
        if assigned and vault.is_secret(assigned[1].strip("<>")):
            return f"{word} {assigned[1]} ="
        asked = self.shown_question and self.shown_question.prompt.question
        if word in ("answer", "manual") and getattr(asked, "secret", False):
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

    def _summarize(self) -> None:
        run = self.debugger.run
        if run.closed is not None and not self._summarized:
            self._summarized, seconds = True, time.monotonic() - self._began
            runbook, omissions = run.launch.program is not None, omissions_of(run.store, run.info)
            summarize(self.display, run.closed, run.info.id, seconds, run.usage, runbook, "debug --resume", omissions)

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
