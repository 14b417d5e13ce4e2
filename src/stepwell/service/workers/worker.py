"""A worker: it owns runs, reports that it is alive, takes over orphans, and hands its runs on when it stops."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from time import monotonic

from stepwell.debugger import Debugger, Refused
from stepwell.runtime.driver import Halt
from stepwell.runtime.run import INTERRUPTED, Run
from stepwell.service.errors import BadInput, NoWorker, RequestError, TooManyRuns
from stepwell.service.server.placement import DEFAULT_LABEL, Elsewhere, label_of
from stepwell.service.server.workspace import Workspace
from stepwell.service.workers.links import KEY_PREFIX, new_identity
from stepwell.service.workers.member import Member
from stepwell.service.workers.queue import Queue, queue_name
from stepwell.store import LeaseLost, RunInfo, StoreError
from stepwell.store.events import Closed
from stepwell.store.postgres.connection import RETRY_SECONDS
from stepwell.store.postgres.workers import WorkerInfo

BEATS = 5  # in a lease's term
FRESH_SECONDS = 600.0  # a run that has had no worker for longer is left to a person: its moment may have passed
DRAINED = "its worker was stopped"

log = logging.getLogger("stepwell.worker")


class Worker(Member):
    def __init__(self, workspace: Workspace, labels: Collection[str], slots: int, drain_seconds: float) -> None:
        super().__init__(workspace, labels)
        self.labels = sorted(set(labels)) or [DEFAULT_LABEL]  # one in production gets no run that did not ask for it
        self.tls, self._fingerprint = new_identity(workspace.store.home)
        self.address = ""  # at which servers reach it
        self._registry = workspace.registry
        self._slots = slots
        self._drain_seconds = drain_seconds
        self._queues = [queue_name(self._folder, label) for label in self.labels]
        self._queue = Queue(workspace.store, self._queues, self._take_over)
        self._placed: set[tuple[str, str, str]] = set()  # as of the last heartbeat
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._keys: dict[str, str] = {}  # the account of each server that has called
        self._sweeps_from = 0.0

    async def start(self) -> None:
        self.workers.leases.use_watchdog()
        await self._queue.open()
        self._report()
        work = {"beat": self._keep_reporting(), "sweep": self._keep_sweeping(), "queue": self._queue.work()}
        self._tasks = {name: asyncio.create_task(each) for name, each in work.items()}

    async def drain(self, hurried: Callable[[], bool]) -> None:
        """Commands that are under way may end first. Each run goes to another worker as soon as it is at rest."""
        self._slots = 0
        with suppress(StoreError):
            self._report()
        self._tasks["queue"].cancel()
        log.info("Draining. Live runs: %d.", len(self._registry.live))
        deadline, leaving = monotonic() + self._drain_seconds, dict[Debugger, asyncio.Task[None]]()
        while (live := set(self._registry.live.values())) or not all(each.done() for each in leaving.values()):
            leaving |= {each: asyncio.create_task(self._hand_on(each)) for each in live - leaving.keys()}
            for debugger in live if monotonic() > deadline or hurried() else ():
                debugger.run.leave(DRAINED)
            await asyncio.sleep(0.05)

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        await self._queue.close()
        with suppress(StoreError):
            self.workers.leave()

    def require_room(self, label: str) -> None:
        if label not in self.labels or len(self._registry.live) >= self._slots:
            self._pass_on(label)

    def is_recent(self, beat: str) -> bool:
        """False of a request that lay in a socket while this process was frozen, and that its server has given up."""
        with suppress(ValueError):
            return monotonic() - float(beat) < self.workers.term
        return False

    def has(self, run_id: str) -> bool:
        return run_id in self._registry.live

    def labels_for(self, run: Run) -> Collection[str]:
        return [label_of(run.launch, run.policy.options)]

    def admitted(self, run: Run) -> None:
        self.workers.place([(run.info.id, self._queue_of(run), "paused")])

    def released(self, run: Run) -> None:
        if run.closed is None or run.closed.message != DRAINED:
            with suppress(StoreError):  # whoever is offered the run then sees that it needs nobody
                if self._workspace.store.find(run.info.id).status != "crashed":
                    self.workers.unplace(run.info.id)

    def server_account(self, token: str) -> str | None:
        if token.startswith(KEY_PREFIX) and token not in self._keys and (account := self.workers.server_account(token)):
            self._keys[token] = self._workspace.account = account
        return self._keys.get(token)

    def _queue_of(self, run: Run) -> str:
        return queue_name(self._folder, label_of(run.launch, run.policy.options))

    def _report(self) -> None:
        live = self._registry.live.items()
        placed = {(run_id, self._queue_of(debugger.run), debugger.status) for run_id, debugger in live}
        facts = self._folder, self.labels, self.address, self._fingerprint, self._slots, monotonic()
        self.workers.report(WorkerInfo(self.workers.own_id, *facts))
        self.workers.place(placed - self._placed)
        self._placed = placed
        # The user of the servers' own token goes by their account's name, whichever account runs this process.
        self._workspace.account = self.workers.server_account() or self._workspace.account

    async def _keep_reporting(self) -> None:
        interval, last, away = self.workers.term / BEATS, monotonic(), False
        while True:
            await asyncio.sleep(min(RETRY_SECONDS, interval) if away else interval)
            self._drop_overtaken()
            try:
                self._report()
            except StoreError as error:
                if not away:
                    log.warning("%s. No command starts until it is back.", error)
                away = True
                continue
            if away:
                log.warning("The database is back.")
            if away or monotonic() - last > 2 * interval:  # the others may have been cut off too, and will now renew
                self._sweeps_from = monotonic() + 2 * interval
            last, away = monotonic(), False

    def _drop_overtaken(self) -> None:
        """A command that is under way goes on to its end, as the new owner is told that it may."""
        for debugger in [each for each in self._registry.live.values() if each.run.closed is None]:
            with suppress(StoreError):
                try:
                    debugger.run.ownership.require()
                except LeaseLost as error:
                    log.warning("Dropping a run: %s.", error)
                    self._registry.evict(debugger)
                    debugger.run.driver.stop(error, at_once=False)

    async def _keep_sweeping(self) -> None:
        while True:
            with suppress(StoreError):
                if monotonic() >= self._sweeps_from and len(self._registry.live) < self._slots:
                    for run_id, queue in self.workers.orphans(self._queues):
                        await self._queue.offer(run_id, queue)
            await asyncio.sleep(self.workers.term / BEATS)

    async def _take_over(self, run_id: str) -> None:
        """If this worker cannot just now, the run is offered again."""
        if (seconds := self.workers.orphaned_for(run_id)) is None:
            return
        try:
            if seconds < FRESH_SECONDS and (info := self._registry.find(run_id)) and self._was_cut_off(info):
                await self._registry.take_over(info)
                if (debugger := self._registry.live.get(run_id)) and debugger.status == "running":
                    self._workspace.announcer.left_alone(debugger)
                log.info("Took over run %s.", run_id)
                return
        except (Elsewhere, NoWorker, TooManyRuns):
            return
        except (Refused, Halt, BadInput, RequestError) as error:  # it lacks a secret, say, which only a person has
            if self._registry.closing:
                return
            log.warning("Run %s is left for a person to resume: %s", run_id, error)
        self.workers.unplace(run_id)

    def _was_cut_off(self, info: RunInfo) -> bool:
        closed = self._workspace.store.latest(info, Closed) if info.status == "interrupted" else None
        return info.status == "crashed" or (closed is not None and closed.event.message == DRAINED)

    async def _hand_on(self, debugger: Debugger) -> None:
        run = debugger.run
        with suppress(StoreError):
            if await self._registry.parking.park(debugger):
                return
        run.driver.stop(Halt(DRAINED, INTERRUPTED), at_once=_awaits_only_approval(run))
        await debugger.closed()
        await self._queue.offer(run.info.id, self._queue_of(run))


def _awaits_only_approval(run: Run) -> bool:
    return all(
        each.id in run.dispatcher.approvals.held for each in run.machine.requests.values() if each.effect.touches_world
    )
