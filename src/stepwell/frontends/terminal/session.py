"""One run, attended from this terminal or not at all."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable

from stepwell.frontends.terminal import keyboard
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.prompts import TerminalPerson
from stepwell.frontends.terminal.questions import show_unanswered
from stepwell.frontends.terminal.screen import Screen
from stepwell.frontends.terminal.summary import summarize
from stepwell.service.events import Consent, Prompt, Record, Request, RunShell, TaskBegan, TaskEnded
from stepwell.service.progress import Omissions, omissions_of
from stepwell.service.runs import Attendees, Run, missing_callees
from stepwell.service.text import duration

LONG_STEP = 2.0  # seconds
PLAIN_REMINDER = 30  # seconds between "still running" lines, where a line cannot be rewritten


def handle_signals(interrupt: Callable[[], None], leave: Callable[[str], None]) -> None:
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGINT, interrupt)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            loop.add_signal_handler(number, leave, f"stopped by {number.name}")


class Session:
    def __init__(self, as_json: bool = False, dry_run: bool = False) -> None:
        self.screen = Screen(output=2 if as_json else 1)
        self.display = Display(self.screen, ticks=not dry_run)
        self.keyboard = keyboard.Keyboard(self.screen) if keyboard.present() and not dry_run else None
        self.person = TerminalPerson(self.display, self.keyboard) if self.keyboard else None
        self._omissions = Omissions()
        self._json = None
        if as_json:
            from stepwell.frontends.terminal.json_lines import JsonLines

            self._json = JsonLines(lambda: self._omissions.listed())
        self._speaks = self.person is not None or not as_json  # a person needs to see what they are asked about
        self._dry_run = dry_run
        self._questions = 0

    @property
    def attendees(self) -> Attendees:
        if self._json is not None:
            return Attendees(self.person and self._json.announcing(self.person), None, self._hear)
        # Output that is piped on must stay plain, so only then do commands go without a terminal.
        return Attendees(self.person, self.keyboard if sys.stdout.isatty() else None, self._hear)

    def would_ask(self, prompt: Prompt) -> None:
        self._questions += 1
        if self._json is not None:
            self._json.ask(prompt)
            return
        show_unanswered(self.screen, prompt)
        if isinstance(prompt.question, Consent) and prompt.question.command:
            self.display.already_shown(prompt.task, prompt.question.command)

    def _hear(self, record: Record) -> None:
        self._omissions(record)
        if self._json is not None:
            self._json(record)
        if self._speaks:
            self.display(record)
        if type(record.event) is Request and isinstance(effect := record.event.effect, RunShell):
            self._name_the_key(effect)

    def _name_the_key(self, effect: RunShell) -> None:
        if (effect.endless or effect.interactive) and self.attendees.terminal and not effect.background:
            hint = "Ctrl-C ends it, and the run goes on." if effect.endless else "Ctrl-] returns to stepwell."
            self.screen.say("  " + self.screen.style(hint, dim=True))

    def introduce(self, run: Run, resumed: bool = False) -> None:
        if resumed:
            run.journal.secure()
            self._omissions = omissions_of(run.store, run.info)
            self.display.expect_hosts(run.launch.source)
            for record in run.store.notable(run.info, (TaskBegan, TaskEnded)):
                self.display.recall(record.event)
        if self._speaks and (resumed or run.launch.program is not None):
            title = self.screen.style(f"Resuming {run.info.name}" if resumed else run.info.name, bold=True)
            self.screen.say(
                f"{title}  {self.screen.style('dry run' if self._dry_run else f'run {run.info.id}', dim=True)}"
            )
        program = None if resumed else run.launch.program
        for problem in (*program.problems, *missing_callees(run.launch)) if program else ():
            self.screen.say(
                self.screen.style(f"{run.launch.source.file}:{problem.line}: {problem.message}", fg="yellow")
            )

    async def attend(self, run: Run) -> int:
        """Returns the exit status."""
        began = time.monotonic()
        handle_signals(lambda: self._interrupt(run), run.leave)
        if self.person is not None:
            self.person.reveal = run.reveal_secret
        clock = asyncio.create_task(self.show_elapsed())
        try:
            closed = await run.execute()
        finally:
            clock.cancel()
        seconds, runbook = time.monotonic() - began, run.launch.program is not None
        if self._speaks and self._dry_run:
            counts = f"{self.display.results.total()} steps, {self._questions} questions"
            self.screen.say(self.screen.style(f"\n{closed.message or 'Nothing was performed'}: {counts}.", bold=True))
        elif self._speaks:
            summarize(self.display, closed, run.info.id, seconds, run.usage, runbook, omissions=self._omissions)
        return closed.exit_status

    async def show_elapsed(self) -> None:
        reminded = 0.0
        while True:
            await asyncio.sleep(0.5)
            since, now = self.display.busy_since, time.time()
            if since is None or now - since < LONG_STEP or (self.person and self.person.asking):
                continue
            if self.screen.live:
                self.screen.status(f"  running for {duration(now - since)}")
            elif now - max(since, reminded) >= PLAIN_REMINDER:
                self.screen.say(f"  (running for {duration(now - since)})")
                reminded = now

    def _interrupt(self, run: Run) -> None:
        if self.person is None or self.person.asking or run.launch.program is None or run.interrupting:
            run.leave()
        else:
            run.interrupt()
