"""Group commit: the journals of many runs go to the store in one transaction, and so share one wait for the disk."""

import asyncio
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import suppress
from time import monotonic
from typing import NamedTuple, Protocol

from stepwell.store import Store, StoreError
from stepwell.store.database import Batch
from stepwell.store.ownership import Ownership

# A commit holds up the loop, for much the same time whatever its size. The next waits a share of that, to a limit.
SPACING = 0.5
LONGEST_SPACE = 0.008  # seconds


class Member(Protocol):
    ownership: Ownership

    def batch(self) -> Batch | None: ...

    def appended(self, batch: Batch) -> None: ...


class _Commit(NamedTuple):
    batches: dict[Member, Batch]
    refused: Future[Collection[Ownership]]
    done: "asyncio.Future[None]"


class GroupCommit:
    """One is under way at a time. It reports no error: a member that was not served finds out why by writing itself."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._members: set[Member] = set()
        self._gathering: asyncio.Future[None] | None = None
        self._under_way: _Commit | None = None
        self._next = 0.0

    def join(self, member: Member) -> "asyncio.Future[None]":
        """The end of the next commit, which all its members share."""
        self._members.add(member)
        if self._gathering is None:
            self._gathering = asyncio.get_running_loop().create_future()
            if self._under_way is None:
                self._plan()
        return self._gathering

    def settle(self, member: Member) -> None:
        """Blocks while a commit with events of this member is under way, so that it can then write by itself."""
        if (commit := self._under_way) is not None and member in commit.batches:
            self._finish(commit)

    def _plan(self) -> None:
        asyncio.get_running_loop().call_later(max(self._next - monotonic(), 0), self._begin)

    def _begin(self) -> None:
        members, done, began, loop = self._members, self._gathering, monotonic(), asyncio.get_running_loop()
        assert done is not None
        self._members, self._gathering = set(), None
        try:
            if batches := {member: batch for member in members if (batch := member.batch())}:
                refused = self._store.database.append_aside({each.ownership: batches[each] for each in batches})
                self._under_way = commit = _Commit(batches, refused, done)
                refused.add_done_callback(lambda _: loop.call_soon_threadsafe(self._finish, commit))
        except StoreError:
            pass
        finally:
            self._next = monotonic() + min((monotonic() - began) * SPACING, LONGEST_SPACE)
            if self._under_way is None:
                done.set_result(None)

    def _finish(self, commit: _Commit) -> None:
        if commit is not self._under_way:
            return
        self._under_way = None
        commit.done.set_result(None)
        try:
            with suppress(StoreError):
                refused = commit.refused.result()
                for member, batch in commit.batches.items():
                    if member.ownership not in refused:
                        member.appended(batch)
        finally:
            if self._gathering is not None:
                self._plan()
