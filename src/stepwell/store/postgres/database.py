"""The PostgreSQL database. Each write to a run is one statement, which takes effect only under the latest lease."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from stepwell.store import migrations
from stepwell.store.database import Batch, Database, StoreError, Transaction, migrate, require_readable
from stepwell.store.ownership import Ownership
from stepwell.store.postgres.connection import Connection
from stepwell.store.postgres.leases import Lease, Leases
from stepwell.store.postgres.schema import FIRST_FORMAT, TABLES

CHANNEL = "stepwell_runs"  # is notified of a run's id whenever its journal grows
PAGE = 200  # rows, which all arrive before the first is looked at
MIGRATION_LOCK = int.from_bytes(b"stepwell")
PER_LEASE = 2**40  # checkpoints. Numbering them by lease keeps their order, and makes a repeated append harmless

# The row's lock is held until the commit, so nobody takes the run between the check and the write.
FENCE = """lease AS (
    UPDATE leases SET renewed = clock_timestamp() WHERE run = ? AND token = ? AND term > '0' RETURNING run
)"""
APPEND = f"""WITH {FENCE},
    run AS (UPDATE runs SET updated = ?, status = ?, step = ? FROM lease WHERE runs.id = lease.run RETURNING number),
    added AS (
        INSERT INTO events SELECT number, each.* FROM run,
        unnest(?::bigint[], ?::float8[], ?::text[], ?::boolean[], ?::text[], ?::text[]) AS each ON CONFLICT DO NOTHING
    ),
    checkpointed AS (
        INSERT INTO checkpoints SELECT number, seq, whole, body, ? + ordinality FROM run,
        unnest(?::bigint[], ?::boolean[], ?::text[]) WITH ORDINALITY AS each (seq, whole, body) ON CONFLICT DO NOTHING
    )
    SELECT pg_notify('{CHANNEL}', run) FROM lease"""
WRITE_OUTPUT = f"""WITH {FENCE} INSERT INTO output SELECT run, ?, ?, ? FROM lease
    ON CONFLICT (run, request, start) DO UPDATE SET data = excluded.data RETURNING start"""
READ_OUTPUT = """SELECT start, data FROM output WHERE run = ? AND request = ? AND start < ?
    AND start >= (SELECT max(start) FROM output WHERE run = ? AND request = ? AND start <= ?) ORDER BY start"""
OUTPUT_SIZE = "SELECT start + length(data) FROM output WHERE run = ? AND request = ? ORDER BY start DESC LIMIT 1"


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        self.connection = Connection(url)
        self._leases = Leases(self.connection, lambda: Connection(url))
        try:
            if self._version() < migrations.latest():
                self._migrate()
        except BaseException:
            self.connection.close()
            raise

    def close(self) -> None:
        self._leases.close()
        self.connection.close()

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        return self.connection.rows(query, values)

    def page(self, query: str, values: Sequence[Any], most: int) -> list[Any]:
        return self.rows(f"{query} LIMIT {min(most, PAGE)}", values)

    def writing(self, durable: bool = True) -> AbstractContextManager[Transaction]:
        """Always durable: this process outlives a crash of the database, and would go on from a write that is gone."""
        return self.connection.transaction()

    def faults(self) -> AbstractContextManager[None]:
        return self.connection.faults()

    def own(self, run_id: str) -> Ownership | None:
        return self._leases.take(run_id)

    def is_owned(self, run_id: str) -> bool:
        return self._leases.is_held(run_id)

    def append(self, ownership: Ownership, batch: Batch, durable: bool) -> None:
        assert isinstance(ownership, Lease)
        events = [[row[column] for row in batch.events] for column in range(1, 7)]
        checkpoints = [[row[column] for row in batch.checkpoints] for column in range(1, 4)]
        before = ownership.token * PER_LEASE + ownership.checkpoints
        self._fenced(ownership, APPEND, batch.updated, batch.status, batch.step, *events, before, *checkpoints)
        ownership.checkpoints += len(batch.checkpoints)

    def write_output(self, ownership: Ownership, request: int, offset: int, data: bytes) -> None:
        assert isinstance(ownership, Lease)
        self._fenced(ownership, WRITE_OUTPUT, request, offset, data)

    def read_output(self, run_id: str, request: int, offset: int, limit: int) -> tuple[bytes, int]:
        pieces = self.rows(READ_OUTPUT, (run_id, request, offset + limit, run_id, request, offset))
        data = b"".join(piece for _, piece in pieces)[offset - pieces[0][0] :] if pieces else b""
        return data[:limit], sum(size for (size,) in self.rows(OUTPUT_SIZE, (run_id, request)))

    def delete_output(self, run_id: str) -> None:
        self.rows("DELETE FROM output WHERE run = ?", (run_id,))

    def shrink(self) -> None:
        """Autovacuum does that."""

    def _fenced(self, lease: Lease, statement: str, *values: Any) -> None:
        asked = time.monotonic()
        if self.rows(statement, (lease.run_id, lease.token, *values)):
            lease.renewed(asked)
        else:
            lease.lost = True
            lease.require()

    def _version(self) -> int:
        if not self.rows("SELECT 1 FROM pg_tables WHERE tablename = 'stepwell_format' AND schemaname = current_schema"):
            return 0
        version: int = self.rows("SELECT version FROM stepwell_format")[0][0]
        require_readable(version, self.connection.name, "STEPWELL_DATABASE_URL to another database")
        return version

    def _migrate(self) -> None:
        if (encoding := self.rows("SHOW server_encoding")[0][0]) != "UTF8":
            raise StoreError(f"the store {self.connection.name} has the encoding {encoding}; create it with UTF8")
        with self.writing() as transaction:
            transaction.execute("SELECT pg_advisory_xact_lock(?)", (MIGRATION_LOCK,))
            if (version := self._version()) == migrations.latest():  # another process was quicker
                return
            for statement in () if version else TABLES:
                transaction.execute(statement)
            migrate(self, transaction, version or FIRST_FORMAT, self.connection.name)
            transaction.execute("UPDATE stepwell_format SET version = ?", (migrations.latest(),))
