"""When a journal's rows reach the store: before a command, in batches between, and with other runs' if it can."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from time import time

from stepwell.engine.notices import Request
from stepwell.gradual import GiveWay, next_round
from stepwell.runtime.journal.group_commit import GroupCommit
from stepwell.runtime.journal.intent_marks import IntentMarks
from stepwell.runtime.journal.rows import UnstoredRows
from stepwell.store import RunInfo, Store, StoreError, StoreUnavailable, storable
from stepwell.store.checkpoints import Catalog
from stepwell.store.database import Batch
from stepwell.store.ownership import Ownership

BATCH_SECONDS = 0.1  # the longest that an event waits for a command's intent to carry it to disk
RETRY_SECONDS = 0.5  # while the database is away
OUTPUT_PIECE = 2**18  # of output that is kept apart is written at once, unless a batch is due first


class JournalWriter:
    """`Journal` adds what is written."""

    def __init__(self, store: Store, info: RunInfo, ownership: Ownership, marks: IntentMarks, catalog: Catalog) -> None:
        self.ownership = ownership
        self.marks = marks
        self.on_fault: Callable[[StoreError], None] = lambda error: None
        self.give_way: GiveWay = next_round  # between slices of work on a large value
        self.status = "running"
        self.seq = store.end(info)
        self.step, self.updated = info.step, info.updated  # as the store has them, once secured
        self._store = store
        self._number = info.number
        self._group: GroupCommit | None = None
        self._is_ours = True
        self._rows = UnstoredRows(info.number, self.seq, catalog)
        self._intents: list[tuple[int, Request]] = []  # with their seqs: not yet durable, and so not yet performed
        self._moved_on_at = self.seq + 1  # where a step or a command last ended
        self._spilled: Counter[int] = Counter()  # bytes of each command's output that are stored apart
        self._unwritten: dict[int, bytearray] = {}  # and what follows those
        self._timer: asyncio.TimerHandle | None = None
        self._catching_up: asyncio.Task[None] | None = None

    def join(self, group: GroupCommit) -> None:
        """From now on it shares commits with this process's other runs, which it must not hold up."""
        self._group, self._rows.gradually = group, True

    def let_go(self) -> None:
        """Another process may own the run from now on, so what is not stored yet never will be."""
        self._is_ours = False
        self._intents.clear()
        self.ownership.release()

    async def share_commit(self) -> None:
        """Join the group's next commit, after which `secure` is likely to have nothing to do."""
        if self._group is not None and self._rows:
            await asyncio.shield(self._group.join(self))
            if self._rows.is_behind:
                await self.catch_up()
                await asyncio.shield(self._group.join(self))

    async def catch_up(self) -> None:
        """Until `secure` would be quick. That is at once, unless a large value is on its way to the store."""
        if self._is_behind():
            await self.keep_up()

    async def keep_up(self) -> None:
        if self._rows.is_behind:
            await asyncio.shield(self._start_catching_up())

    def secure_soon(self, durable: bool = True) -> None:
        """Now, unless the database is away or a large value is on its way there."""
        if not self._is_behind():
            with suppress(StoreUnavailable):
                self.secure(durable)

    def secure(self, durable: bool = True) -> None:
        """Store all that has been recorded. If that fails, it is kept for the next try."""
        if self._group is not None:
            self._group.settle(self)
        if batch := self.batch(whole=True):
            if self._store.database.append({self.ownership: batch}, durable or bool(self._intents)):
                self.ownership.require()
            self.appended(batch)
        with self._store.database.faults():
            while self._intents:
                self.marks.mark(*self._intents[0])
                del self._intents[0]

    def batch(self, whole: bool = False) -> Batch | None:
        """What the store lacks; or unless that is to be `whole`, just the next piece of a large value."""
        if not self._is_ours:
            return None
        (rows := self._rows).pack()
        # An intent needs none if the last one is of its own step, and a quick command will have outdated this one.
        if self._moved_on_at > rows.checkpointed_at or not self._intents:
            rows.encode_checkpoint()
        self._write_output()
        if whole:
            rows.finish()
        batch = Batch(self._number, (), (), time(), self.status, storable(self.step), rows.pieces.copy())
        if rows.is_behind and not whole:
            return batch._replace(pieces=rows.pieces[:1]) if rows.pieces else None
        return batch._replace(events=rows.events.copy(), checkpoints=rows.checkpoints.copy()) if rows else None

    def appended(self, batch: Batch) -> None:
        self._rows.stored(batch)
        self.updated = batch.updated
        if self._timer is not None and not (self._rows or self._unwritten):
            self._timer.cancel()
            self._timer = None

    def _is_behind(self) -> bool:
        if self._rows.gradually:
            self._rows.pack()
            self._rows.encode_checkpoint()
        return self._is_ours and self._rows.is_behind

    def _start_catching_up(self) -> "asyncio.Task[None]":
        if self._catching_up is None or self._catching_up.done():
            self._catching_up = asyncio.create_task(self._work_off())
        return self._catching_up

    async def _work_off(self) -> None:
        rows, slices = self._rows, count(1)
        while self._is_ours and rows.is_behind:
            if rows.is_encoding:
                rows.advance()
            elif not await self._shares_a_piece():
                self._secure_alone()  # which finds out what is wrong
                return
            await self.give_way(next(slices))

    async def _shares_a_piece(self) -> bool:
        if self._group is not None and (first := self._rows.pieces[:1]):
            await asyncio.shield(self._group.join(self))
            return self._rows.pieces[:1] != first
        return False

    def _begin_batch(self, seconds: float = BATCH_SECONDS) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._batch_is_due)

    def _batch_is_due(self) -> None:
        if self._group is None:
            self._secure_batch()
        else:
            self._timer = None
            self._group.join(self).add_done_callback(partial(self._secure_up_to, self.seq))

    def _secure_up_to(self, seq: int, _: object) -> None:
        if self._rows.events and self._rows.events[0][1] <= seq:  # the group did not serve it
            self._secure_batch()
        elif (self._unwritten or self._rows) and self._is_ours:
            self._begin_batch()

    def _secure_batch(self) -> None:
        if self._is_behind():
            self._start_catching_up()
            self._begin_batch()
        else:
            self._secure_alone()

    def _secure_alone(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        try:
            self.secure(durable=False)
        except StoreUnavailable:
            if self._is_ours:
                self._begin_batch(RETRY_SECONDS)
        except StoreError as error:
            self.on_fault(error)

    def _spill(self, request: int, output: bytes) -> None:
        (unwritten := self._unwritten.setdefault(request, bytearray())).extend(output)
        self._begin_batch()
        if len(unwritten) // OUTPUT_PIECE > (len(unwritten) - len(output)) // OUTPUT_PIECE:
            self._secure_batch()

    def _write_output(self) -> None:
        for request, output in list(self._unwritten.items()):
            try:
                self._store.database.write_output(self.ownership, request, self._spilled[request], bytes(output))
                self._spilled[request] += len(output)
            except StoreUnavailable:
                raise  # and it is kept for the next try
            except StoreError as error:  # with no room for this, there may yet be room for the command's outcome
                self.on_fault(error)
            del self._unwritten[request]
