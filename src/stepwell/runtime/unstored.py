"""The rows that a journal has yet to store. Large ones are encoded gradually, and are stored in pieces."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf

from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.stored import Unstorable
from stepwell.gradual import SLICE_SECONDS, Job, in_job
from stepwell.store import CheckpointRow, Row, StoreError, pieces
from stepwell.store.checkpoints import Catalog, Encoder
from stepwell.store.database import Batch, PieceRow
from stepwell.store.events import Record


class UnstoredRows:
    def __init__(self, run: int, catalog: Catalog) -> None:
        self.events: list[Row] = []
        self.checkpoints: list[CheckpointRow] = []
        self.pieces: list[PieceRow] = []
        self._run = run
        self._encoder = Encoder(catalog)
        self._has_large_event = False  # whose value a checkpoint may then hold
        self._backlog: deque[Callable[[], None]] = deque()  # each adds a row, and is dropped when it has
        self._job: Job | None = None
        self._fault: Exception | None = None

    def __bool__(self) -> bool:
        return bool(self.events or self.checkpoints or self._backlog)

    @property
    def is_behind(self) -> bool:
        """Whether storing them all at once would take long."""
        return bool(self._backlog or self.pieces)

    @property
    def is_encoding(self) -> bool:
        return bool(self._backlog) and self._fault is None

    def add_event(
        self, record: Record, notable: bool, kind: str, encode: Callable[[], list[str]], is_large: bool
    ) -> None:
        head = (self._run, *record[:3], notable, kind)
        if is_large:
            self._has_large_event = True
            self._defer(lambda: self.events.append((*head, self._split(encode()))))
        elif self._backlog:
            row = (*head, "".join(encode()))
            self._backlog.append(lambda: self.events.append(row))
        else:
            self.events.append((*head, "".join(encode())))

    def add_checkpoint(self, seq: int, checkpoint: Checkpoint, gradually: bool) -> None:
        def add() -> None:
            with suppress(Unstorable):  # a resume then replays from the one before
                whole, body = self._encoder.encode(checkpoint)
                self.checkpoints.append((self._run, seq, whole, self._split(body) if in_job() else "".join(body)))

        if gradually and (self._backlog or self._has_large_event or not self._encoder.is_known_small):
            self._defer(add)
        else:
            add()

    def advance(self, seconds: float = SLICE_SECONDS) -> None:
        if self.is_encoding:
            self._job = self._job or Job(self._work_off)  # one that has ended is false
            try:
                self._job.advance(seconds)
            except Exception as error:
                self._fault = error

    def finish(self) -> None:
        self.advance(inf)
        if self._fault is not None:  # for good: a journal with a gap would be a damaged one
            raise StoreError(f"cannot store a value: {self._fault!r}")

    def stored(self, batch: Batch) -> None:
        """More may have been added since it was made."""
        del self.events[: len(batch.events)], self.checkpoints[: len(batch.checkpoints)]
        del self.pieces[: len(batch.pieces)]

    def _defer(self, work: Callable[[], None]) -> None:
        self._backlog.append(work)
        if len(self._backlog) == 1:  # most turn out to be quick
            self.advance()

    def _work_off(self) -> None:
        while self._backlog:
            self._backlog[0]()
            self._backlog.popleft()

    def _split(self, parts: list[str]) -> str:
        head, rest = pieces.split(self._run, parts)
        self.pieces += rest
        return head
