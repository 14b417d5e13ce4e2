"""The webhook: each alert starts a run, or is noted in one.

Nothing is queued. What cannot be dealt with now is refused in a way that makes the sender try again, and taking the
same alert twice does nothing.
"""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Literal, NamedTuple

from stepwell.debugger import Debugger, Refused
from stepwell.engine.text import BadInput, visible
from stepwell.runtime.launch.launching import Launch, within
from stepwell.service.alerts.filling import filled
from stepwell.service.alerts.pages import Key, PageFinder, key_of
from stepwell.service.alerts.payloads import read_alerts
from stepwell.service.errors import NoWorker, RequestError, TooManyRuns, TryAgain, blaming
from stepwell.service.finding.lookup import Page
from stepwell.service.server import unattended
from stepwell.service.server.workspace import ENDED, Caller, Workspace
from stepwell.store import RunInfo
from stepwell.store.alerts import ACTOR, AlertRuns, Known
from stepwell.store.events import Alerted
from stepwell.store.options import Options

STORM_SECONDS = 600  # in which a page gets `runs_per_page` runs, and one alert gets one
STALE_SECONDS = 86400  # after which an unfinished run's diagnosis is no use to an alert that fires anew
CLAIM_SECONDS = 30  # after which a server that was starting a run is taken to have died
MOST_COMPLAINTS = 100  # in the log, in STORM_SECONDS
MOST_STARTING = 4  # runs that do their first reads at once
STARTING_SECONDS = 5.0  # for which a slow one holds the next back

Outcome = Literal["started", "joined", "repeated", "resolved", "ignored"]


class Receipt(NamedTuple):
    alert: str
    outcome: Outcome
    run: str | None = None
    reason: str = ""  # for ignoring it


class Intake:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.config.alerts
        self._runs = AlertRuns(workspace.store)
        self._pages = PageFinder(workspace.folder.root)
        self._turn = asyncio.Lock()
        self._starting: set[asyncio.Task[None]] = set()
        self._complained: dict[str, float] = {}

    async def receive(self, caller: Caller, payload: bytes) -> list[Receipt]:
        """When this returns, every alert is in the store. Raises TryAgain if some are not."""
        with blaming("body"):
            alerts = await asyncio.to_thread(read_alerts, payload)
        pages: dict[Key, Page | None] = {}
        receipts, delay = [], ""
        for alert in alerts:
            try:
                if (receipt := self._follow_up(alert, self._runs.known(alert))) is None:
                    pages = pages or await self._pages.find(alerts)
                    receipt = await self._place(caller, alert, pages[key_of(alert)])
                receipts.append(receipt)
            except (TryAgain, TooManyRuns, NoWorker, Refused) as error:
                delay = str(error)
            await self._workspace.registry.pacer.give_way("", len(receipts))
        if delay:
            raise TryAgain(f"{len(alerts) - len(receipts)} of {len(alerts)} alerts must be sent again: {delay}")
        return receipts

    def _follow_up(self, alert: Alerted, known: Known | None) -> Receipt | None:
        """None if it fires, and has no run that it could join."""
        age = time.time() - known.began if known else 0.0
        if known is not None and known.run_id is None and age < CLAIM_SECONDS:
            raise TryAgain("another server is starting its run")
        if known is None or (run := self._present(known.run_id)) is None:
            return None if alert.status == "firing" else Receipt(alert.name, "ignored", reason="it has no run")
        if (known.starts, known.status) == (alert.starts, alert.status):
            return Receipt(alert.name, "repeated", run.id)
        if alert.status == "resolved" or age < (STORM_SECONDS if run.status in ENDED else STALE_SECONDS):
            return self._note(alert, known, run)
        return None

    async def _place(self, caller: Caller, alert: Alerted, page: Page | None) -> Receipt:
        if page is None:
            return self._ignore(alert, "no one page of the served folder is for it")
        path = str(self._workspace.folder.root / page.file)
        if (receipt := self._join_storm(alert, path)) is not None:
            return receipt
        async with self._turn:  # the same alert, or others of its page, may come meanwhile in another request
            if receipt := self._follow_up(alert, self._runs.known(alert)) or self._join_storm(alert, path):
                return receipt
            while len(self._starting) >= MOST_STARTING:
                await asyncio.wait(self._starting, return_when=asyncio.FIRST_COMPLETED)
            try:
                return self._start(caller, alert, path, *await asyncio.to_thread(self._read, alert, page))
            except (TryAgain, TooManyRuns, NoWorker):
                raise
            except (BadInput, RequestError) as error:
                return self._ignore(alert, f"{page.file} cannot be started: {error}")

    def _join_storm(self, alert: Alerted, path: str) -> Receipt | None:
        recent = self._runs.recent(path, time.time() - STORM_SECONDS)
        runs = list(filter(None, recent))
        if len(recent) < self._settings.runs_per_page or not runs or (run := self._present(runs[-1])) is None:
            return None
        return self._follow_up(alert, known := self._runs.known(alert)) or self._note(alert, known, run)

    def _start(self, caller: Caller, alert: Alerted, path: str, launch: Launch, options: Options) -> Receipt:
        self._workspace.registry.require_here(launch, options)
        if (receipt := self._follow_up(alert, known := self._runs.known(alert))) is not None:
            return receipt
        if not self._runs.claim(alert, known, path, time.time()):
            raise TryAgain("another server is starting its run")
        try:
            debugger = unattended.start(caller, launch, options)
        except Exception:
            self._runs.withdraw(alert)
            raise
        self._runs.settle(alert, debugger.run.info)
        self._starting.add(reading := asyncio.create_task(_first_stop(debugger)))
        reading.add_done_callback(self._starting.discard)
        return Receipt(alert.name, "started", debugger.run.info.id)

    def _note(self, alert: Alerted, known: Known | None, run: RunInfo) -> Receipt:
        if not self._runs.note(alert, known, run):
            raise TryAgain("another server has just heard of it too")
        return Receipt(alert.name, "resolved" if alert.status == "resolved" else "joined", run.id)

    def _ignore(self, alert: Alerted, reason: str) -> Receipt:
        """A sender drops the reply, so the server's log says it too, though not at each repeat."""
        now, text = time.time(), visible(f"No run for the alert {alert.name[:200]!r}: {reason}")
        self._complained = {said: at for said, at in self._complained.items() if at > now - STORM_SECONDS}
        if text not in self._complained and len(self._complained) < MOST_COMPLAINTS:
            self._complained[text] = now
            logging.getLogger(__name__).warning("%s", text)
        return Receipt(alert.name, "ignored", reason=reason)

    def _present(self, run_id: str | None) -> RunInfo | None:
        registry = self._workspace.registry
        return registry.find(registry.latest(run_id)) if run_id else None

    def _read(self, alert: Alerted, page: Page) -> tuple[Launch, Options]:
        launch = self._workspace.folder.launch_file(page.file)
        if launch.program is None:  # a link to a script, whose commands nothing would hold back
            raise BadInput("it is not a runbook")
        return filled(within(launch._replace(starter=ACTOR), page.section), Options(), alert)


async def _first_stop(debugger: Debugger) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(debugger.stopped(), STARTING_SECONDS)
