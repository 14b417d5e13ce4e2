"""Writes a run down as it happens, and tells whoever listens."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.effects import Effect
from stepwell.engine.effects.people import Choose
from stepwell.engine.inputs import Input, Outcome, Redirect
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Cancel, Notice, Remarked, Request, StepBegan, StepEnded, TaskBegan, TaskEnded
from stepwell.gradual import GiveWay, is_large, next_round
from stepwell.runtime.driver import DriverListener, Postponed
from stepwell.runtime.group_commit import GroupCommit
from stepwell.runtime.intent_marks import IntentMarks
from stepwell.runtime.unstored import UnstoredRows
from stepwell.store import RunInfo, Store, StoreError, StoreUnavailable, codec, storable
from stepwell.store.checkpoints import Catalog
from stepwell.store.database import Batch
from stepwell.store.events import Record, Running, Settled, Spilled, Withheld, Wrote
from stepwell.store.ownership import Ownership

BATCH_SECONDS = 0.1  # the longest that an event waits for a command's intent to carry it to disk
RETRY_SECONDS = 0.5  # while the database is away
CHECKPOINT_EVENTS = 128  # between two that are stored, however quick the steps; a step back reads as many
INLINE_OUTPUT = 32 * 2**10  # of one command, in the journal; the rest is kept apart
OUTPUT_PIECE = 2**20  # of that rest is written at once, unless a batch is due first
STORED_OUTPUT = 128 * 2**20
KEPT_ENDING = 32 * 2**10  # of output beyond that

Listener = Callable[[Record], None]


def is_instant(request: Request) -> bool:
    return request.effect.keeps_turn and not request.effect.touches_world


def _is_notable(event: Any) -> bool:
    """Of the bulk, a question that leaves a part of the page out if it is declined, and anybody's answer."""
    if type(event) is Request:
        return type(event.effect) is Choose or bool(getattr(event.effect, "doubts", ()))
    return bool(getattr(event.value, "by", "")) if type(event) is Settled else type(event) not in codec.BULK


def _load_of(notice: Record) -> Any:
    return getattr(notice.event, "changes", None) or getattr(notice.event, "text", None)


def _encoded(event: Any, asked: Effect[Any] | None) -> list[str]:
    return codec.dump_in_parts(event if asked is None else event._replace(digest=codec.digest(asked)))


class Journal(DriverListener):
    def __init__(self, store: Store, info: RunInfo, ownership: Ownership, machine: Machine, catalog: Catalog) -> None:
        self.listeners: list[Listener] = []
        #: The listener that shows the person's terminal. It hears an interactive program draw, and the others its text.
        self.screen: Listener | None = None
        self.on_fault: Callable[[StoreError], None] = lambda error: None
        self.group: GroupCommit | None = None  # with the other runs of this process, which it must not hold up
        self.give_way: GiveWay = next_round  # between slices of work on a large value
        self.patient = True  # until the run is told to stop at once
        self.status = "running"
        self.seq = store.end(info)
        self.step, self.updated = info.step, info.updated  # as the store has them, once secured
        self.marks = IntentMarks(ownership, machine.tasks)
        self._store = store
        self._info = info
        self.ownership = ownership
        self._machine = machine
        self._rows = UnstoredRows(info.number, catalog)
        self._catching_up: asyncio.Task[None] | None = None
        self._latest: tuple[int, Checkpoint] | None = None  # not yet encoded, with the seq that it follows
        self._following: list[Any] = []
        self._results: dict[tuple[str, str, str], str] = {}  # of each of a runbook's steps, until it succeeds
        self._encoded_at = self.seq
        self._moved_on_at = self.seq + 1  # where a step or a command last ended
        self._notices: list[Record] = []  # those since the last row, to be packed into one
        self._intents: list[tuple[int, Request]] = []  # with their seqs: not yet durable, and so not yet performed
        self._timer: asyncio.TimerHandle | None = None
        self._processes: dict[int, Any] = {}
        self._sizes: dict[int, int] = {}  # of each command's output so far
        self._endings: dict[int, str] = {}
        self._spilled: Counter[int] = Counter()  # bytes of each command's output that are stored apart
        self._unwritten: dict[int, bytearray] = {}  # and what follows those

    def record(self, event: Any, actor: str = "", at: float | None = None, shown: bool = True) -> None:
        self._record(event, actor, at, shown)

    def _record(self, event: Any, actor: str, at: float | None, shown: bool, asked: Effect[Any] | None = None) -> None:
        """An outcome is stored with a digest of what was `asked`, if that is not stored itself."""
        self.seq += 1
        record = Record(self.seq, at or time.time(), actor, event)
        if type(event) in codec.PACKED:
            self._notices.append(record)
            if len(self._notices) == codec.PACK_SIZE:
                self._pack()
        else:
            self._pack()
            kind, large = codec.kind_of(type(event)), self.group is not None and is_large((event, asked))
            self._rows.add_event(record, _is_notable(event), kind, partial(_encoded, event, asked), large)
        self._begin_batch()
        self._tell(record, shown)
        while self._following:
            self.record(self._following.pop(0))

    def follow_with(self, event: Any) -> None:
        """For a listener: record this once the others have heard the present event too."""
        self._following.append(event)

    def heard(self, event: Input, at: float, actor: str) -> None:
        if isinstance(event, Redirect):
            self._results.clear()  # a reload gives the steps' ids to others
        if not isinstance(event, Outcome):
            self.record(event, actor, at)
            return
        request = self._machine.requests[event.request]
        self._end_output(request.task, request.id)
        if request.effect.touches_world:
            self._moved_on_at = self.seq + 1
        failure = event.failure and replace(event.failure)  # the engine may add to it before it is encoded
        settled, asked = Settled(request.task, "", event.request, event.value, failure), request.effect
        self._record(settled, getattr(event.value, "by", ""), at, True, asked if is_instant(request) else None)

    def checkpointed(self, checkpoint: Checkpoint) -> None:
        self._latest = self.seq, checkpoint
        if self.seq - self._encoded_at >= CHECKPOINT_EVENTS:
            if self.group is not None:  # the notices tell whether it may hold a large value
                self._pack()
            self._encode_checkpoint()

    def told(self, notice: Notice | Request | Cancel) -> None:
        if type(notice) is StepBegan:
            self.step = notice.place.address
            if self.marks.step_began(notice, self.seq + 1):
                self.follow_with(self.marks.remaining)
        elif type(notice) is StepEnded:
            self._moved_on_at = self.seq + 1
        elif type(notice) is Request and notice.effect.touches_world:
            self._intents.append((self.seq + 1, notice))
        elif type(notice) is Request and is_instant(notice):
            return  # its outcome says all that a replay needs
        elif type(notice) is Cancel:
            self._end_output(*notice)
        self.record(notice)

    def vet(self, request: Request) -> None:
        if (objection := self.marks.objection(request)) is not None:
            self.record(self.marks.remaining)
            raise objection

    def wrote(self, request: Request, output: bytes, shown: bool = True, stored: bool = True) -> None:
        event = Wrote(request.task, request.id, output.decode(errors="surrogateescape"))
        if not stored:
            if self.screen:
                self.screen(Record(self.seq, time.time(), "", event))
            return
        before = self._sizes.get(request.id, 0)
        self._sizes[request.id] = size = before + len(output)
        if size <= INLINE_OUTPUT:
            self.record(event, shown=shown)
            return
        if before <= INLINE_OUTPUT:
            self.record(Spilled(request.task, request.id))
        if before < STORED_OUTPUT:
            self._spill(request.id, output)
        else:
            self._endings[request.id] = (self._endings.get(request.id, "") + event.text[-KEPT_ENDING:])[-KEPT_ENDING:]
        self._tell(Record(self.seq, time.time(), "", event), shown)

    def _tell(self, record: Record, shown: bool) -> None:
        for listener in self.listeners:
            if shown or listener is not self.screen:
                listener(record)

    def started(self, request: Request, process: Any) -> None:
        if self._processes.get(request.task) != process:
            self._processes[request.task] = process
            self.record(Running(request.task, process, request.id))
            self.secure_soon(durable=False)

    def withheld(self, request: Request) -> None:
        self.record(Withheld(request.id))

    def starting(self, request: Request) -> AbstractContextManager[object]:
        try:
            return self.ownership.fence()
        except StoreUnavailable as error:
            raise Postponed(str(error)) from None

    async def commit(self) -> None:
        """As `secure`, and the run is then surely still ours. While the database is away, this waits."""
        warned = False
        while True:
            await self.share_commit()
            try:
                self.secure()
                self.ownership.require()
                return
            except StoreUnavailable as error:
                if not self.patient:
                    raise
                if not warned:
                    self.record(Remarked(0, f"Waiting for the database: {error}", "warning"))
                    warned = True
            await asyncio.sleep(RETRY_SECONDS)

    async def share_commit(self) -> None:
        """Join the next commit of this process's other runs, after which `secure` is likely to have nothing to do."""
        if self.group is not None and (self._rows or self._notices):
            await asyncio.shield(self.group.join(self))
            if self._rows.is_behind:
                await self.catch_up()
                await asyncio.shield(self.group.join(self))

    async def catch_up(self) -> None:
        """Until `secure` would be quick. That is at once, unless a large value is on its way to the store."""
        if self._is_behind():
            await self.keep_up()

    async def keep_up(self) -> None:
        if self._rows.is_behind:
            await asyncio.shield(self._start_catching_up())

    def _is_behind(self) -> bool:
        if self.group is not None:
            self._pack()
            self._encode_checkpoint()
        return self._rows.is_behind

    def _start_catching_up(self) -> "asyncio.Task[None]":
        if self._catching_up is None or self._catching_up.done():
            self._catching_up = asyncio.create_task(self._work_off())
        return self._catching_up

    async def _work_off(self) -> None:
        rows, slices = self._rows, count(1)
        while self.status == "running" and rows.is_behind:
            if rows.is_encoding:
                rows.advance()
            elif not await self._shares_a_piece():
                self._secure_alone()  # which finds out what is wrong
                return
            await self.give_way(next(slices))

    async def _shares_a_piece(self) -> bool:
        if self.group is not None and (first := self._rows.pieces[:1]):
            await asyncio.shield(self.group.join(self))
            return self._rows.pieces[:1] != first
        return False

    def secure_soon(self, durable: bool = True) -> None:
        """Now, unless the database is away or a large value is on its way there."""
        if not self._is_behind():
            with suppress(StoreUnavailable):
                self.secure(durable)

    def secure(self, durable: bool = True) -> None:
        """Store all that has been recorded. If that fails, it is kept for the next try."""
        if self.group is not None:
            self.group.settle(self)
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
        rows = self._rows
        self._pack()
        # An intent needs none if the last one is of its own step, and a quick command will have outdated this one.
        if self._moved_on_at > self._encoded_at or not self._intents:
            self._encode_checkpoint()
        self._write_output()
        if whole:
            rows.finish()
        batch = Batch(self._info.number, (), (), time.time(), self.status, storable(self.step), rows.pieces.copy())
        if rows.is_behind and not whole:
            return batch._replace(pieces=rows.pieces[:1]) if rows.pieces else None
        return batch._replace(events=rows.events.copy(), checkpoints=rows.checkpoints.copy()) if rows else None

    def appended(self, batch: Batch) -> None:
        self._rows.stored(batch)
        self.updated = batch.updated
        if self._timer is not None and not (self._rows or self._notices or self._unwritten):
            self._timer.cancel()
            self._timer = None

    def _encode_checkpoint(self) -> None:
        if self._latest is not None:
            (seq, checkpoint), self._latest = self._latest, None
            self._encoded_at = seq
            self._rows.add_checkpoint(seq, checkpoint, gradually=self.group is not None)

    def _pack(self) -> None:
        if notices := self._notices:
            self._notices, encode = [], partial(codec.pack, notices)
            large = self.group is not None and is_large([*filter(None, map(_load_of, notices))])
            self._rows.add_event(notices[-1], self._has_news(notices), codec.PACK, encode, large)

    def _has_news(self, notices: list[Record]) -> bool:
        """Whether a task began or ended, or a step came to something new. A loop's later rounds seldom do."""
        news = False
        for *_, event in notices:
            if type(event) is StepEnded and (place := event.place).step and not place.inner:
                key = place.file, place.procedure, place.step
                if self._results.get(key) not in ("success", event.result):
                    self._results[key], news = event.result, True
            news |= type(event) in (TaskBegan, TaskEnded)
        return news

    def _begin_batch(self, seconds: float = BATCH_SECONDS) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._batch_is_due)

    def _batch_is_due(self) -> None:
        if self.group is None:
            self._secure_batch()
        else:
            self._timer = None
            self.group.join(self).add_done_callback(partial(self._secure_up_to, self.seq))

    def _secure_up_to(self, seq: int, _: object) -> None:
        if self._rows.events and self._rows.events[0][1] <= seq:  # the group did not serve it
            self._secure_batch()
        elif (self._notices or self._unwritten or self._rows) and self.status == "running":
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
            if self.status == "running":
                self._begin_batch(RETRY_SECONDS)
        except StoreError as error:
            self.on_fault(error)

    def _end_output(self, task: int, request: int) -> None:
        if (ending := self._endings.pop(request, None)) is not None:
            gap = f"\n[stepwell: of {self._sizes[request]} bytes, those from here to the last few were not stored]\n"
            self._spill(request, (gap + ending).encode(errors="surrogateescape"))
        if self._sizes.get(request, 0) <= INLINE_OUTPUT:
            self._sizes.pop(request, None)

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
