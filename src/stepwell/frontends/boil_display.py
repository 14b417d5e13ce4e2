"""Shows a repair in a terminal, or as plain lines when stderr is not one."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

import click
from rich.console import Console
from rich.text import Text

from stepwell.service.repairs import Account, Outcome, Progress, printable


class Display:
    """Iterations stay on the screen; the run in progress shows beside a spinner."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._spinner = self._console.status("")
        self.interrupted = Event()
        self._is_asking = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """While this lasts, Ctrl-C and its kin ask the repair to stop at a safe point."""
        stops = [
            stop for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(stop) != signal.SIG_IGN
        ]
        previous = {stop: signal.signal(stop, self._interrupt) for stop in stops}
        try:
            yield
        finally:
            self._spinner.stop()
            for stop, handler in previous.items():
                signal.signal(stop, handler)

    def _interrupt(self, *_: object) -> None:
        self.interrupted.set()
        if self._is_asking:
            raise KeyboardInterrupt

    def show(self, progress: Progress) -> None:
        message = printable(progress.message)
        if progress.is_iteration:
            self._console.print(Text(message))
        elif self._console.is_interactive:
            self._spinner.update(Text(f"run {progress.runs + 1}: {message}", "dim", no_wrap=True, overflow="ellipsis"))
            self._spinner.start()
        else:
            self._console.print(Text(f"run {progress.runs + 1}: {message}"))

    def close_with(self, account: Account, *, verbose: bool) -> None:
        """Show the account. A plan is what the user asked to see, so it goes to stdout."""
        self._spinner.stop()
        click.echo(err=True)
        click.echo(account.text(verbose=verbose), err=account.outcome is not Outcome.PLANNED)

    def confirm(self, question: str) -> bool:
        """Anything but a yes, the end of input included, is a no."""
        self._spinner.stop()
        self._is_asking = True
        try:
            self._console.print(Text(f"{question}\n\nGo ahead? [y/N] "), end="")
            return sys.stdin.readline().strip().lower() in ("y", "yes")
        except KeyboardInterrupt:
            return False
        finally:
            self._is_asking = False
            self._console.print()
