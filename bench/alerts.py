"""1,000 alerts in a minute: that none is lost, and how long the page's requests take meanwhile.

They are for 20 of 2,000 runbooks, and come singly and in groups. Each run does three reads, waits, and is announced to
a notifier that never answers. With --burst, ten senders never rest.
"""

import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx

ALERTS, PAGES, ALERTED_PAGES = 1000, 2000, 20
SECONDS = 0 if "--burst" in sys.argv else 60
GROUPS = (1, 1, 3, 1, 14)
TOKEN, HOOK_TOKEN = "bench", "only-for-sending-alerts"
PAGE = "1. Run `echo <host>`.\n2. Run `uname`.\n3. Run `df /`.\n4. Run `touch mended`.\n"
ECHOES = "1. For each **i** in `range(100000)`:\n   1. Run `echo $i`.\n"


def groups():
    number = 0
    while number < ALERTS:
        for size in GROUPS:
            name, hosts = f"Alert{number // sum(GROUPS) % ALERTED_PAGES}", range(number, number := number + size)
            yield [{"labels": {"alertname": name, "host": f"db{host}"}, "startsAt": "2026-01-05"} for host in hosts]


async def storm(hook):
    async def send(group, delay):
        await asyncio.sleep(delay)
        async with connections:
            return (await hook.post("/hooks/alerts", json={"alerts": group})).raise_for_status().json()["alerts"]

    every, connections = list(groups()), asyncio.Semaphore(10)
    replies = await asyncio.gather(*(send(group, SECONDS * at / len(every)) for at, group in enumerate(every)))
    return [receipt for reply in replies for receipt in reply]


async def person(client, run, until):
    """The 99th percentile, in milliseconds, of stepping a run, reading its state and listing the runs."""
    step = {"execution_id": run, "command": "step_into"}
    requests = [("POST", "/api/execute/step", step), ("GET", f"/api/execute/state/{run}", None)] * 4
    times = []
    while not until.done():
        for method, path, body in (*requests, ("GET", "/api/runs", None)):
            began = time.perf_counter()
            (await client.request(method, path, json=body)).raise_for_status()
            times.append(time.perf_counter() - began)
            await asyncio.sleep(0.02)
    return statistics.quantiles(times, n=100, method="inclusive")[-1] * 1000


async def measure(address):
    def holding(token):
        return httpx.AsyncClient(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=120)

    async with holding(TOKEN) as client, holding(HOOK_TOKEN) as hook:
        (await client.get("/api/search", params={"words": "uname"})).raise_for_status()  # which makes the index
        run = (await client.post("/api/execute/start", json={"markdown": ECHOES})).json()["execution_id"]
        calm = await person(client, run, asyncio.create_task(asyncio.sleep(10)))
        began, sending = time.monotonic(), asyncio.create_task(storm(hook))
        busy, took = await person(client, run, sending), time.monotonic() - began
        runs, kept, waiting = {receipt["run"] for receipt in sending.result()}, 0, 0
        for run in runs:
            kept += (await client.get(f"/api/runs/{run}/alerts")).json()["count"]
            while (state := (await client.get(f"/api/execute/state/{run}")).json()["state"])["status"] == "running":
                await asyncio.sleep(0.1)
            waiting += state["question"]["command"] == "touch mended"
    outcomes = dict(Counter(receipt["outcome"] for receipt in sending.result()))
    print(f"{ALERTS:,} alerts in {took:.0f} s: {outcomes}; {kept:,} are in a run; {waiting} of {len(runs)} runs wait")
    print(f"p99 of the page's requests: {busy:.0f} ms (at most 100), and {calm:.0f} ms before the storm")
    print(f"load average {os.getloadavg()[0]:.1f}")
    return kept == ALERTS and waiting == len(runs) and busy <= 100


with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as silent:
    (folder := Path(scratch, "books")).mkdir()
    for number in range(PAGES):
        (folder / f"Alert{number}.md").write_text(PAGE)
    notify = json.dumps([f"json://127.0.0.1:{silent.getsockname()[1]}/"])
    (config := Path(scratch, "config.toml")).write_text(f'notify = {notify}\nalerts.token = "{HOOK_TOKEN}"\n')
    config.chmod(0o600)
    os.environ |= {"STEPWELL_HOME": f"{scratch}/home", "XDG_CACHE_HOME": f"{scratch}/cache", "no_proxy": "127.0.0.1"}
    command = [sys.executable, "-m", "stepwell", "serve", folder, "--port", "0", "--config", config]
    with subprocess.Popen(command, env=os.environ | {"STEPWELL_TOKEN": TOKEN}, stdout=subprocess.PIPE) as server:
        try:
            met = asyncio.run(measure(server.stdout.readline().decode().strip()))
        finally:
            server.terminate()
sys.exit(not met)
