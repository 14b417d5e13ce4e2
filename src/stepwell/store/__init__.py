"""Where runs and memory are kept. Nothing outside this package knows whether that is SQLite or PostgreSQL."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from stepwell.engine.text import BadInput
from stepwell.store import codec, pieces
from stepwell.store.database import Batch, CheckpointRow, Database, LeaseLost, Row, StoreError, StoreUnavailable
from stepwell.store.events import Record, timestamp
from stepwell.store.ownership import Ownership
from stepwell.store.sqlite.database import FILE, SqliteDatabase

__all__ = ["CheckpointRow", "LeaseLost", "Row", "RunInfo", "Store", "StoreError", "StoreUnavailable"]

T = TypeVar("T")

PAGE = 2000  # rows
NO_END = 2**62
COLUMNS = "seq, at, actor, kind, body"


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
    status: str  # running, completed, failed, stopped, waiting, interrupted, crashed or handed_over
    step: str  # the address of the last one begun, or of the one that failed

    @property
    def resumable(self) -> bool:
        return self.status not in ("running", "completed", "handed_over")

    def view(self) -> dict[str, Any]:
        """As JSON shows it."""
        facts = {name: value for name, value in self._asdict().items() if name != "number"}
        return facts | {"started": timestamp(self.started), "updated": timestamp(self.updated)}


def default_home() -> Path:
    if home := os.environ.get("STEPWELL_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("stepwell")


def database_url() -> str:
    return os.environ.get("STEPWELL_DATABASE_URL", "").strip()


def store_exists() -> bool:
    """Whether there is a default store to look at, so that looking would make none."""
    return bool(database_url()) or (default_home() / FILE).exists()


@contextmanager
def needing_psycopg() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise StoreError(f"STEPWELL_DATABASE_URL needs stepwell's extra 'team' to be installed: {error}") from error


class Store:
    def __init__(self, home: Path | None = None, *, looking: bool = False, url: str = "") -> None:
        """With no `home` or `url`, the one that the environment names. It serves one thread.

        A caller that is only `looking` is let in even on a full disk, though it then keeps all others out.
        """
        self.home = home or default_home()  # with PostgreSQL, it holds only this machine's own files
        self.url = url if home or url else database_url()
        self.database: Database
        if not self.url:
            self.database = SqliteDatabase(self.home, looking)
            return
        with needing_psycopg():
            from stepwell.store.postgres.database import PostgresDatabase
        self.database = PostgresDatabase(self.url)
        with self.database.faults():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)

    def reopened(self) -> "Store":
        """The same store, for another thread."""
        return Store(self.home, url=self.url)

    def read_apart(self, read: Callable[["Store"], T]) -> T:
        """On a connection of its own, so that any thread may call it."""
        with closing(self.reopened()) as store:
            return read(store)

    def close(self) -> None:
        self.database.close()

    def create(self, name: str, file: str, language: str, directory: str, owner: str) -> tuple[RunInfo, Ownership]:
        """A new run, owned before anyone can see it."""
        run_id, now = os.urandom(5).hex(), time.time()
        ownership = self.own(run_id)
        values = (run_id, *map(storable, (name, file)), language, storable(directory), owner, now, now, "running", "")
        query = f"INSERT INTO runs ({', '.join(RunInfo._fields[1:])}) VALUES (?,?,?,?,?,?,?,?,?,?) RETURNING number"
        try:
            with self.database.writing() as connection:
                [(number,)] = connection.execute(query, values).fetchall()
        except StoreError:
            ownership.release()
            raise
        return RunInfo._make((number, *values)), ownership

    def own(self, run_id: str) -> Ownership:
        if (ownership := self.database.own(run_id)) is None:
            raise BadInput(f"run {run_id} is still running in another process")
        return ownership

    def find(self, run_id: str | None = None) -> RunInfo:
        """By its id or the start of it; with none, the latest."""
        if run_id is None:
            found = self.runs(1)
        else:
            query = "SELECT * FROM runs WHERE id >= ? AND id < ? LIMIT 2"
            prefix = storable(run_id) or " "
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
            connection.execute("UPDATE runs SET directory = ? WHERE number = ?", (storable(directory), run.number))

    def delete(self, run: RunInfo) -> None:
        """Refuses a live run."""
        ownership = self.own(run.id)
        try:
            self.database.delete_output(run.id)  # first: on a full disk, SQLite needs that room to delete anything
            with self.database.writing() as connection:
                connection.execute("DELETE FROM runs WHERE number = ?", (run.number,))
                for table in ("shares", "debugging", "annotations", "alerts", "approvals", "run_pages"):
                    connection.execute(f"DELETE FROM {table} WHERE run = ?", (run.number,))
            for table, key, most in (("events", "seq", PAGE), ("checkpoints", "seq", PAGE), ("pieces", "id", 8)):
                some = f"SELECT {key} FROM {table} WHERE run = ? LIMIT {most}"
                query, deleted = f"DELETE FROM {table} WHERE run = ? AND {key} IN ({some})", most
                while deleted >= most:  # in short transactions, which keep no live run waiting
                    with self.database.writing() as connection:
                        deleted = connection.execute(query, (run.number, run.number)).rowcount
            ownership.discard()
        finally:
            ownership.release()

    def shrink(self) -> None:
        """Give the room of deleted runs back to the disk."""
        self.database.shrink()

    def append(
        self,
        run: RunInfo,
        ownership: Ownership,
        rows: Sequence[Row],
        checkpoints: Sequence[CheckpointRow],
        status: str,
        step: str,
        durable: bool,
    ) -> None:
        """After StoreUnavailable, give the same rows again, with any that have come since."""
        batch = Batch(run.number, rows, checkpoints, time.time(), status, storable(step))
        if self.database.append({ownership: batch}, durable):
            ownership.require()

    def records(
        self, run: RunInfo, after: int = 0, kinds: Collection[type] = (), page: int = PAGE, until: int = NO_END
    ) -> Iterator[Record]:
        """In order, a page at a time, so that a long run is never in memory whole."""
        names, source = self._kinds(kinds)
        query = f"SELECT {COLUMNS} FROM {source} run = ? AND seq > ? AND seq < ? ORDER BY seq"
        while after < until and (rows := self.database.page(query, (run.number, after, until + codec.PACK_SIZE), page)):
            for row in rows:
                for record in self._records(run, row, names, range(after + 1, NO_END)):
                    if record.seq > until:
                        return
                    if not kinds and record.seq != after + 1:  # as in a store that was salvaged
                        raise StoreError(f"run {run.id} is damaged: its event {after + 1} is missing")
                    after = record.seq
                    yield record
            after = rows[-1][0]

    def notable(self, run: RunInfo, kinds: Collection[type]) -> Iterator[Record]:
        """Those of these kinds that the journal took for notable, and perhaps some beside them."""
        names, source = self._kinds(kinds, notable=True)
        for row in self.database.rows(f"SELECT {COLUMNS} FROM {source} run = ? ORDER BY seq", (run.number,)):
            yield from self._records(run, row, names)

    def about(self, run: RunInfo, request: int, kinds: Collection[Any]) -> list[Record]:
        """The events of these kinds that name this request."""
        names, source = self._kinds(kinds)
        # It is among the first numbers of the body. Neither database's JSON functions read all that a body may hold.
        head = f"replace(substr(body, 1, {pieces.HEAD}), ']', ',')"
        query = f"SELECT {COLUMNS} FROM {source} run = ? AND {head} LIKE ? ORDER BY seq"
        rows = self.database.rows(query, (run.number, f"%,{request},%"))
        return [record for row in rows for record in self._records(run, row, names) if record.event.request == request]

    def backwards(self, run: RunInfo, kind: type, before: int = NO_END) -> Iterator[Record]:
        """The events of one kind, latest first."""
        names, source = self._kinds([kind])
        query = f"SELECT {COLUMNS} FROM {source} run = ? AND seq < ? ORDER BY seq DESC LIMIT 1"
        below = before + codec.PACK_SIZE  # a pack goes by the seq of its last event
        while rows := self.database.rows(query, (run.number, below)):
            yield from self._records(run, rows[0], names, range(before - 1, 0, -1))
            below = rows[0][0]

    def latest(self, run: RunInfo, kind: type, before: int = NO_END) -> Record | None:
        return next(self.backwards(run, kind, before), None)

    def end(self, run: RunInfo) -> int:
        """The `seq` of the last event."""
        return int(self.database.rows("SELECT max(seq) FROM events WHERE run = ?", (run.number,))[0][0] or 0)

    def checkpoint(self, run: RunInfo, until: int = NO_END) -> tuple[int, list[str]]:
        """The latest up to this event: the seq that it follows, and its rows. With none, that is 0 and no rows."""
        last_whole = "SELECT seq FROM checkpoints WHERE run = ? AND seq <= ? AND whole ORDER BY seq DESC LIMIT 1"
        query = f"SELECT seq, whole, body FROM checkpoints WHERE run = ? AND seq <= ? AND seq >= ({last_whole})"
        rows = self.database.rows(f"{query} ORDER BY seq, rowid", (run.number, until) * 2)
        first = max((index for index, (_, whole, _) in enumerate(rows) if whole), default=0)
        return rows[-1][0] if rows else 0, [pieces.joined(self.database, run.number, row[2]) for row in rows[first:]]

    def recall(self, runbook: str) -> dict[str, Any]:
        query = "SELECT name, value FROM memory WHERE runbook = ? ORDER BY name"
        return {name: json.loads(value) for name, value in self.database.rows(query, (memory_key(runbook),))}

    def remember(self, runbook: str, name: str, value: Any) -> None:
        values = (memory_key(runbook), storable(name), json.dumps(value))
        query = "INSERT INTO memory VALUES (?,?,?) ON CONFLICT (runbook, name) DO UPDATE SET value = excluded.value"
        with self.database.writing() as connection:
            connection.execute(query, values)

    def forget(self, runbook: str, name: str | None = None) -> int:
        query = "DELETE FROM memory WHERE runbook = ? AND name = coalesce(?, name)"
        with self.database.writing() as connection:
            return connection.execute(query, (memory_key(runbook), name and storable(name))).rowcount

    def remembering(self) -> list[str]:
        """The runbooks that have memory."""
        return [runbook for (runbook,) in self.database.rows("SELECT DISTINCT runbook FROM memory ORDER BY runbook")]

    def _kinds(self, kinds: Collection[type], notable: bool = False) -> tuple[set[str], str]:
        """Their names, and a query's text from the table to the start of its own conditions."""
        if not kinds:
            return set(), "events WHERE"
        rows = ",".join(sorted({f"'{codec.PACK if kind in codec.PACKED else codec.kind_of(kind)}'" for kind in kinds}))
        notable |= codec.BULK.isdisjoint(kinds)
        table = f"{self.database.notable_events} WHERE notable AND" if notable else "events WHERE"
        return set(map(codec.kind_of, kinds)), f"{table} kind IN ({rows}) AND"

    def _records(
        self, run: RunInfo, row: Sequence[Any], names: Collection[str], wanted: range = range(NO_END)
    ) -> Iterator[Record]:
        seq, at, actor, kind, body = row
        try:
            if kind == codec.PACK:
                yield from codec.unpack(seq, at, pieces.joined(self.database, run.number, body), names, wanted)
            elif seq in wanted:
                yield Record(seq, at, actor, codec.load(kind, pieces.joined(self.database, run.number, body)))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise StoreError(f"event {seq} of run {run.id} is damaged, or from a newer stepwell: {error!r}") from error

    def _info(self, row: Sequence[Any]) -> RunInfo:
        run = RunInfo._make(row)
        if run.status != "running" or self.database.is_owned(run.id):
            return run
        # It may have ended well since the row was read.
        rows = self.database.rows("SELECT * FROM runs WHERE number = ? AND status != 'running'", (run.number,))
        return RunInfo._make(rows[0]) if rows else run._replace(status="crashed")


def memory_key(runbook: str) -> str:
    """A runbook has one memory, by whatever link or relative path it is reached."""
    return storable(os.path.realpath(runbook))


def storable(text: str) -> str:
    """A path need not be valid UTF-8, and a database's text must be. PostgreSQL's holds no NUL either."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
