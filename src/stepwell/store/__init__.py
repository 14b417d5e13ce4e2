"""Where runs and memory are kept. Nothing outside this package knows that it is SQLite."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.engine.text import BadInput
from stepwell.store import codec
from stepwell.store.database import Database, StoreError
from stepwell.store.events import Record, timestamp
from stepwell.store.ownership import Ownership

__all__ = ["CheckpointRow", "Row", "RunInfo", "Store", "StoreError"]

PAGE = 2000  # rows
PAGE_TEXT = 2**20
NO_END = 2**62
COLUMNS = "seq, at, actor, kind, body"

Row = tuple[int, int, float, str, bool, str, str]  # run, seq, at, actor, whether it is notable, kind, body
CheckpointRow = tuple[int, int, bool, str]  # run, the seq that it follows, whether it is whole, body


class RunInfo(NamedTuple):
    number: int
    id: str
    name: str
    file: str  # absolute; empty for a program that came as text
    language: str
    directory: str
    owner: str
    started: float
    updated: float
    status: str  # running, completed, failed, waiting, interrupted or crashed
    step: str  # the address of the last one begun, or of the one that failed

    @property
    def resumable(self) -> bool:
        return self.status not in ("running", "completed")

    def view(self) -> dict[str, Any]:
        """As JSON shows it."""
        facts = {name: value for name, value in self._asdict().items() if name != "number"}
        return facts | {"started": timestamp(self.started), "updated": timestamp(self.updated)}


def default_home() -> Path:
    if home := os.environ.get("STEPWELL_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("stepwell")


class Store:
    def __init__(self, home: Path | None = None, *, looking: bool = False) -> None:
        """A caller that is only `looking` is let in even on a full disk, though it then keeps all others out."""
        self.home = home or default_home()
        self.database = Database(self.home / "stepwell.db", looking)

    def close(self) -> None:
        self.database.close()

    def create(self, name: str, file: str, language: str, directory: str, owner: str) -> tuple[RunInfo, Ownership]:
        """A new run, owned before anyone can see it."""
        run_id, now = os.urandom(5).hex(), time.time()
        ownership = self.own(run_id)
        values = (run_id, *map(_storable, (name, file)), language, _storable(directory), owner, now, now, "running", "")
        with self.database.writing() as connection:
            number = connection.execute("INSERT INTO runs VALUES (NULL,?,?,?,?,?,?,?,?,?,?)", values).lastrowid
        return RunInfo._make((number, *values)), ownership

    def own(self, run_id: str) -> Ownership:
        ownership = self._ownership(run_id)
        with self.database.faults():
            if not ownership.take():
                raise BadInput(f"run {run_id} is still running in another process")
        return ownership

    def find(self, run_id: str | None = None) -> RunInfo:
        """By its id or the start of it; with none, the latest."""
        if run_id is None:
            found = self.runs(1)
        else:
            query = "SELECT * FROM runs WHERE id >= ? AND id < ? LIMIT 2"
            prefix = _storable(run_id) or " "
            found = [self._info(row) for row in self.database.rows(query, (prefix, f"{prefix}~"))]
        if len(found) > 1:
            raise BadInput(f"more than one run starts with {run_id}; 'stepwell runs' lists them")
        if not found:
            raise BadInput("there are no runs yet" if run_id is None else f"there is no run {run_id}")
        return found[0]

    def runs(self, limit: int, before: int = NO_END) -> list[RunInfo]:
        """Newest first, below a run's `number`."""
        query = "SELECT * FROM runs WHERE number < ? ORDER BY number DESC LIMIT ?"
        return [self._info(row) for row in self.database.rows(query, (before, limit))]

    def move(self, run: RunInfo, directory: str) -> None:
        with self.database.writing() as connection:
            connection.execute("UPDATE runs SET directory = ? WHERE number = ?", (_storable(directory), run.number))

    def delete(self, run: RunInfo) -> None:
        """Refuses a live run."""
        import shutil

        ownership = self.own(run.id)
        try:
            # Files first: on a full disk, the database needs that room to delete anything.
            shutil.rmtree(self.home / "output" / run.id, ignore_errors=True)
            with self.database.writing() as connection:
                for table, column in (("runs", "number"), ("shares", "run"), ("debugging", "run")):
                    connection.execute(f"DELETE FROM {table} WHERE {column} = ?", (run.number,))
            for table in ("events", "checkpoints"):
                query = f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE run = ? LIMIT ?)"
                deleted = PAGE
                while deleted == PAGE:  # in short transactions, which keep no live run waiting
                    with self.database.writing() as connection:
                        deleted = connection.execute(query, (run.number, PAGE)).rowcount
            (self.home / "locks" / run.id).unlink(missing_ok=True)
        finally:
            ownership.release()

    def shrink(self) -> None:
        """Give the room of deleted runs back to the disk."""
        self.database.shrink()

    def append(
        self,
        run: RunInfo,
        rows: Sequence[Row],
        checkpoints: Sequence[CheckpointRow],
        status: str,
        step: str,
        durable: bool,
    ) -> None:
        with self.database.writing(durable) as connection:
            connection.executemany("INSERT INTO events VALUES (?,?,?,?,?,?,?)", rows)
            connection.executemany("INSERT INTO checkpoints VALUES (?,?,?,?)", checkpoints)
            update = "UPDATE runs SET updated = ?, status = ?, step = ? WHERE number = ?"
            connection.execute(update, (time.time(), status, _storable(step), run.number))

    def records(
        self, run: RunInfo, after: int = 0, kinds: Collection[type] = (), page: int = PAGE, until: int = NO_END
    ) -> Iterator[Record]:
        """In order, a page at a time, so that a long run is never in memory whole."""
        names, source = _kinds(kinds)
        query = f"SELECT {COLUMNS} FROM {source} run = ? AND seq > ? AND seq < ? ORDER BY seq LIMIT {page}"
        while after < until and (
            rows := self.database.rows_until(query, (run.number, after, until + codec.PACK_SIZE), _filling(PAGE_TEXT))
        ):
            for row in rows:
                for record in _records(run, row, names, range(after + 1, NO_END)):
                    if record.seq > until:
                        return
                    if not kinds and record.seq != after + 1:  # as in a store that was salvaged
                        raise StoreError(f"run {run.id} is damaged: its event {after + 1} is missing")
                    after = record.seq
                    yield record
            after = rows[-1][0]

    def notable(self, run: RunInfo, kinds: Collection[type]) -> Iterator[Record]:
        """Those of these kinds that the journal took for notable, and perhaps some beside them."""
        names, source = _kinds(kinds, notable=True)
        for row in self.database.rows(f"SELECT {COLUMNS} FROM {source} run = ? ORDER BY seq", (run.number,)):
            yield from _records(run, row, names)

    def about(self, run: RunInfo, request: int, kinds: Collection[Any]) -> list[Record]:
        """The events of these kinds that name this request."""
        names, source = _kinds(kinds)
        paths = " ".join(f"WHEN '{codec.kind_of(kind)}' THEN '$[{kind._fields.index('request')}]'" for kind in kinds)
        query = f"SELECT {COLUMNS} FROM {source} run = ? AND json_extract(body, CASE kind {paths} ELSE '$' END) = ?"
        rows = self.database.rows(f"{query} ORDER BY seq", (run.number, request))
        return [record for row in rows for record in _records(run, row, names)]

    def backwards(self, run: RunInfo, kind: type, before: int = NO_END) -> Iterator[Record]:
        """The events of one kind, latest first."""
        names, source = _kinds([kind])
        query = f"SELECT {COLUMNS} FROM {source} run = ? AND seq < ? ORDER BY seq DESC LIMIT 1"
        below = before + codec.PACK_SIZE  # a pack goes by the seq of its last event
        while rows := self.database.rows(query, (run.number, below)):
            yield from _records(run, rows[0], names, range(before - 1, 0, -1))
            below = rows[0][0]

    def latest(self, run: RunInfo, kind: type, before: int = NO_END) -> Record | None:
        return next(self.backwards(run, kind, before), None)

    def end(self, run: RunInfo) -> int:
        """The `seq` of the last event."""
        return int(self.database.rows("SELECT max(seq) FROM events WHERE run = ?", (run.number,))[0][0] or 0)

    def checkpoint(self, run: RunInfo, until: int = NO_END) -> tuple[int, list[str]]:
        """The latest up to this event: the seq that it follows, and its rows. With none, that is 0 and no rows."""
        query = "SELECT seq, whole, body FROM checkpoints WHERE run = ? AND seq <= ? ORDER BY seq DESC, rowid DESC"
        rows = self.database.rows_until(query, (run.number, until), lambda row: row[1])
        return rows[0][0] if rows else 0, [body for _, _, body in reversed(rows)]

    def output_file(self, run: RunInfo, request: int) -> Path:
        return self.home / "output" / run.id / f"{request}.log"

    def recall(self, runbook: str) -> dict[str, Any]:
        query = "SELECT name, value FROM memory WHERE runbook = ? ORDER BY name"
        return {name: json.loads(value) for name, value in self.database.rows(query, (memory_key(runbook),))}

    def remember(self, runbook: str, name: str, value: Any) -> None:
        values = (memory_key(runbook), _storable(name), json.dumps(value))
        with self.database.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO memory VALUES (?,?,?)", values)

    def forget(self, runbook: str, name: str | None = None) -> int:
        query = "DELETE FROM memory WHERE runbook = ?1 AND (?2 IS NULL OR name = ?2)"
        with self.database.writing() as connection:
            return connection.execute(query, (memory_key(runbook), name and _storable(name))).rowcount

    def remembering(self) -> list[str]:
        """The runbooks that have memory."""
        return [runbook for (runbook,) in self.database.rows("SELECT DISTINCT runbook FROM memory ORDER BY runbook")]

    def _ownership(self, run_id: str) -> Ownership:
        return Ownership(self.home / "locks" / run_id)

    def _info(self, row: Sequence[Any]) -> RunInfo:
        run = RunInfo._make(row)
        if run.status != "running" or self._ownership(run.id).held:
            return run
        # It may have ended well since the row was read.
        rows = self.database.rows("SELECT * FROM runs WHERE number = ? AND status != 'running'", (run.number,))
        return RunInfo._make(rows[0]) if rows else run._replace(status="crashed")


def memory_key(runbook: str) -> str:
    """A runbook has one memory, by whatever link or relative path it is reached."""
    return _storable(os.path.realpath(runbook))


def _kinds(kinds: Collection[type], notable: bool = False) -> tuple[set[str], str]:
    """Their names, and a query's text from the table to the start of its own conditions."""
    if not kinds:
        return set(), "events WHERE"
    rows = ",".join(sorted({f"'{codec.PACK if kind in codec.PACKED else codec.kind_of(kind)}'" for kind in kinds}))
    notable |= codec.BULK.isdisjoint(kinds)
    table = "events INDEXED BY notable_events WHERE notable AND" if notable else "events WHERE"
    return set(map(codec.kind_of, kinds)), f"{table} kind IN ({rows}) AND"


def _filling(size: int) -> Callable[[Any], bool]:
    """Is true of the row whose body brings their text to this size."""

    def is_full(row: Any) -> bool:
        nonlocal size
        size -= len(row[-1])
        return size <= 0

    return is_full


def _records(
    run: RunInfo, row: Sequence[Any], names: Collection[str], wanted: range = range(NO_END)
) -> Iterator[Record]:
    seq, at, actor, kind, body = row
    try:
        if kind == codec.PACK:
            yield from codec.unpack(seq, at, body, names, wanted)
        elif seq in wanted:
            yield Record(seq, at, actor, codec.load(kind, body))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise StoreError(f"event {seq} of run {run.id} is damaged, or from a newer stepwell: {error!r}") from error


def _storable(text: str) -> str:
    """A path need not be valid UTF-8, and SQLite's text must be."""
    return text.encode(errors="backslashreplace").decode()
