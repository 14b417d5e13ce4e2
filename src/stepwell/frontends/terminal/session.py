"""One run, attended from this terminal or not at all."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable

from stepwell.engine.notices import TaskBegan, TaskEnded
from stepwell.frontends.terminal import keyboard
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.prompts import TerminalPerson
from stepwell.frontends.terminal.screen import Screen
from stepwell.frontends.terminal.summary import summarize
from stepwell.history.moments import duration
from stepwell.runtime.launch.launching import missing_callees
from stepwell.runtime.run import Attendance, Run

LONG_STEP = 2.0  # seconds
PLAIN_REMINDER = 30  # seconds between "still running" lines, where a line cannot be rewritten


def handle_signals(interrupt: Callable[[], None], leave: Callable[[str], None]) -> None:
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGINT, interrupt)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            loop.add_signal_handler(number, leave, f"stopped by {number.name}")


class Session:
    def __init__(self) -> None:
        self.screen = Screen()
        self.display = Display(self.screen)
        self.keyboard = keyboard.Keyboard(self.screen) if keyboard.present() else None
        self.person = TerminalPerson(self.display, self.keyboard) if self.keyboard else None

    @property
    def attendance(self) -> Attendance:
        # Output that is piped on must stay plain, so only then do commands go without a terminal.
        return Attendance(self.person, self.keyboard if sys.stdout.isatty() else None, self.display)

    def introduce(self, run: Run, resumed: bool = False) -> None:
        if resumed:
            self.display.expect_hosts(run.launch.source)
            for record in run.store.records(run.info, kinds=(TaskBegan, TaskEnded)):
                self.display.recall(record.event)
        if resumed or run.launch.program is not None:
            title = self.screen.style(f"Resuming {run.info.name}" if resumed else run.info.name, bold=True)
            self.screen.say(f"{title}  {self.screen.style(f'run {run.info.id}', dim=True)}")
        program = None if resumed else run.launch.program
        for problem in (*program.problems, *missing_callees(run.launch)) if program else ():
            self.screen.say(
                self.screen.style(f"{run.launch.source.file}:{problem.line}: {problem.message}", fg="yellow")
            )

    async def attend(self, run: Run) -> int:
        """Returns the exit status."""
        began = time.monotonic()
        handle_signals(lambda: self._interrupt(run), run.leave)
        clock = asyncio.create_task(self.show_elapsed())
        try:
            closed = await run.execute()
        finally:
            clock.cancel()
        summarize(
            self.display, closed, run.info.id, time.monotonic() - began, run.usage, run.launch.program is not None
        )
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
