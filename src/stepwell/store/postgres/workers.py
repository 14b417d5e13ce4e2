"""The workers and servers of a PostgreSQL store, and the runs that are placed on workers.

A run's lease says which worker has it. Its placement says that some worker should, so one without a lease is an orphan.
"""

import hashlib
import socket
from collections.abc import Collection, Sequence
from typing import NamedTuple

from stepwell.store import Store
from stepwell.store.postgres.database import PostgresDatabase
from stepwell.store.postgres.leases import HELD

# As with a lease, nobody could report while the database was down.
ALIVE = "greatest(workers.seen, pg_postmaster_start_time()) + workers.term > clock_timestamp()"
LEASED = f"EXISTS (SELECT FROM leases WHERE leases.run = placements.run AND {HELD})"
COLUMNS = "id, folder, labels, address, fingerprint, slots, beat"
LOAD = f"SELECT count(*) FROM placements JOIN leases USING (run) WHERE holder = workers.id AND {HELD}"


class WorkerInfo(NamedTuple):
    id: str  # as its leases name their holder
    folder: str
    labels: Sequence[str]
    address: str  # host and port
    fingerprint: str  # of its TLS certificate
    slots: int  # none while it drains
    beat: float  # its own clock, when it last reported


class Workers:
    def __init__(self, store: Store) -> None:
        assert isinstance(store.database, PostgresDatabase)
        self._database, self.leases = store.database, store.database.leases
        self._rows = store.database.rows  # every statement here may be repeated
        self.own_id = self.leases.holder
        self.term = self.leases.seconds

    def local_address(self) -> str:
        """That of this machine on the database's network."""
        with socket.socket(fileno=socket.dup(self._database.connection.descriptor())) as own:
            return "127.0.0.1" if own.family == socket.AF_UNIX else str(own.getsockname()[0])

    def report(self, worker: WorkerInfo) -> None:
        """A worker's heartbeat."""
        self._rows(
            f"""INSERT INTO workers ({COLUMNS}, seen, term) VALUES (?,?,?,?,?,?,?, now(), make_interval(secs => ?))
            ON CONFLICT (id) DO UPDATE SET slots = excluded.slots, beat = excluded.beat, seen = excluded.seen""",
            (*worker, self.term),
        )

    def leave(self) -> None:
        self._rows("DELETE FROM workers WHERE id = ? OR seen < now() - interval '1 day'", (self.own_id,))

    def alive(self) -> list[tuple[WorkerInfo, int]]:
        """Each with the number of its runs."""
        rows = self._rows(f"SELECT {COLUMNS}, ({LOAD}) FROM workers WHERE {ALIVE} ORDER BY id")
        return [(WorkerInfo(*row), load) for *row, load in rows]

    def owner(self, run_id: str) -> WorkerInfo | None:
        rows = self._rows(
            f"SELECT {COLUMNS} FROM leases JOIN workers ON id = holder WHERE run = ? AND {HELD}", (run_id,)
        )
        return WorkerInfo(*rows[0]) if rows else None

    def status(self, run_id: str) -> str | None:
        """Its debugger's, as of the last heartbeat. None if no worker has the run."""
        query = f"""SELECT coalesce(status, 'running') FROM leases JOIN workers ON id = holder
            LEFT JOIN placements USING (run) WHERE run = ? AND {HELD}"""
        return next((status for (status,) in self._rows(query, (run_id,))), None)

    def last_holder(self, run_id: str) -> str:
        return next((holder for (holder,) in self._rows("SELECT holder FROM leases WHERE run = ?", (run_id,))), "")

    def place(self, runs: Collection[tuple[str, str, str]]) -> None:
        """Each one's id, queue and debugger's status."""
        query = """INSERT INTO placements SELECT * FROM unnest(?::text[], ?::text[], ?::text[])
            ON CONFLICT (run) DO UPDATE SET queue = excluded.queue, status = excluded.status"""
        if runs:
            self._rows(query, [list(column) for column in zip(*runs, strict=True)])

    def is_placed(self, run_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM placements WHERE run = ?", (run_id,)))

    def unplace(self, run_id: str) -> None:
        """Unless a worker has taken it up meanwhile."""
        self._rows(f"DELETE FROM placements WHERE run = ? AND NOT {LEASED}", (run_id,))

    def orphans(self, queues: Sequence[str]) -> list[tuple[str, str]]:
        """Each one's id and queue."""
        return self._rows(f"SELECT run, queue FROM placements WHERE queue = ANY(?) AND NOT {LEASED}", (list(queues),))

    def orphaned_for(self, run_id: str) -> float | None:
        """Seconds since its lease was last renewed, if it is an orphan."""
        query = f"""SELECT extract(epoch FROM clock_timestamp() - renewed) FROM placements LEFT JOIN leases USING (run)
            WHERE run = ? AND NOT {LEASED}"""
        return next((float(seconds or 0) for (seconds,) in self._rows(query, (run_id,))), None)

    def add_server(self, key: str, account: str) -> None:
        self._rows("INSERT INTO servers VALUES (?,?,now()) ON CONFLICT DO NOTHING", (_hashed(key), account))

    def remove_server(self, key: str) -> None:
        self._rows("DELETE FROM servers WHERE key_hash = ?", (_hashed(key),))

    def server_account(self, key: str | None = None) -> str | None:
        """That of the server with this key, or else of the latest."""
        query = "SELECT account FROM servers WHERE key_hash = coalesce(?, key_hash) ORDER BY started DESC LIMIT 1"
        return next((name for (name,) in self._rows(query, (None if key is None else _hashed(key),))), None)


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
