"""The PostgreSQL database. Each write to a run is one statement, which takes effect only under the latest lease."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import msgspec

from stepwell.store import migrations
from stepwell.store.database import Batch, Database, StoreError, Transaction, migrate, require_readable
from stepwell.store.ownership import Ownership
from stepwell.store.postgres import steady
from stepwell.store.postgres.connection import Connection
from stepwell.store.postgres.leases import Lease, Leases
from stepwell.store.postgres.schema import FIRST_FORMAT, TABLES

CHANNEL = "stepwell_runs"  # is notified of a run's id whenever its journal grows
PAGE = 200  # rows, which all arrive before the first is looked at
MIGRATION_LOCK = int.from_bytes(b"stepwell")
PER_LEASE = 2**40  # checkpoints. Numbering them by lease keeps their order, and makes a repeated append harmless

# A lease's row stays locked until the commit, so nobody takes the run between the check and the write. The batches come
# as one JSON text, which costs the driver a fraction of what their columns would as arrays.
APPEND = f"""WITH lease AS (
        UPDATE leases SET renewed = clock_timestamp() FROM json_to_recordset(?::json) AS batch (
            run text, token bigint, number bigint, updated float8, status text, step text, events json,
            checkpoints json, pieces json
        ) WHERE leases.run = ANY(?::text[]) AND (leases.run, leases.token) = (batch.run, batch.token) AND term > '0'
        RETURNING batch.*
    ), run AS (
        UPDATE runs SET updated = lease.updated, status = lease.status, step = lease.step
        FROM lease WHERE runs.id = ANY(?::text[]) AND runs.id = lease.run
    ), added AS (
        INSERT INTO events SELECT number, each.* FROM lease, json_to_recordset(events)
        AS each (seq bigint, at float8, actor text, notable boolean, kind text, body text) ON CONFLICT DO NOTHING
    ), checkpointed AS (
        INSERT INTO checkpoints SELECT number, each.* FROM lease, json_to_recordset(checkpoints)
        AS each (seq bigint, whole boolean, body text, rowid bigint) ON CONFLICT DO NOTHING
    ), pieced AS (
        INSERT INTO pieces SELECT number, each.* FROM lease, json_to_recordset(pieces) AS each (id text, body text)
        ON CONFLICT DO NOTHING
    )
    SELECT run, token, pg_notify('{CHANNEL}', run) FROM lease"""
WRITE_OUTPUT = """WITH lease AS (
        UPDATE leases SET renewed = clock_timestamp() WHERE run = ? AND token = ? AND term > '0' RETURNING run
    )
    INSERT INTO output SELECT run, ?, ?, ? FROM lease
    ON CONFLICT (run, request, start) DO UPDATE SET data = excluded.data RETURNING start"""
READ_OUTPUT = """SELECT start, data FROM output WHERE run = ? AND request = ? AND start < ?
    AND start >= (SELECT max(start) FROM output WHERE run = ? AND request = ? AND start <= ?) ORDER BY start"""
OUTPUT_SIZE = "SELECT start + length(data) FROM output WHERE run = ? AND request = ? ORDER BY start DESC LIMIT 1"


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        self.connection = Connection(url)
        self._steady_rows = steady.SteadyRows(self.connection)
        self._writer, self._writers_connection = ThreadPoolExecutor(1, "commits"), Connection(url)
        self.leases = Leases(self.connection, lambda: Connection(url))
        try:
            if self._version() < migrations.latest():
                self._migrate()
        except BaseException:
            self.connection.close()
            raise

    def close(self) -> None:
        self._writer.shutdown()
        self._writers_connection.close()
        self.leases.close()
        self.connection.close()

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        return self.connection.rows(query, values)

    def steady_rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._steady_rows(query, values)

    def page(self, query: str, values: Sequence[Any], most: int) -> list[Any]:
        return self.rows(f"{query} LIMIT {min(most, PAGE)}", values)

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[Transaction]:
        """Always durable: this process outlives a crash of the database, and would go on from a write that is gone."""
        with self.connection.transaction() as transaction:
            yield transaction
            transaction.execute(f"NOTIFY {steady.CHANNEL}")

    def faults(self) -> AbstractContextManager[None]:
        return self.connection.faults()

    def own(self, run_id: str) -> Ownership | None:
        return self.leases.take(run_id)

    def is_owned(self, run_id: str) -> bool:
        return self.leases.is_held(run_id)

    def append(self, batches: Mapping[Ownership, Batch], durable: bool) -> Collection[Ownership]:
        return self._append(self.connection, batches)

    def append_aside(self, batches: Mapping[Ownership, Batch]) -> Future[Collection[Ownership]]:
        return self._writer.submit(self._append, self._writers_connection, batches)

    def _append(self, connection: Connection, batches: Mapping[Ownership, Batch]) -> Collection[Ownership]:
        leases = {lease: batch for lease, batch in batches.items() if isinstance(lease, Lease)}
        ids, asked = f"{{{','.join(lease.run_id for lease in leases)}}}", time.monotonic()
        with connection.faults():
            text = msgspec.json.encode([_as_object(lease, batch) for lease, batch in leases.items()]).decode()
        with self.leases.writing:
            kept = {row[:2] for row in connection.rows(APPEND, (text, ids, ids))}
        for lease, batch in leases.items():
            lease.settle((lease.run_id, lease.token) in kept, asked)
            lease.checkpoints += len(batch.checkpoints)
        return [lease for lease in leases if lease.lost]

    def write_output(self, ownership: Ownership, request: int, offset: int, data: bytes) -> None:
        assert isinstance(ownership, Lease)
        asked, values = time.monotonic(), (ownership.run_id, ownership.token, request, offset, data)
        ownership.settle(bool(self.rows(WRITE_OUTPUT, values)), asked)
        if ownership.lost:
            ownership.require()

    def read_output(self, run_id: str, request: int, offset: int, limit: int) -> tuple[bytes, int]:
        pieces = self.rows(READ_OUTPUT, (run_id, request, offset + limit, run_id, request, offset))
        data = b"".join(piece for _, piece in pieces)[offset - pieces[0][0] :] if pieces else b""
        return data[:limit], sum(size for (size,) in self.rows(OUTPUT_SIZE, (run_id, request)))

    def delete_output(self, run_id: str) -> None:
        self.rows("DELETE FROM output WHERE run = ?", (run_id,))

    def shrink(self) -> None:
        """Autovacuum does that."""

    def install(self, table: str, script: str) -> None:
        """A library's own schema, unless this table of it is there."""
        with self.writing() as transaction:
            transaction.execute("SELECT pg_advisory_xact_lock(?)", (MIGRATION_LOCK,))
            if not self.rows("SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema", (table,)):
                transaction.execute(script)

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


def _as_object(lease: Lease, batch: Batch) -> dict[str, Any]:
    events = [
        {"seq": seq, "at": at, "actor": actor, "notable": notable, "kind": kind, "body": body}
        for _, seq, at, actor, notable, kind, body in batch.events
    ]
    first = lease.token * PER_LEASE + lease.checkpoints + 1
    checkpoints = [
        {"seq": seq, "whole": whole, "body": body, "rowid": rowid}
        for rowid, (_, seq, whole, body) in enumerate(batch.checkpoints, first)
    ]
    rows = {"events": events, "checkpoints": checkpoints, "pieces": [{"id": n, "body": b} for _, n, b in batch.pieces]}
    return batch._asdict() | {"run": lease.run_id, "token": lease.token} | rows
