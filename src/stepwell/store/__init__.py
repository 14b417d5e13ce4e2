"""Where runs and memory are kept. Nothing outside this package knows that it is SQLite."""

import json
import os
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.engine.text import BadInput
from stepwell.store import codec
from stepwell.store.database import Database, StoreError
from stepwell.store.events import Record, timestamp
from stepwell.store.ownership import Ownership

__all__ = ["Row", "RunInfo", "Store", "StoreError"]

PAGE = 2000  # rows
PAGE_TEXT = 2**20
NO_END = 2**62
COLUMNS = "seq, fuel, at, actor, kind, body"

Row = tuple[int, int, int, float, str, str, str]  # run, seq, fuel, at, actor, kind, body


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
            query = "DELETE FROM events WHERE rowid IN (SELECT rowid FROM events WHERE run = ? LIMIT ?)"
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

    def append(self, run: RunInfo, rows: Sequence[Row], status: str, step: str) -> None:
        with self.database.writing() as connection:
            connection.executemany("INSERT INTO events VALUES (?,?,?,?,?,?,?)", rows)
            update = "UPDATE runs SET updated = ?, status = ?, step = ? WHERE number = ?"
            connection.execute(update, (time.time(), status, _storable(step), run.number))

    def records(
        self, run: RunInfo, after: int = 0, kinds: Collection[type] = (), page: int = PAGE, until: int = NO_END
    ) -> Iterator[Record]:
        """In order, a page at a time, so that a long run is never in memory whole."""
        names, only = _kinds(kinds)
        query = f"SELECT {COLUMNS} FROM events WHERE run = ? AND seq > ? AND seq < ? {only} ORDER BY seq LIMIT {page}"
        while after < until and (
            rows := self.database.page(query, (run.number, after, until + codec.PACK_SIZE), PAGE_TEXT)
        ):
            for row in rows:
                for record in _records(run, row, names, after):
                    if record.seq > until:
                        return
                    if not kinds and record.seq != after + 1:  # as in a store that was salvaged
                        raise StoreError(f"run {run.id} is damaged: its event {after + 1} is missing")
                    after = record.seq
                    yield record
            after = rows[-1][0]

    def about(self, run: RunInfo, request: int, kinds: Collection[type]) -> list[Record]:
        """The events of these kinds that name this request."""
        names, only = _kinds(kinds)
        query = f"SELECT {COLUMNS} FROM events WHERE run = ? {only} AND json_extract(body, '$.request') = ?"
        rows = self.database.rows(f"{query} ORDER BY seq", (run.number, request))
        return [record for row in rows for record in _records(run, row, names)]

    def latest(self, run: RunInfo, kind: type, before: int = NO_END) -> Record | None:
        names, only = _kinds([kind])
        query = f"SELECT {COLUMNS} FROM events WHERE run = ? AND seq < ? {only} ORDER BY seq DESC LIMIT 1"
        below = before + codec.PACK_SIZE  # a pack goes by the seq of its last event
        while rows := self.database.rows(query, (run.number, below)):
            if found := [record for record in _records(run, rows[0], names) if record.seq < before]:
                return found[-1]
            below = rows[0][0]
        return None

    def end(self, run: RunInfo) -> tuple[int, int]:
        """The `seq` and the fuel of the last event."""
        query = "SELECT seq, fuel FROM events WHERE run = ? ORDER BY seq DESC LIMIT 1"
        seq, fuel = next(iter(self.database.rows(query, (run.number,))), (0, 0))
        return seq, fuel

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


def _kinds(kinds: Collection[type]) -> tuple[set[str], str]:
    """Their names, and the condition for the rows that may hold them."""
    rows = sorted({f"'{codec.PACK if kind in codec.PACKED else kind.__name__}'" for kind in kinds})
    return {kind.__name__ for kind in kinds}, f"AND kind IN ({','.join(rows)})" if kinds else ""


def _records(run: RunInfo, row: Sequence[Any], names: Collection[str], after: int = 0) -> list[Record]:
    seq, fuel, at, actor, kind, body = row
    try:
        if kind == codec.PACK:
            return list(codec.unpack(seq, at, body, names, after))
        if type(event := codec.load(body)).__name__ != kind:
            raise TypeError(f"not a {kind}")
        return [Record(seq, fuel, at, actor, event)]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StoreError(f"event {seq} of run {run.id} is damaged, or from a newer stepwell: {error!r}") from error


def _storable(text: str) -> str:
    """A path need not be valid UTF-8, and SQLite's text must be."""
    return text.encode(errors="backslashreplace").decode()
