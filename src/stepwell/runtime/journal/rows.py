"""Events and checkpoints, as the rows that the store has yet to get.

Where other runs would be held up, large ones are encoded gradually, and split into pieces.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.effects import Effect
from stepwell.engine.effects.people import Choose
from stepwell.engine.inputs import Redirect
from stepwell.engine.notices import Request, StepEnded, TaskBegan, TaskEnded
from stepwell.engine.stored import Unstorable
from stepwell.gradual import SLICE_SECONDS, Job, in_job, is_large
from stepwell.store import CheckpointRow, Row, StoreError, codec, pieces
from stepwell.store.checkpoints import Catalog, Encoder
from stepwell.store.database import Batch, PieceRow
from stepwell.store.events import Record, Settled

CHECKPOINT_EVENTS = 128  # between two that are stored, however quick the steps; a step back reads as many


class UnstoredRows:
    def __init__(self, run: int, seq: int, catalog: Catalog) -> None:
        self.events: list[Row] = []
        self.checkpoints: list[CheckpointRow] = []
        self.pieces: list[PieceRow] = []
        self.gradually = False
        self.checkpointed_at = seq  # of the last one that was encoded
        self._run = run
        self._notices: list[Record] = []  # those since the last row, to be packed into one
        self._results: dict[tuple[str, str, str], str] = {}  # of each of a runbook's steps, until it succeeds
        self._latest: tuple[int, Checkpoint] | None = None  # not yet encoded, with the seq that it follows
        self._encoder = Encoder(catalog)
        self._has_large_event = False  # whose value a checkpoint may then hold
        self._backlog: deque[Callable[[], None]] = deque()  # each adds a row, and is dropped when it has
        self._job: Job | None = None
        self._fault: Exception | None = None

    def __bool__(self) -> bool:
        return bool(self.events or self._notices or self.checkpoints or self._backlog)

    @property
    def is_behind(self) -> bool:
        """Whether storing them all at once would take long."""
        return bool(self._backlog or self.pieces)

    @property
    def is_encoding(self) -> bool:
        return bool(self._backlog) and self._fault is None

    def add(self, record: Record, asked: Effect[Any] | None) -> None:
        """An outcome is stored with a digest of what was `asked`, if that is not stored itself."""
        if (kind := type(event := record.event)) in codec.PACKED:
            self._notices.append(record)
            if len(self._notices) == codec.PACK_SIZE:
                self.pack()
            return
        if kind is Redirect:
            self._results.clear()  # a reload gives the steps' ids to others
        self.pack()
        self._add_row(record, _is_notable(event), codec.kind_of(kind), partial(_encoded, event, asked), (event, asked))

    def add_checkpoint(self, seq: int, checkpoint: Checkpoint) -> None:
        self._latest = seq, checkpoint
        if seq - self.checkpointed_at >= CHECKPOINT_EVENTS:
            if self.gradually:  # the notices tell whether it may hold a large value
                self.pack()
            self.encode_checkpoint()

    def pack(self) -> None:
        if notices := self._notices:
            self._notices, load = [], [*filter(None, map(_load_of, notices))] if self.gradually else ()
            self._add_row(notices[-1], self._has_news(notices), codec.PACK, partial(codec.pack, notices), load)

    def encode_checkpoint(self) -> None:
        if self._latest is None:
            return
        (seq, checkpoint), self._latest = self._latest, None
        self.checkpointed_at = seq

        def add() -> None:
            with suppress(Unstorable):  # a resume then replays from the one before
                whole, body = self._encoder.encode(checkpoint)
                self.checkpoints.append((self._run, seq, whole, self._split(body) if in_job() else "".join(body)))

        if self.gradually and (self._backlog or self._has_large_event or not self._encoder.is_known_small):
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

    def _add_row(self, last: Record, notable: bool, kind: str, encode: Callable[[], list[str]], load: Any) -> None:
        head = (self._run, *last[:3], notable, kind)
        if self.gradually and is_large(load):
            self._has_large_event = True
            self._defer(lambda: self.events.append((*head, self._split(encode()))))
        elif self._backlog:
            self._backlog.append(partial(self.events.append, (*head, "".join(encode()))))
        else:
            self.events.append((*head, "".join(encode())))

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


def _is_notable(event: Any) -> bool:
    """Of the bulk, a question that leaves a part of the page out if it is declined, and anybody's answer."""
    if type(event) is Request:
        return type(event.effect) is Choose or bool(getattr(event.effect, "doubts", ()))
    return bool(getattr(event.value, "by", "")) if type(event) is Settled else type(event) not in codec.BULK


def _load_of(notice: Record) -> Any:
    return getattr(notice.event, "changes", None) or getattr(notice.event, "text", None)


def _encoded(event: Any, asked: Effect[Any] | None) -> list[str]:
    return codec.dump_in_parts(event if asked is None else event._replace(digest=codec.digest(asked)))
