"""Parking: a run that waits for a person is closed after a while, and the next request that drives it takes it up.

It looks the same meanwhile, and costs no process, lock or memory. One that would lose anything by this stays live.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from stepwell.debugger import Debugger
from stepwell.engine.signals import Failure
from stepwell.store import StoreError

UNATTENDED_SECONDS = 2.0  # for a run that nobody has driven here, such as one that an alert started


class Parking:
    """Watches the live runs. `turn` gives the lock that keeps a run from being read or taken up while it closes."""

    def __init__(self, seconds: float, turn: Callable[[str], asyncio.Lock]) -> None:
        self._seconds = seconds
        self._turn = turn
        self._watchers: dict[str, asyncio.Task[None]] = {}
        self._active: dict[str, float] = {}  # when each last stopped, or was driven
        self._attended: set[str] = set()

    def watch(self, debugger: Debugger) -> None:
        run_id = debugger.run.info.id
        self._active[run_id] = monotonic()
        self._watchers[run_id] = asyncio.create_task(self._watch(debugger, run_id))

    def forget(self, run_id: str) -> None:
        self._active.pop(run_id, None)
        self._attended.discard(run_id)
        if (watcher := self._watchers.pop(run_id, None)) is not None:
            watcher.cancel()

    def touch(self, run_id: str, by_person: bool = False) -> None:
        if run_id in self._active:
            self._active[run_id] = monotonic()
            if by_person:
                self._attended.add(run_id)

    async def park(self, debugger: Debugger) -> bool:
        """Now, if nothing would be lost."""
        run = debugger.run
        async with self._turn(run.info.id):
            before = self._active.get(run.info.id), run.journal.seq
            with suppress(Failure):  # a shell that has broken down holds nothing
                if not _only_waits(debugger) or await run.dispatcher.holds_something():
                    return False
            run.journal.secure()  # with the store away, it stays
            if before != (self._active.get(run.info.id), run.journal.seq) or not _only_waits(debugger):
                return False
            await debugger.park()
            return True

    async def _watch(self, debugger: Debugger, run_id: str) -> None:
        while True:
            patience = self._seconds if run_id in self._attended else min(self._seconds, UNATTENDED_SECONDS)
            if (left := self._active[run_id] + patience - monotonic()) > 0:
                await asyncio.sleep(left)
                continue
            if _only_waits(debugger):
                with suppress(StoreError):
                    await asyncio.shield(self.park(debugger))
                self._attended.add(run_id)  # what it holds is not looked for again so soon
            self.touch(run_id)


def _only_waits(debugger: Debugger) -> bool:
    """It has one task, which is at rest, and no secret that only this process knows."""
    run = debugger.run
    if debugger.status == "running" or run.closed is not None or debugger.viewing is not None:
        return False
    at_rest = len(run.machine.tasks) == 1 and len(run.machine.requests) == (debugger.asking is not None)
    secrets = (secret for label, secret in run.vault.secrets.items() if label in run.vault.values)
    return at_rest and all(secret.origin == "environment" for secret in secrets)
