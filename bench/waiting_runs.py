"""Whether runs that wait for a person slow a server down. Linux only; --postgres as in server.py.

Two deployments take turns under the same load. In each, 50 runs are started and parked at a question. In one, their
rows are then copied to make 5,000, since to start so many would take minutes. A parked run is nothing but its rows.
"""

import asyncio
import json
import statistics
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from server import RUNS, Client, crowd, database_server, deployed, p99, paused_runs, report

from stepwell.store import Store

FEW, MANY = 50, 5000
ROUNDS = 3
PAGE = "# Alert\n\n1. Run `echo looking`.\n2. Run `touch mended`.\n"
COPIES = (
    "INSERT INTO runs SELECT number + ?, id || ?, name, file, language, directory, owner, started, updated,"
    " status, step FROM runs WHERE number <= ?",
    "INSERT INTO events SELECT run + ?, seq, at, actor, notable, kind, body FROM events WHERE ? != '' AND run <= ?",
)


async def park(port):
    client = await Client.to(port)
    for _ in range(FEW):
        await client.step(await client.start(PAGE), "continue")
    while any(run["live"] for run in json.loads(await client.send("/api/runs"))["runs"]):
        await asyncio.sleep(0.1)


def multiply(store):
    with store.database.writing() as connection:
        for copy in range(1, MANY // FEW):
            shift, suffix = 10**6 + copy * FEW, f"{copy:02x}"
            for statement in COPIES:
                connection.execute(statement, (shift, suffix, FEW))
            columns = "run + ?, seq, whole, body" + ", rowid" * bool(store.url)
            connection.execute(
                f"INSERT INTO checkpoints SELECT {columns} FROM checkpoints WHERE run <= ?", (shift, FEW)
            )
            if store.url:
                query = "INSERT INTO leases SELECT run || ?, token, holder, renewed, term FROM leases"
                connection.execute(f"{query} WHERE length(run) = 10", (suffix,))
    assert store.database.rows("SELECT count(*) FROM runs WHERE status = 'waiting'") == [(MANY,)]


async def compare(deployments):
    shares = [await paused_runs(each, RUNS) for each in deployments]
    rounds, spent = [[], []], [0.0, 0.0]
    for _ in range(ROUNDS):
        for index, each in enumerate(deployments):
            before = each.cpu_seconds()
            rounds[index].append(p99(await crowd(each.port, shares[index], (Client.step, Client.state))))
            spent[index] += each.cpu_seconds() - before
    few, many = map(statistics.median, rounds)
    detail = f"{many:.0f} and {few:.0f} ms, each the median of {ROUNDS}; {spent[1] / spent[0]:.2f} times the CPU"
    return report(f"p99 with {MANY:,} waiting runs / with {FEW}", many / few, 1.5, detail)


def main():
    with ExitStack() as stack:
        postgres, deployments = stack.enter_context(database_server()), []
        for count in (FEW, MANY):
            folder, url = (
                stack.enter_context(tempfile.TemporaryDirectory()),
                postgres.new_database() if postgres else "",
            )
            with deployed(folder, url, "--park-after", "0.5") as deployment:
                asyncio.run(park(deployment.port))
            if count == MANY:
                with closing(Store(Path(folder, "home"), url=url)) as store:
                    multiply(store)
            deployments.append(stack.enter_context(deployed(folder, url)))
        return asyncio.run(compare(deployments))


if __name__ == "__main__":
    sys.exit(not main())
