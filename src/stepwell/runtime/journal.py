"""Writes a run down as it happens, and tells whoever listens."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from stepwell.engine.inputs import Input, Outcome
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Cancel, Notice, Request, StepBegan
from stepwell.runtime.driver import Witness
from stepwell.store import Row, RunInfo, Store, StoreError, codec
from stepwell.store.events import Record, Running, Settled, Spilled, Withheld, Wrote

BATCH_SECONDS = 0.1  # the longest that an event waits for a command's intent to carry it to disk
INLINE_OUTPUT = 32 * 2**10  # of one command, in the database; the rest goes to a file
STORED_OUTPUT = 128 * 2**20
KEPT_ENDING = 32 * 2**10  # of output beyond that

Listener = Callable[[Record], None]


class Journal(Witness):
    def __init__(self, store: Store, info: RunInfo, machine: Machine) -> None:
        self.listeners: list[Listener] = []
        self.on_fault: Callable[[StoreError], None] = lambda error: None
        self.status = "running"
        self.seq = store.end(info)[0]
        self.step, self.updated = info.step, info.updated  # as the store has them, once secured
        self._store = store
        self._info = info
        self._machine = machine
        self._rows: list[Row] = []
        self._notices: list[Record] = []  # those since the last row, to be packed into one
        self._intents: list[Request] = []  # not yet durable, and so not yet performed
        self._timer: asyncio.TimerHandle | None = None
        self._processes: dict[int, Any] = {}
        self._sizes: dict[int, int] = {}  # of each command's output so far
        self._endings: dict[int, str] = {}

    def record(self, event: Any, actor: str = "", at: float | None = None) -> None:
        self.seq += 1
        record = Record(self.seq, self._machine.fuel, at or time.time(), actor, event)
        if type(event) in codec.PACKED:
            self._notices.append(record)
            if len(self._notices) == codec.PACK_SIZE:
                self._pack()
        else:
            self._pack()
            self._rows.append((self._info.number, *record[:4], type(event).__name__, codec.dump(event)))
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self._secure_batch)
        for listener in self.listeners:
            listener(record)

    def heard(self, event: Input, at: float, actor: str) -> None:
        if not isinstance(event, Outcome):
            self.record(event, actor, at)
            return
        request = self._machine.requests[event.request]
        self._end_output(request.task, request.id)
        self.record(Settled(request.task, codec.digest(request.effect), *event), getattr(event.value, "by", ""), at)

    def told(self, notice: Notice | Request | Cancel) -> None:
        if type(notice) is StepBegan:
            self.step = notice.place.address
        elif type(notice) is Request and notice.effect.touches_world:
            self._intents.append(notice)
        elif type(notice) is Request and notice.effect.keeps_turn:
            return  # its outcome says all that a replay needs
        elif type(notice) is Cancel:
            self._end_output(*notice)
        self.record(notice)

    def wrote(self, request: Request, output: bytes) -> None:
        event = Wrote(request.task, request.id, output.decode(errors="surrogateescape"))
        before = self._sizes.get(request.id, 0)
        self._sizes[request.id] = size = before + len(output)
        if size <= INLINE_OUTPUT:
            self.record(event)
            return
        if before <= INLINE_OUTPUT:
            self.record(Spilled(request.task, request.id))
        if before < STORED_OUTPUT:
            self._spill(request.id, output)
        else:
            self._endings[request.id] = (self._endings.get(request.id, "") + event.text[-KEPT_ENDING:])[-KEPT_ENDING:]
        for listener in self.listeners:
            listener(Record(self.seq, self._machine.fuel, time.time(), "", event))

    def started(self, request: Request, process: Any) -> None:
        if self._processes.get(request.task) != process:
            self._processes[request.task] = process
            self.record(Running(request.task, process))
            self.secure()

    def withheld(self, request: Request) -> None:
        self.record(Withheld(request.id))

    def secure(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        self._pack()
        intents, self._intents = self._intents, []
        try:
            if self._rows:
                self._store.append(self._info, self._rows, self.status, self.step)
                self.updated = time.time()
        except StoreError:
            for request in intents:  # if a later write gets these to disk, they must not read as "may have run"
                self.withheld(request)
            raise
        self._rows = []

    async def synced(self) -> None:
        await self._store.database.synced()

    def _pack(self) -> None:
        if notices := self._notices:
            self._rows.append((self._info.number, *notices[-1][:4], codec.PACK, codec.pack(notices)))
            self._notices = []

    def _secure_batch(self) -> None:
        try:
            self.secure()
        except StoreError as error:
            self.on_fault(error)

    def _end_output(self, task: int, request: int) -> None:
        if (ending := self._endings.pop(request, None)) is not None:
            gap = f"\n[stepwell: of {self._sizes[request]} bytes, those from here to the last few were not stored]\n"
            self._spill(request, (gap + ending).encode(errors="surrogateescape"))
        if self._sizes.get(request, 0) <= INLINE_OUTPUT:
            self._sizes.pop(request, None)

    def _spill(self, request: int, output: bytes) -> None:
        path = self._store.output_file(self._info, request)
        try:
            with self._store.database.faults():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(output)
        except StoreError as error:
            self.on_fault(error)
