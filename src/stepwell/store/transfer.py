"""A run's rows as they are stored, to carry it into another store."""

from collections.abc import Iterator
from typing import NamedTuple

from stepwell.store import PAGE, RunInfo, Store, annotations, codec, storable
from stepwell.store.database import CheckpointRow, Row
from stepwell.store.events import Spilled
from stepwell.store.outputs import spilled_bytes
from stepwell.store.ownership import Ownership
from stepwell.store.pieces import joined

BATCH = 2**22  # characters in one transaction


class EventRow(NamedTuple):
    seq: int
    at: float
    actor: str
    notable: bool
    kind: str
    body: str


class Snapshot(NamedTuple):
    """A row of the table of checkpoints."""

    seq: int
    whole: bool
    body: str


class Annotation(NamedTuple):
    seq: int
    at: float
    actor: str
    kind: str
    body: str


class Output(NamedTuple):
    """A page of the output that was too long for the journal."""

    request: int
    offset: int
    data: bytes


Piece = EventRow | Snapshot | Annotation | Output


def pieces(store: Store, run: RunInfo) -> Iterator[Piece]:
    """Each kind in its order. The caller owns the run."""
    yield from events(store, run)
    query = "SELECT DISTINCT seq FROM checkpoints WHERE run = ? AND seq > ? ORDER BY seq LIMIT 100"
    after = -1
    while seqs := store.database.rows(query, (run.number, after)):
        within = "SELECT seq, whole, body FROM checkpoints WHERE run = ? AND seq > ? AND seq <= ? ORDER BY seq, rowid"
        rows, after = store.database.rows(within, (run.number, after, seqs[-1][0])), seqs[-1][0]
        yield from (Snapshot(seq, bool(whole), joined(store.database, run.number, body)) for seq, whole, body in rows)
    yield from _annotations(store, run)
    for record in store.records(run, kinds=[Spilled]):
        offset = 0
        for page in spilled_bytes(store, run, record.event.request):
            yield Output(record.event.request, offset, page)
            offset += len(page)


def events(store: Store, run: RunInfo, after: int = 0) -> Iterator[EventRow]:
    query = "SELECT seq, at, actor, notable, kind, body FROM events WHERE run = ? AND seq > ? ORDER BY seq"
    while rows := store.database.page(query, (run.number, after), PAGE):
        for seq, at, actor, notable, kind, body in rows:
            yield EventRow(seq, at, actor, bool(notable), kind, joined(store.database, run.number, body))
        after = rows[-1][0]


def register(store: Store, run: RunInfo) -> RunInfo:
    """With its id, and no events yet. If the store has it already, it only gets this file and directory."""
    values = [storable(value) if isinstance(value, str) else value for value in run[1:]]
    query = f"""INSERT INTO runs ({", ".join(RunInfo._fields[1:])}) VALUES (?,?,?,?,?,?,?,?,?,?)
        ON CONFLICT (id) DO UPDATE SET file = excluded.file, directory = excluded.directory"""
    with store.database.writing() as connection:
        connection.execute(query, values)
    return store.find(run.id)


def add_missing(store: Store, run: RunInfo, ownership: Ownership, arriving: Iterator[Piece]) -> None:
    """Those that the store lacks. What it has of the run must be how they begin. The run keeps its status."""
    end, annotated = store.end(run), set(_annotations(store, run))
    [(known,)] = store.database.rows("SELECT count(*) FROM checkpoints WHERE run = ?", (run.number,))
    rows, checkpoints, size = list[Row](), list[CheckpointRow](), 0
    for piece in arriving:
        match piece:
            case EventRow(seq, at, actor, notable, kind, body) if seq > end:
                rows.append((run.number, seq, at, storable(actor), notable, kind, body))
                size += len(body)
            case Snapshot(seq, whole, body) if (known := known - 1) < 0:
                checkpoints.append((run.number, seq, whole, body))
                size += len(body)
            case Annotation() if piece not in annotated:
                annotate(store, run, piece)
            case Output(request, offset, data):
                if (stored := store.database.read_output(run.id, request, 0, 0)[1]) < offset + len(data):
                    store.database.write_output(ownership, request, stored, data[stored - offset :])
        if size > BATCH:
            store.append(run, ownership, rows, checkpoints, run.status, run.step, durable=False)
            rows, checkpoints, size = [], [], 0
    store.append(run, ownership, rows, checkpoints, run.status, run.step, durable=True)


def annotation(store: Store, run: RunInfo, event: object, actor: str) -> Annotation:
    """One of this moment, which is not stored yet."""
    return Annotation._make(annotations.row(store, run, event, actor)[1:])


def annotate(store: Store, run: RunInfo, piece: Annotation) -> None:
    with store.database.writing() as connection:
        connection.execute(annotations.INSERT, (run.number, *piece))


def set_status(store: Store, run: RunInfo, ownership: Ownership, status: str) -> None:
    store.append(run, ownership, [], [], status, run.step, durable=True)


def _annotations(store: Store, run: RunInfo) -> Iterator[Annotation]:
    for seq, at, actor, event in annotations.of(store, run):
        yield Annotation(seq, at, actor, codec.kind_of(type(event)), codec.dump(event))
