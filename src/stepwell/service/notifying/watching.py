"""When people are told: a run starts from an alert, waits with nobody there, needs approval, fails or ends."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from weakref import WeakValueDictionary

from stepwell.debugger import Debugger
from stepwell.engine.effects.people import Recover
from stepwell.runtime.questions.prompt import Approval
from stepwell.runtime.run import Run
from stepwell.service.config import Config
from stepwell.service.notifying.messages import ENDINGS, Message, Wording, inert
from stepwell.service.notifying.sending import Sender
from stepwell.store import StoreError
from stepwell.store.events import Alerted, Record

ATTENTION_SECONDS = 60  # whoever has moved a run is taken to watch it for so long


class Announcer:
    """For a server's runs."""

    def __init__(self, config: Config) -> None:
        self.address = config.public_url
        self._sender = Sender(config.notify)
        self._watches: WeakValueDictionary[str, _Watch] = WeakValueDictionary()

    def watch(self, debugger: Debugger) -> None:
        if self._sender.channels:
            self._watches[debugger.run.info.id] = _Watch(debugger, Wording(debugger.run, self.address), self._sender)

    def left_alone(self, debugger: Debugger) -> None:
        """Its next move is not a person's."""
        if (watch := self._watches.get(debugger.run.info.id)) is not None:
            watch.at_rest = False

    def not_started(self, page: str, problem: str) -> None:
        """A schedule's turn has passed without a run."""
        self._sender.send(Message(f"{inert(page)} was not started on schedule", inert(problem), "failure"))

    def close(self) -> None:
        self._sender.close()


class _Watch:
    def __init__(self, debugger: Debugger, wording: Wording, sender: Sender) -> None:
        self.at_rest = True
        self._debugger, self._wording, self._sender = debugger, wording, sender
        self._moved_at = 0.0
        # A run that is taken up has been told of, unless its process died within a command.
        self._told = asking = debugger.asking
        question = asking and asking.prompt.question
        if isinstance(question, Recover) and question.failure.may_have_run and not question.again:
            sender.send(wording.asking(question))
        if _starts_from_alert(debugger.run):
            sender.send(wording.started())
        debugger.run.journal.listeners.append(self._heard)
        debugger.on_stop.append(self._stopped)

    def _heard(self, record: Record) -> None:
        if self.at_rest and self._debugger.status == "running":
            self.at_rest, self._moved_at = False, record.at

    def _stopped(self) -> None:
        self.at_rest, asking, closed = True, self._debugger.asking, self._wording.run.closed
        with suppress(StoreError):  # the run has trouble enough
            if closed is not None and closed.status in ENDINGS and closed.status != "waiting":
                self._sender.send(self._wording.closed(closed))
            elif closed is None and asking is not None and asking is not self._told:
                self._told, question = asking, asking.prompt.question
                if isinstance(question, Approval) or time.time() - self._moved_at > ATTENTION_SECONDS:
                    self._sender.send(self._wording.asking(question))


class CommandAnnouncer:
    """For the one run of `stepwell run` or `resume`. It waits only when it exits for want of a person."""

    def __init__(self, config: Config) -> None:
        self._sender = Sender(config.notify)
        self._address = config.public_url

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        # Only a store in PostgreSQL is sure to be the server's.
        wording = Wording(run, self._address if run.store.url else "")
        with closing(self._sender):
            if _starts_from_alert(run):
                run.journal.secure()
                self._sender.send(wording.started())
            yield
            if run.closed is not None and run.closed.status in ENDINGS:
                with suppress(StoreError):
                    self._sender.send(wording.closed(run.closed))


def _starts_from_alert(run: Run) -> bool:
    return any(isinstance(event, Alerted) for event in run.launch.events)
