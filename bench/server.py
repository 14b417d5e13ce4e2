"""The server under load: how long a step or state request takes, and what a paused run costs. Linux only.

Each client is a user with a token and a role. But in one case, clients never rest between requests.
Each step runs a real `echo`, whose own time is not taken off.
With --postgres, a private PostgreSQL, one server and one worker take the place of the plain server.
"""

import asyncio
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from stepwell.store import Store
from stepwell.store.users import Users

sys.path.insert(0, str(Path(__file__).parent.parent))

RUNS = 200
CLIENTS = 20
REQUESTS = 100  # of each client, in a short round
# One slow flush of the disk holds up all the clients. They must be under 1% of a round, or its p99 is just its maximum.
LONG_ROUND = 400
ROUNDS = 3
REST = 0.25  # seconds between a client's steps, on average: about as fast as a person can tap a key
HISTORY = 100_000
SHOWN_STEPS, SHOWN_OUTPUTS = 50, 20
TOKEN = "bench"
TEAM = 'commands.trust_each_other = true\nfolders.".".operator = ["oncall"]\n'
LOG_FILES = 48  # of PostgreSQL, 16 MB each

LOOP = "1. For each **i** in `range({})`:\n   1. For each **j** in `range({})`:\n      1. {}\n".format
SET = "Set **n** to `i + j`."
SPINNERS = {
    "a runbook": LOOP(10_000, 1000, SET),
    "MOO code": "1. For each **i** in `range(10000)`:\n\n   ```moo\n   for n in [1..10000]\n   endfor\n   ```\n",
    "a flood of output": LOOP(10_000, 1000, "Run `seq 300000`."),
    "a costly expression": LOOP(10_000, 1000, "Set **n** to `sum(sorted(range(900000)))`."),
}
BARE = """
import socket, sys, fastapi, uvicorn

app = fastapi.FastAPI()

@app.get("/")
async def bare():
    return {"status": "paused"}

uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=int(sys.argv[1]))])
"""


class Client:
    """Only as much HTTP as it takes, since the clients share the machine with the server."""

    def __init__(self, reader, writer, token):
        self._reader, self._writer, self._token = reader, writer, token

    @classmethod
    async def to(cls, port, token=TOKEN):
        return cls(*await asyncio.open_connection("127.0.0.1", port), token)

    async def send(self, path, **fields):
        body = json.dumps(fields) if fields else ""
        head = f"Host: localhost\r\nAuthorization: Bearer {self._token}\r\nContent-Length: {len(body)}"
        self._writer.write(f"{'POST' if fields else 'GET'} {path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        headers = await self._reader.readuntil(b"\r\n\r\n")
        reply = await self._reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
        assert headers.startswith(b"HTTP/1.1 200"), reply
        return reply

    async def start(self, markdown):
        return json.loads(await self.send("/api/execute/start", markdown=markdown))["execution_id"]

    async def step(self, run, command="step_into", **more):
        return await self.send("/api/execute/step", execution_id=run, command=command, **more)

    async def state(self, run):
        return await self.send(f"/api/execute/state/{run}")

    async def paused_run(self, history=SHOWN_STEPS):
        """One with a shell, and with as much history and output in its state as that ever holds."""
        before, echoes = LOOP(history // SHOWN_STEPS, SHOWN_STEPS, SET), LOOP(100, 100, "Run `echo $i $j`.")
        run = await self.start(f"# Bench\n\n## Before\n\n{before}\n## Echoes\n\n{echoes}")
        place = {"execution_id": run, "step_id": "echoes:step_3", "condition": f"j == {SHOWN_OUTPUTS}"}
        await self.send("/api/execute/breakpoint", **place, action="set")
        await self.step(run, "continue")
        return run


async def seconds(request):
    began = time.perf_counter()
    await request
    return time.perf_counter() - began


async def crowd(port, shares, requests, rest=0.0, count=REQUESTS):
    """Each client takes its share of the runs in turn. The times of each kind of request."""

    async def work(client, runs):
        rows = []
        for turn in range(count // len(requests)):
            if rest:
                await asyncio.sleep(chance.uniform(0, 2 * rest))
            rows.append([await seconds(each(client, runs[turn % len(runs)])) for each in requests])
        return rows

    chance = random.Random(0)
    clients = [(await Client.to(port, token), runs) for token, runs in shares]
    return [row for rows in await asyncio.gather(*starmap(work, clients)) for row in rows]


def p99(rows):
    """In milliseconds, of the slowest kind."""
    return max(statistics.quantiles(times, n=100)[-1] for times in zip(*rows, strict=True)) * 1000


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def report(name, figure, bar, detail):
    print(f"{name}: {figure:.2f} (at most {bar}) {'ok' if figure <= bar else 'MISSED'}; {detail}", flush=True)
    return figure <= bar


async def paused_runs(deployment, count):
    """Each user's token, with their share of the runs."""

    async def share(token):
        client = await Client.to(deployment.port, token)
        return token, [await client.paused_run() for _ in range(count // CLIENTS)]

    return await asyncio.gather(*map(share, deployment.tokens))


async def under_load(deployment, bare_port, shares):
    port, spent = deployment.port, []
    rows = {name: [] for name in ("bare", "calm", *SPINNERS)}
    both = Client.step, Client.state
    spinners = {name: await (await Client.to(port)).start(f"# Spin\n\n{text}") for name, text in SPINNERS.items()}
    for _ in range(ROUNDS):
        rows["bare"].append(await crowd(bare_port, shares, [lambda client, _: client.send("/")]))
        before = deployment.cpu_seconds()
        rows["calm"].append(await crowd(port, shares, both, count=LONG_ROUND))
        spent.append((deployment.cpu_seconds() - before) / len(rows["calm"][-1]))
        for name, run in spinners.items():
            await (await Client.to(port)).step(run, "continue", wait=False)
            rows[name].append(await crowd(port, shares, both, count=LONG_ROUND))
            client = await Client.to(port)
            assert json.loads(await client.state(run))["state"]["status"] == "running", f"{name} did not spin"
            await client.step(run, "pause")
    print(f"p99 in ms of a bare FastAPI route: {max(map(p99, rows.pop('bare'))):.1f}")
    print(f"stepwell's CPU for a step and a state request, in ms: {min(spent) * 1000:.2f}")
    medians = {name: statistics.median(sum(row) for each in rounds for row in each) for name, rounds in rows.items()}
    met = []
    for name, rounds in rows.items():
        what = f"{RUNS} live runs and {CLIENTS} clients" if name == "calm" else f"while {name} spins"
        each = ", ".join(f"{p99(each):.0f}" for each in rounds)
        slowest = max(max(row) for rows in rounds for row in rows) * 1000
        met.append(
            report(f"p99 in ms, {what}", max(map(p99, rounds)), 100, f"the worst of {each}; slowest {slowest:.0f}")
        )
        if name != "calm":
            met.append(
                report("  median / without", medians[name] / medians["calm"], 1.25, "a step and a state request")
            )
    paced = p99(await crowd(port, shares, both, REST))
    return [*met, report(f"p99 in ms when each rests {REST} s between steps", paced, 100, "on average")]


async def after_history(port):
    client = await Client.to(port)
    runs = await client.paused_run(HISTORY), await client.paused_run()
    assert json.loads(await client.state(runs[0]))["state"]["seq"] > 2 * HISTORY
    rounds = [
        [await seconds(client.step(run)) + await seconds(client.state(run)) for run in runs]
        for _ in range(5 * REQUESTS)
    ]
    old, young = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    detail = f"{old:.2f} and {young:.2f} ms for a step and a state request"
    return report(f"median after {HISTORY:,} steps / after {SHOWN_STEPS}", old / young, 1.25, detail)


async def measure(deployment, bare_port):
    port, owner = deployment.port, deployment.processes[-1].pid
    await (await Client.to(port)).paused_run()  # what is loaded once is no run's cost
    before = resident_megabytes(owner)
    shares = await paused_runs(deployment, RUNS)
    each = (resident_megabytes(owner) - before) / RUNS
    met = [report("megabytes of a paused run", each, 2, f"in its process, which began with {before:.0f}")]
    return all([*met, *await under_load(deployment, bare_port, shares), await after_history(port)])


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([sys.executable, *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Deployment(NamedTuple):
    port: int
    processes: list  # the one that owns the runs is last
    tokens: list  # of the users

    def cpu_seconds(self):
        return sum(map(cpu_seconds, (process.pid for process in self.processes)))


def cpu_seconds(pid):
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


def add_users(folder, url):
    with closing(Store(Path(folder, "home"), url=url)) as store:
        users, names = Users(store), [f"user{number}" for number in range(CLIENTS)]
        for name in names:
            users.add(name, ["oncall"])
        return [users.issue(name, "", 86400)[1] for name in names]


@contextmanager
def deployed(folder, url, *flags):
    """With the URL of a database, a server and a worker. The flags are for whichever owns the runs."""
    settings = {"STEPWELL_HOME": f"{folder}/home", "STEPWELL_TOKEN": TOKEN, "STEPWELL_DATABASE_URL": url}
    (config := Path(folder, "team.toml")).touch(0o600)
    config.write_text(TEAM)
    settings["STEPWELL_CONFIG"] = str(config)
    options = {"env": os.environ | settings, "stdout": subprocess.PIPE}
    commands = [["serve", folder, "--port", "0"], *[["worker", folder]] * bool(url)]
    commands[-1] = [*commands[-1], *flags]
    with ExitStack() as stack:
        processes = [stack.enter_context(running("-m", "stepwell", *each, **options)) for each in commands]
        addresses = [process.stdout.readline() for process in processes]
        yield Deployment(int(addresses[0].rpartition(":")[2].strip("/\n")), processes, add_users(folder, url))


@contextmanager
def database_server():
    """None without --postgres."""
    if "--postgres" not in sys.argv:
        yield None
        return
    from tests.postgres import Postgres

    with closing(Postgres(fsync=True)) as server:
        break_in(server)
        yield server


def break_in(postgres):
    """A database in service writes over its old log files. A new one stops to fill each with zeros first."""
    import psycopg

    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute(f"ALTER SYSTEM SET min_wal_size = '{16 * LOG_FILES}MB'")
        connection.execute("SELECT pg_reload_conf()")
        for _ in range(LOG_FILES):
            connection.execute("SELECT pg_logical_emit_message(true, 'bench', ''), pg_switch_wal()")
        connection.execute("CHECKPOINT")


def main(folder):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        running("-c", BARE, str(listener.fileno()), pass_fds=[listener.fileno()]),
        database_server() as postgres,
        deployed(folder, postgres.url() if postgres else "") as deployment,
    ):
        return asyncio.run(measure(deployment, listener.getsockname()[1]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(scratch))
