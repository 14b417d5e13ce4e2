"""What a step costs PostgreSQL: commits, rows, WAL and processor time. Linux only.

One client steps one run, so that no commit is shared. Then twenty do, each through runs of its own.
"""

import asyncio
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
from server import CLIENTS, Client, cpu_seconds, crowd, deployed, paused_runs

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.postgres import Postgres

COUNTERS = """SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint, (SELECT count(*) FROM events),
    (SELECT count(*) FROM checkpoints),
    (SELECT sum(length(body)) FROM events) + (SELECT sum(length(body)) FROM checkpoints),
    pg_current_wal_insert_lsn() - '0/0'"""
NAMES = "commits", "rows of events", "rows of checkpoints", "bytes of their text", "bytes of WAL", "ms of its CPU"


def counters(postgres, connection):
    """Less the CPU of the connection that asks."""
    top = (postgres.folder / "data/postmaster.pid").read_text().split()[0]
    backends = set(Path(f"/proc/{top}/task/{top}/children").read_text().split()) - {str(connection.info.backend_pid)}
    return *map(float, connection.execute(COUNTERS).fetchone()), sum(map(cpu_seconds, backends)) * 1000


async def measure(postgres, connection, deployment):
    port, shares = deployment.port, await paused_runs(deployment, CLIENTS)
    for name, driven in (("one client", shares[:1]), (f"{CLIENTS} clients", shares)):
        before = counters(postgres, connection)
        steps = sum([len(await crowd(port, driven, [Client.step])) for _ in range(5 if len(driven) == 1 else 1)])
        costs = [(now - then) / steps for then, now in zip(before, counters(postgres, connection), strict=True)]
        print(
            f"a step, with {name}:", "; ".join(f"{cost:,.2f} {what}" for cost, what in zip(costs, NAMES, strict=True))
        )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Postgres(fsync=True)) as server,
        deployed(folder, server.url()) as deployment,
        psycopg.connect(server.url(), autocommit=True) as connection,
    ):
        asyncio.run(measure(server, connection, deployment))
