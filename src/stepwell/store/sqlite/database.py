"""The SQLite file, and the files beside it."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from stepwell.store import migrations
from stepwell.store.database import Batch, Database, StoreError, migrate, require_readable
from stepwell.store.ownership import Ownership
from stepwell.store.sqlite.lock_files import LockFile

FILE = "stepwell.db"
PAGE_TEXT = 2**20
LOCK_PATIENCE = 10.0  # seconds
PAGES_AT_ONCE = 2000
LOG_PAGES = 200  # then the log is reused, and a file that does not grow is quicker to sync

ADVICE = {
    "SQLITE_FULL": "the disk is full; free some space",
    "SQLITE_BUSY": "another program holds it locked",
    "SQLITE_CORRUPT": "it is damaged; move it aside, or set STEPWELL_HOME to another folder",
    "SQLITE_NOTADB": "it is damaged, or not a database; move it aside, or set STEPWELL_HOME to another folder",
    "SQLITE_READONLY": "it may not be written by this user",
    "SQLITE_CANTOPEN": "it cannot be opened; check who owns it, and that the disk is not full",
    "SQLITE_IOERR": "it cannot be written; the disk may be full",
}


class SqliteDatabase(Database):
    notable_events = "events INDEXED BY notable_events"

    def __init__(self, home: Path, looking: bool = False) -> None:
        self.path = path = home / FILE
        self._durable = True
        with self.faults():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # closing a descriptor would drop the locks of this process's other connections
                os.close(os.open(path, os.O_CREAT, 0o600))
                path.parent.chmod(0o700)
            try:
                self._open("NORMAL")
            except sqlite3.OperationalError as error:
                if not (looking and error.sqlite_errorname.startswith("SQLITE_IOERR_SHM")):
                    raise
                self._open("EXCLUSIVE")  # needs no index file beside the database, for which there is no room

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        with self.faults():
            return self._connection.execute(query, values).fetchall()

    def stream(self, query: str) -> Iterator[Any]:
        with self.faults():
            yield from self._connection.execute(query)

    def page(self, query: str, values: Sequence[Any], most: int) -> list[Any]:
        rows, room = [], PAGE_TEXT
        with self.faults(), closing(self._connection.execute(f"{query} LIMIT {most}", values)) as cursor:
            for row in cursor:
                rows.append(row)
                if (room := room - len(row[-1])) <= 0:
                    break
        return rows

    def own(self, run_id: str) -> Ownership | None:
        with self.faults():
            return lock if (lock := self._lock_file(run_id)).take() else None

    def is_owned(self, run_id: str) -> bool:
        return self._lock_file(run_id).held

    def append(self, batches: Mapping[Ownership, Batch], durable: bool) -> Collection[Ownership]:
        with self.writing(durable) as connection:
            for batch in batches.values():
                connection.executemany("INSERT INTO events VALUES (?,?,?,?,?,?,?)", batch.events)
                connection.executemany("INSERT INTO checkpoints VALUES (?,?,?,?)", batch.checkpoints)
                if batch.pieces:
                    connection.executemany("INSERT INTO pieces VALUES (?,?,?)", batch.pieces)
                update = "UPDATE runs SET updated = ?, status = ?, step = ? WHERE number = ?"
                connection.execute(update, (batch.updated, batch.status, batch.step, batch.number))
        return ()

    def write_output(self, ownership: Ownership, request: int, offset: int, data: bytes) -> None:
        with self.faults():
            (folder := self._output_folder(ownership.run_id)).mkdir(mode=0o700, parents=True, exist_ok=True)
            with (folder / f"{request}.log").open("ab" if offset else "wb") as file:
                file.write(data)

    def read_output(self, run_id: str, request: int, offset: int, limit: int) -> tuple[bytes, int]:
        path = self._output_folder(run_id) / f"{request}.log"
        with self.faults(), suppress(FileNotFoundError), path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(min(offset, size))
            return file.read(min(limit, size - file.tell())), size
        return b"", 0

    def output_files(self) -> Iterator[tuple[str, int, Path]]:
        """Each with its run's id and its request."""
        for (run_id,) in self.rows("SELECT id FROM runs"):
            yield from ((run_id, int(path.stem), path) for path in self._output_folder(run_id).glob("[0-9]*.log"))

    def delete_output(self, run_id: str) -> None:
        import shutil

        shutil.rmtree(self._output_folder(run_id), ignore_errors=True)

    def shrink(self) -> None:
        free = self.rows("PRAGMA freelist_count")[0][0]
        with self.faults():
            for _ in range(0, free, PAGES_AT_ONCE):
                self._connection.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
        self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        with self.faults(), self._connection as connection:
            if durable != self._durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._durable = durable
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise StoreError(f"cannot use the store {self.path}: {ADVICE.get(code, error)}") from error
        except OSError as error:
            raise StoreError(f"cannot use the store {self.path}: {error.strerror}") from error

    def _lock_file(self, run_id: str) -> LockFile:
        return LockFile(self.path.parent / "locks" / run_id)

    def _output_folder(self, run_id: str) -> Path:
        return self.path.parent / "output" / run_id

    def _open(self, locking: str) -> None:
        self._connection = sqlite3.connect(self.path, LOCK_PATIENCE, isolation_level=None)
        try:
            self._connection.execute(f"PRAGMA locking_mode = {locking}")
            self._connection.execute("PRAGMA synchronous = FULL")
            self._connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync leaves it in the drive's cache
            self._connection.execute(f"PRAGMA wal_autocheckpoint = {LOG_PAGES}")
            if self._version() < migrations.latest():
                self._migrate()
        except BaseException:
            self._connection.close()
            raise

    def _version(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        require_readable(version, self.path, "STEPWELL_HOME to another folder")
        return version

    def _migrate(self) -> None:
        deadline = time.monotonic() + LOCK_PATIENCE
        while True:
            try:
                self._connection.execute("PRAGMA auto_vacuum = INCREMENTAL")  # holds only if it is set first
                self._connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # a change of mode does not wait for a lock by itself
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.writing() as connection:
            if (version := self._version()) < migrations.latest():  # another process may have been quicker
                migrate(self, connection, version, self.path)
                connection.execute(f"PRAGMA user_version = {migrations.latest()}")
