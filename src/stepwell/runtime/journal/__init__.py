"""Writes a run down as it happens, and tells whoever listens."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.effects import Effect
from stepwell.engine.inputs import Input, Outcome
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Cancel, Notice, Remarked, Request, StepBegan, StepEnded
from stepwell.runtime.driver import DriverListener, Postponed
from stepwell.runtime.journal.intent_marks import IntentMarks
from stepwell.runtime.journal.writer import RETRY_SECONDS, JournalWriter
from stepwell.store import RunInfo, Store, StoreUnavailable
from stepwell.store.checkpoints import Catalog
from stepwell.store.events import Record, Running, Settled, Spilled, Withheld, Wrote
from stepwell.store.ownership import Ownership

INLINE_OUTPUT = 32 * 2**10  # of one command, in the journal; the rest is kept apart
STORED_OUTPUT = 128 * 2**20
KEPT_ENDING = 32 * 2**10  # of output beyond that

Listener = Callable[[Record], None]


def is_instant(request: Request) -> bool:
    return request.effect.keeps_turn and not request.effect.touches_world


class Journal(JournalWriter, DriverListener):
    def __init__(self, store: Store, info: RunInfo, ownership: Ownership, machine: Machine, catalog: Catalog) -> None:
        super().__init__(store, info, ownership, IntentMarks(ownership, machine.tasks), catalog)
        self.listeners: list[Listener] = []
        #: The listener that shows the person's terminal. It hears an interactive program draw, and the others its text.
        self.screen: Listener | None = None
        self.patient = True  # until the run is told to stop at once
        self._machine = machine
        self._following: list[Any] = []
        self._processes: dict[int, Any] = {}
        self._sizes: dict[int, int] = {}  # of each command's output so far
        self._endings: dict[int, str] = {}

    def record(
        self, event: Any, actor: str = "", at: float | None = None, shown: bool = True, asked: Effect[Any] | None = None
    ) -> None:
        self.seq += 1
        record = Record(self.seq, at or time.time(), actor, event)
        self._rows.add(record, asked)
        self._begin_batch()
        self._tell(record, shown)
        while self._following:
            self.record(self._following.pop(0))

    def follow_with(self, event: Any) -> None:
        """For a listener: record this once the others have heard the present event too."""
        self._following.append(event)

    def heard(self, event: Input, at: float, actor: str) -> None:
        if not isinstance(event, Outcome):
            self.record(event, actor, at)
            return
        request = self._machine.requests[event.request]
        self._end_output(request.task, request.id)
        if request.effect.touches_world:
            self._moved_on_at = self.seq + 1
        failure = event.failure and replace(event.failure)  # the engine may add to it before it is encoded
        settled, asked = Settled(request.task, "", event.request, event.value, failure), request.effect
        self.record(settled, getattr(event.value, "by", ""), at, asked=asked if is_instant(request) else None)

    def checkpointed(self, checkpoint: Checkpoint) -> None:
        self._rows.add_checkpoint(self.seq, checkpoint)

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

    def _end_output(self, task: int, request: int) -> None:
        if (ending := self._endings.pop(request, None)) is not None:
            gap = f"\n[stepwell: of {self._sizes[request]} bytes, those from here to the last few were not stored]\n"
            self._spill(request, (gap + ending).encode(errors="surrogateescape"))
        if self._sizes.get(request, 0) <= INLINE_OUTPUT:
            self._sizes.pop(request, None)
