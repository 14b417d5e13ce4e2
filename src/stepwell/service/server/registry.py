"""The debuggers of a process that serves many runs.

A run is *live* while this process owns it. Any other is read from the store, and is taken up only to be driven.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from stepwell.debugger import Debugger, Refused, rewinding
from stepwell.debugger.inspection import Inspection
from stepwell.engine.text import BadInput
from stepwell.gradual import gradually
from stepwell.runtime.authority import Authority
from stepwell.runtime.journal.group_commit import GroupCommit
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.resume import resuming
from stepwell.runtime.run import Attendees
from stepwell.service.errors import TooManyRuns
from stepwell.service.server.pacing import Pacer
from stepwell.service.server.parking import Parking
from stepwell.service.server.placement import Elsewhere, Placement, label_of
from stepwell.service.server.terminal import SharedTerminal
from stepwell.store import RunInfo, Store, StoreUnavailable
from stepwell.store.accounts import Accounts
from stepwell.store.events import Driven, Parked
from stepwell.store.options import Options

T = TypeVar("T")

# Runs that are not live are kept for a moment, since reading one replays its journal.
MOST_KEPT = 8
KEPT_SECONDS = 30.0


class Limits(NamedTuple):
    runs_per_user: int  # that are live in this process
    park_seconds: float


class Registry:
    def __init__(self, store: Store, limits: Limits, authority: Authority) -> None:
        self.live: dict[str, Debugger] = {}
        self.closing = False
        self.on_admit: list[Callable[[Debugger], None]] = []  # told of each run that becomes live
        self.followed: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self.pacer = Pacer()
        self.parking = Parking(limits.park_seconds, self._turn)
        self.placement = Placement()
        self._store = store
        self._authority = authority
        self._accounts = Accounts(store)
        self._commits = GroupCommit(store)
        self._most_per_user = limits.runs_per_user
        self._kept: dict[str, tuple[Debugger, asyncio.TimerHandle]] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def news(self, run_id: str) -> asyncio.Event:
        """Set when the run next stops or is acted on, so that those who follow it need not wait for their next look."""
        return self.followed.setdefault(run_id, asyncio.Event())

    def announce(self, run_id: str) -> None:
        self.parking.touch(run_id)
        if (news := self.followed.pop(run_id, None)) is not None:
            news.set()

    def require_here(self, launch: Launch, options: Options) -> None:
        """Raises unless such a run could start in this process."""
        self.placement.require_room(label_of(launch, options))

    def start(self, launch: Launch, options: Options, user: str) -> Debugger:
        self._require_room(user, label_of(launch, options))
        debugger = Debugger.start(self._store, launch, options, self._attendees(user))
        self._admit(debugger)
        return debugger

    def find(self, run_id: str) -> RunInfo | None:
        """By its whole id: a prefix would let ids be felt for."""
        if run_id in self.live:
            run = self.live[run_id].run
            return run.info._replace(status="running", step=run.journal.step, updated=run.journal.updated)
        with suppress(BadInput):
            if (info := self._store.find(run_id)).id == run_id:
                return info
        return None

    def latest(self, run_id: str) -> str:
        """The id of the run that resets have put in this one's place, or else its own."""
        while run_id not in self.live and (info := self.find(run_id)) and (successor := self._accounts.successor(info)):
            run_id = successor
        return run_id

    def at_hand(self, info: RunInfo) -> Debugger | None:
        """The run's debugger, if it can be had without reading the journal."""
        if info.id in self.live:
            return self.live[info.id]
        if info.id in self._kept:
            run = (debugger := self._kept[info.id][0]).run
            status = run.closed.status if run.closed else "running"
            if (run.journal.seq, status) == (self._store.end(info), info.status):
                return self._keep(debugger)
        return None

    async def stored_launch(self, info: RunInfo) -> Launch:
        return await gradually(partial(resuming.stored_launch, self._store, info))

    async def look(self, info: RunInfo) -> Debugger:
        """For its state, its past and its breakpoints."""
        if (debugger := self.live.get(info.id)) is None:
            async with self._turn(info.id):
                debugger = await self._read(info)
        await debugger.ready_to_show()
        return debugger

    async def take_up(self, info: RunInfo, actor: str, variables: Mapping[str, Any], first: bool = False) -> Debugger:
        """Make the run live. This performs nothing. With `first`, it refuses if another request has just done so."""
        async with self._turn(info.id):
            if info.id not in self.live:
                with suppress(BadInput):  # ahead, since nothing may wait between the checks and taking the lease
                    await self.stored_launch(info)
                self.require_ours(info)
                parked = resuming.since_opened(self._store, info, Parked)
                driven = resuming.since_opened(self._store, info, Driven) if parked else None
                return await self._resume(info, self._attendees(actor), variables, driven, parked)
            if first:
                raise Refused("the run has moved meanwhile")
            return self.live[info.id]

    async def take_over(self, info: RunInfo) -> None:
        """Make live a run whose worker is gone. If it was going on by itself, it does so here."""
        async with self._turn(info.id):
            self.require_ours(info)
            if info.id not in self.live:
                driven = resuming.since_opened(self._store, info, Driven)
                attendees = self._attendees(driven.actor if driven else info.owner)._replace(takes_over=True)
                await self._resume(info, attendees, {}, driven, None)

    async def is_parked(self, info: RunInfo) -> bool:
        """For one who is about to drive the run. If it is live after this, it is not being parked."""
        async with self._turn(info.id):
            self.parking.touch(info.id, by_person=True)
            return info.id not in self.live and resuming.since_opened(self._store, info, Parked) is not None

    async def reset(self, info: RunInfo, actor: str, reloaded: Launch | None = None) -> Debugger:
        async with self._turn(info.id):
            self.require_ours(info)
            debugger = await self._read(info)
            old = debugger.run
            label = label_of(reloaded or old.launch, old.policy.options)
            if info.id not in self.live:
                self._require_room(info.owner, label)
            elif label not in self.placement.labels:
                raise Refused(f"the page now asks for the worker {label}: close this run, and then reset it")
            debugger.on_stop.clear()
            if info.id in self.live:
                self.evict(debugger)
            self._forget(info.id)
            await debugger.reset(actor, reloaded or False)
            self.placement.released(old)
            self._admit(debugger)
            self._accounts.hand_down(info, debugger.run.info)
            self.keep_breakpoints(debugger)
            return debugger

    async def move_view(self, debugger: Debugger, earlier: bool, to_breakpoint: bool = False) -> None:
        """As `step_back` does, or `step` in a view of the past, without holding up the other runs."""
        before = debugger.run, debugger.run.journal.seq, debugger.viewing
        found = await self.read_apart(debugger.neighbour(earlier))
        if to_breakpoint and found is not None:
            find = partial(rewinding.last_breakpoint, debugger, info=debugger.run.info, before=found.seq + 1)
            found, _ = await self.read_apart(find)
        if before != (debugger.run, debugger.run.journal.seq, debugger.viewing) or debugger.status == "running":
            raise Refused("the run has moved meanwhile")
        debugger.viewing = found

    async def read_apart(self, read: Callable[[Store], T]) -> T:
        """What reads a run from its start has a thread."""
        return await asyncio.to_thread(self._store.read_apart, read)

    def keep_breakpoints(self, debugger: Debugger) -> None:
        """After a restart, `continue` must still stop where it was told to."""
        places = [(each.id, each.condition) for each in debugger.breakpoints.values()]
        self._accounts.keep_breakpoints(debugger.run.info, places)

    def require_ours(self, info: RunInfo) -> None:
        if successor := self._accounts.successor(info):
            raise Refused(f"run {info.id} was reset, and goes on as {successor}")
        if info.id not in self.live and self._store.find(info.id).status == "running":
            if self.placement.status(info) is not None:
                raise Elsewhere(run_id=info.id)
            raise Refused(f"run {info.id} is running in another process, so it can only be watched")

    def evict(self, debugger: Debugger) -> None:
        """It is no longer live here."""
        del self.live[debugger.run.info.id]
        self.parking.forget(debugger.run.info.id)

    async def close(self) -> None:
        """Let every run go as it stands."""
        self.closing = True
        await asyncio.gather(*(debugger.close() for debugger in self.live.values()))

    def _attendees(self, actor: str) -> Attendees:
        return SharedTerminal().attendees(actor, self._authority)

    def _turn(self, run_id: str) -> asyncio.Lock:
        return self._turns.setdefault(run_id, asyncio.Lock())

    def _require_room(self, user: str, label: str) -> None:
        self.placement.require_room(label)
        if objection := self._authority.objection(user, self._authority.account_of(user)):
            raise Refused(objection)
        if self.closing:
            raise Refused("the server is stopping")
        if sum(each.run.info.owner == user for each in self.live.values()) >= self._most_per_user:
            raise TooManyRuns(f"{user} has {self._most_per_user} live runs, which is the limit; finish or close one")

    async def _resume(
        self,
        info: RunInfo,
        attendees: Attendees,
        variables: Mapping[str, Any],
        driven: Driven | None,
        parked: Parked | None,
    ) -> Debugger:
        try:
            options = resuming.stored_options(self._store, info)
            self._require_room(info.owner, label_of(resuming.stored_launch(self._store, info), options))
            debugger = await Debugger.resume(self._store, info, attendees, variables, driven and options, driven)
        except BadInput as error:
            self.require_ours(info)  # another worker may have been quicker
            raise Refused(str(error)) from None
        self._restore_breakpoints(debugger)
        called_off = parked is None and driven is not None and not self.placement.is_placed(info)
        self._admit(debugger)
        if driven is not None and not called_off:
            debugger.carry_on(driven)
        if parked is not None:
            debugger.unpark(parked)
        return debugger

    def _admit(self, debugger: Debugger) -> None:
        run = debugger.run

        def release() -> None:
            if run.closed is not None and self.live.get(run.info.id) is debugger:
                debugger.viewing = None
                self.evict(debugger)
                self.placement.released(run)
                if run.closed.status != "waiting":  # its question is gone from this debugger, and not from the store
                    self._keep(debugger)

        self._forget(run.info.id)
        self.live[run.info.id] = debugger
        run.journal.join(self._commits)
        run.dispatcher.compute = partial(self.pacer.compute, run.info.id)
        run.dispatcher.vet_label = partial(self.placement.vet_call, run)
        run.throttle = self.pacer.output_throttle(run.info.id)
        run.driver.give_way = run.journal.give_way = partial(self.pacer.give_way, run.info.id)
        debugger.on_stop += release, partial(self.announce, run.info.id)
        self.parking.watch(debugger)
        run.journal.secure_soon()
        with suppress(StoreUnavailable):  # it is tried again by itself
            self.placement.admitted(run)
        for listener in self.on_admit:
            listener(debugger)
        release()  # taking it up may have been all that it needed to end

    async def _read(self, info: RunInfo) -> Debugger:
        info = self._store.find(info.id)  # it may have changed while this waited for its turn
        if (debugger := self.at_hand(info)) is not None:
            return debugger
        debugger = self._forget(info.id)
        if not isinstance(debugger, Inspection) or debugger.run.closed is not None:
            debugger = Inspection(self._store, info, await self.stored_launch(info), self._attendees(""))
            self._restore_breakpoints(debugger)
        await debugger.catch_up(info)
        debugger.run.dispatcher.compute = partial(self.pacer.compute, info.id)
        return self._keep(debugger)

    def _restore_breakpoints(self, debugger: Debugger) -> None:
        for place, condition in self._accounts.breakpoints(debugger.run.info):
            with suppress(BadInput):  # a later release may read the place differently
                debugger.set_breakpoint(place, condition)

    def _keep(self, debugger: Debugger) -> Debugger:
        run_id = debugger.run.info.id
        self._forget(run_id)
        self._kept[run_id] = debugger, asyncio.get_running_loop().call_later(KEPT_SECONDS, self._forget, run_id)
        if len(self._kept) > MOST_KEPT:
            self._forget(next(iter(self._kept)))
        return debugger

    def _forget(self, run_id: str) -> Debugger | None:
        if run_id not in self._kept:
            return None
        debugger, timer = self._kept.pop(run_id)
        timer.cancel()
        return debugger
