"""Group commit: the journals of many runs go to the store in one transaction, and so share one wait for the disk."""

import asyncio
from contextlib import suppress
from time import monotonic
from typing import Protocol

from stepwell.store import Store, StoreError
from stepwell.store.database import Batch
from stepwell.store.ownership import Ownership

# A commit holds up the loop. So the next waits for some times as long as it took, within a limit in seconds.
SPACING = 3
LONGEST_SPACE = 0.008


class Member(Protocol):
    ownership: Ownership

    def batch(self) -> Batch | None: ...

    def appended(self) -> None: ...


class GroupCommit:
    """It reports no error. A member that was not served finds out why when it then writes by itself."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._members: set[Member] = set()
        self._done: asyncio.Event | None = None
        self._next = 0.0

    async def join(self, member: Member) -> None:
        self._members.add(member)
        if self._done is None:
            self._done = asyncio.Event()
            asyncio.get_running_loop().call_later(max(self._next - monotonic(), 0), self._commit, self._done)
        await self._done.wait()

    def _commit(self, done: asyncio.Event) -> None:
        members, self._members, self._done, began = self._members, set(), None, monotonic()
        done.set()
        with suppress(StoreError):
            if batches := {member.ownership: batch for member in members if (batch := member.batch())}:
                refused = self._store.database.append(batches, durable=True)
                for member in members:
                    if member.ownership in batches and member.ownership not in refused:
                        member.appended()
        self._next = monotonic() + min((monotonic() - began) * SPACING, LONGEST_SPACE)
