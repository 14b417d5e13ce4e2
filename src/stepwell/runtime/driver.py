"""The one door between the engine and the world.

The driver advances a machine in slices, has its requests performed, and feeds back whatever arrives. It lives on one
asyncio loop, with any number of others, and all its methods must be called there.
"""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.inputs import Input, Outcome
from stepwell.engine.machine import Machine, Watch
from stepwell.engine.notices import Cancel, Notice, Request, TaskEnded
from stepwell.engine.signals import Failure
from stepwell.gradual import GiveWay, next_round
from stepwell.host.context import EffectContext, Performer

SLICE = 32  # turns of the machine between chances for everything else on the loop
POSTPONED_SECONDS = 0.5
SLICE_SECONDS = 0.002  # there are fewer where they take longer, as MOO's do


class Halt(Exception):
    """Leave the run as it stands, to be resumed. A performer may raise it."""

    def __init__(self, message: str, status: int = 3) -> None:
        super().__init__(message)
        self.status = status


class Postponed(Halt):
    """A performer has done nothing, and is to be asked again in a moment."""


class DriverListener:
    """Sees all that passes the door, in order. If it raises, the run stops before anything else is performed."""

    def heard(self, event: Input, at: float, actor: str) -> None:
        """An input, just before the machine gets it."""

    def told(self, notice: Notice | Request | Cancel) -> None:
        pass

    def checkpointed(self, checkpoint: Checkpoint) -> None:
        pass

    def wrote(self, request: Request, output: bytes, shown: bool = True, stored: bool = True) -> None:
        pass

    def started(self, request: Request, process: Any) -> None:
        pass

    def withheld(self, request: Request) -> None:
        """Its performer halted the run in place of performing it."""

    async def keep_up(self) -> None:
        """Holds the run back for as long as this is far behind with what it has been told."""

    async def commit(self) -> None:
        """Make all this durable: something is about to touch the world."""

    def starting(self, request: Request) -> AbstractContextManager[object]:
        """Its performer has got ready, which may have taken long, and starts it within this. Raises if it must not."""
        return nullcontext()

    def vet(self, request: Request) -> None:
        """It is about to touch the world. Raises Failure if it must not."""


class Driver:
    def __init__(self, machine: Machine, performer: Performer, listener: DriverListener) -> None:
        self.machine = machine
        self.paused = False  # outcomes are still taken in, and asides still run
        self.watch: Watch | None = None  # when it says stop, the driver pauses
        # Awaited between slices, with the number that were taken since the run last waited for anything.
        self.give_way: GiveWay = next_round
        self.releases_tasks = True  # off where no task has a shell, since it costs more than a short task does
        self._performer = performer
        self._listener = listener
        self._stirred = asyncio.Event()
        self._instant: list[Request] = []
        self._jobs: dict[int, asyncio.Task[None]] = {}  # by request
        self._latest: dict[int, asyncio.Task[None]] = {}  # by task
        self._error: BaseException | None = None
        self._at_once = False
        self._waiting: asyncio.Timeout | None = None  # for an instant request
        self._turns = SLICE

    async def run(self) -> None:
        """Until the machine has finished, or `stop` is called. With no main task, it never finishes."""
        slices = 0
        try:
            while not self._over():
                self._stirred.clear()
                more = self._slice()
                if self._instant:
                    await self._perform_in_turn(self._instant.pop(0))
                if more or self._stirred.is_set():
                    await self._listener.keep_up()
                    await self.give_way(slices := slices + 1)
                elif not self._over():
                    slices = 0
                    await self._stirred.wait()
            if self._error is not None:
                raise self._error
        finally:
            self._at_once = True
            for job in self._jobs.values():
                job.cancel()
            await asyncio.gather(*self._latest.values(), return_exceptions=True)
            await self._performer.close()

    def submit(self, event: Input, actor: str = "") -> None:
        now = time.time()
        try:
            self._listener.heard(event, now, actor)
            self.machine.feed(event, now)
            self._empty_outbox()
        except Exception as error:
            self.stop(error)
        self.stir()

    def stir(self) -> None:
        """Look at the machine again: it was unpaused, or given a task directly."""
        self._stirred.set()

    def stop(self, error: BaseException, *, at_once: bool = True) -> None:
        """Make `run` raise. Unless at once, foreground commands that are under way may finish first."""
        self._error = self._error or error
        self._at_once |= at_once
        if at_once and self._waiting is not None and not self._waiting.expired():
            self._waiting.reschedule(0)
        self.stir()

    def launch(self, request: Request) -> None:
        if request.effect.keeps_turn and not request.effect.touches_world:  # which may have to wait for approval
            self._instant.append(request)
        else:
            self._jobs[request.id] = job = self._follow(request.task, self._perform(request))
            job.add_done_callback(lambda _: self._forget_job(request))

    def _forget_job(self, request: Request) -> None:
        del self._jobs[request.id]
        if self._error is not None:  # the run may be waiting for just this one, which need not have an outcome
            self.stir()

    def _over(self) -> bool:
        if self._error is None:
            return self.machine.finished
        effects = (request.effect for request in self.machine.requests.values() if request.id in self._jobs)
        return self._at_once or not any(e.touches_world and not getattr(e, "background", False) for e in effects)

    def _slice(self) -> bool:
        more = False
        if self._error is None:
            if self.machine.scheduler.aside is not None:
                more = self.machine.advance(1) or self.machine.scheduler.aside is None
            elif not self.paused:
                more = self._advance()
        self._empty_outbox()
        return more

    def _advance(self) -> bool:
        began = time.monotonic()
        if more := self.machine.advance(self._turns, self.watch and self._watching):
            slow = time.monotonic() - began > SLICE_SECONDS
            self._turns = max(self._turns // 2, 1) if slow else min(self._turns * 2, SLICE)
        return more

    def _watching(self, *upcoming: Any) -> bool:
        self.paused = self.watch is not None and self.watch(*upcoming)
        return self.paused

    def _empty_outbox(self) -> None:
        items = self.machine.outbox.copy()
        self.machine.outbox.clear()
        requests = []
        for item in items:
            if type(item) is Checkpoint:
                self._listener.checkpointed(item)
                continue
            self._listener.told(item)
            if type(item) is Request:
                requests.append(item)
            elif type(item) is Cancel and item.id in self._jobs:
                self._jobs[item.id].cancel()
            elif type(item) is TaskEnded and self.releases_tasks:
                self._follow(item.task, self._performer.release(item.task))
        for request in requests:
            self.launch(request)

    def _follow(self, task: int, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task's jobs run one after another, so that a cancelled command is gone before the next starts."""
        earlier = self._latest.get(task)

        async def in_turn() -> None:
            try:
                if earlier is not None and not earlier.done():
                    await asyncio.wait([earlier])
                await work
            except Exception as error:
                self.stop(error)

        def forget(job: asyncio.Task[None]) -> None:
            work.close()  # it may have been cancelled before it began
            if self._latest.get(task) is job:
                self._latest[task] = earlier if earlier is not None and not earlier.done() else job
                if self._latest[task] is job:
                    del self._latest[task]

        job = self._latest[task] = asyncio.create_task(in_turn())
        job.add_done_callback(forget)
        return job

    async def _perform_in_turn(self, request: Request) -> None:
        """It only reads, so `stop` need not wait for it, as it might for ever on a lost mount."""
        try:
            async with asyncio.timeout(None) as self._waiting:
                await self._perform(request)
        except TimeoutError:
            if self._error is None:
                raise
        finally:
            self._waiting = None

    async def _perform(self, request: Request) -> None:
        try:
            outcome = await self._outcome(request)
        except Failure as failure:
            outcome = Outcome(request.id, failure=failure)
        except Halt as halt:
            self._listener.withheld(request)
            self.stop(halt, at_once=False)
            return
        if outcome is not None and request.id in self.machine.requests:
            self.submit(outcome)

    async def _outcome(self, request: Request) -> Outcome | None:
        """None if the request has been withdrawn."""
        listener = self._listener
        write, draw = partial(listener.wrote, request), partial(listener.wrote, request, stored=False)
        started, starting = partial(listener.started, request), partial(listener.starting, request)
        context = EffectContext(request.task, write, started, starting, draw, draw, partial(write, shown=False))
        while True:
            if request.effect.touches_world:
                await self._commit(request)
            if request.id not in self.machine.requests:
                return None
            try:
                if request.effect.touches_world:
                    listener.vet(request)
                return Outcome(request.id, await self._performer.perform(request.effect, context))
            except Postponed:
                if self._error is not None:
                    raise
            await asyncio.sleep(POSTPONED_SECONDS)

    async def _commit(self, request: Request) -> None:
        try:
            await self._listener.commit()
        except BaseException:
            self._listener.withheld(request)  # if a later write gets its intent to disk, that is no "may have run"
            raise
