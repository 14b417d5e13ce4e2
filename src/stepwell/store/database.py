"""The SQLite file: opening it, migrating it, and turning its faults into plain words."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from stepwell.store.migrations import MIGRATIONS
from stepwell.store.ownership import Ownership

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


class StoreError(Exception):
    pass


class Database:
    def __init__(self, path: Path, looking: bool = False) -> None:
        self.path = path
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

    def rows_until(self, query: str, values: Sequence[Any], is_last: Callable[[Any], bool]) -> list[Any]:
        rows = []
        with self.faults(), closing(self._connection.execute(query, values)) as cursor:
            for row in cursor:
                rows.append(row)
                if is_last(row):
                    break
        return rows

    def shrink(self) -> None:
        free = self.rows("PRAGMA freelist_count")[0][0]
        with self.faults():
            for _ in range(0, free, PAGES_AT_ONCE):
                self._connection.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
        self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction. Unless it is durable, it outlives this process, and a power cut only once a later one is."""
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

    def _open(self, locking: str) -> None:
        self._connection = sqlite3.connect(self.path, LOCK_PATIENCE, isolation_level=None)
        try:
            self._connection.execute(f"PRAGMA locking_mode = {locking}")
            self._connection.execute("PRAGMA synchronous = FULL")
            self._connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync leaves it in the drive's cache
            self._connection.execute(f"PRAGMA wal_autocheckpoint = {LOG_PAGES}")
            if self._version() < len(MIGRATIONS):
                self._migrate()
        except BaseException:
            self._connection.close()
            raise

    def _version(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise StoreError(
                f"the store {self.path} was written by a newer stepwell (format {version}; this one reads up to "
                f"{len(MIGRATIONS)}) and was left untouched. Upgrade stepwell, or set STEPWELL_HOME to another folder"
            )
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
            version = self._version()  # another process may have been quicker
            if 0 < version < len(MIGRATIONS):
                self._refuse_live_runs()
            for migration in MIGRATIONS[version:]:
                for step in migration:
                    connection.execute(step) if isinstance(step, str) else step(connection)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _refuse_live_runs(self) -> None:
        """The older stepwell that runs one could no longer record what its command did."""
        for (run,) in self.rows("SELECT id FROM runs WHERE status = 'running'"):
            if Ownership(self.path.parent / "locks" / run).held:
                raise StoreError(
                    f"the store {self.path} must be upgraded, and an older stepwell is running {run} in it. Let that "
                    "run end or stop it, or set STEPWELL_HOME to another folder"
                )
