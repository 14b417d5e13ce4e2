"""A store for a process with many runs, which cannot all stand still whenever one of them waits for the disk.

A commit only writes to SQLite's log, which is enough to outlive the process. A thread then syncs that log, once for
all the commits that came meanwhile, and `synced` waits for it. Use it on one event loop.
"""

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from stepwell.store import Store
from stepwell.store.database import Database


class BusyStore(Store):
    def __init__(self) -> None:
        super().__init__()
        self.database.close()  # it has migrated the file, with no loop to sync on
        self.database = _BusyDatabase(self.database.path)


class _BusyDatabase(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.rows("PRAGMA synchronous = NORMAL")
        with self.faults():  # SQLite holds no lock on this file, so a descriptor of ours can drop none
            self._log = os.open(f"{path}-wal", os.O_RDONLY)
        self._thread = ThreadPoolExecutor(1)  # its own, so that no slow job is ever ahead of a sync
        self._next: asyncio.Task[None] | None = None  # the sync that has yet to begin
        self._latest: asyncio.Task[None] | None = None
        self._fault: OSError | None = None  # for good: a later sync may succeed without what this one lost

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with super().writing() as connection:
            yield connection
        if self._next is None:
            self._next = self._latest = asyncio.create_task(self._sync(self._latest))

    async def synced(self) -> None:
        if self._latest is not None and not self._latest.done():
            await asyncio.shield(self._latest)
        if self._fault is not None:
            with self.faults():
                raise self._fault

    async def _sync(self, earlier: asyncio.Task[None] | None) -> None:
        if earlier is not None:
            await earlier
        self._next = None
        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, os.fsync, self._log)
        except OSError as error:
            self._fault = error
