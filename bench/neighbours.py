"""The longest that one run holds up another's request, whatever it does. Linux only; --postgres as in server.py.

Beside 200 paused runs, each page is run once to its end, while a client reads a paused run's state again and again.
"""

import asyncio
import json
import sys
import tempfile

from server import RUNS, Client, database_server, deployed, paused_runs, report, seconds


def steps(*sentences):
    return "".join(f"1. {each}\n" for each in sentences)


def moo(code):
    return f"```moo\n{code}\n```\n"


def parsed(items):
    text = f'seq -s, -f \'{{"n": %.0f, "name": "one of very many"}}\' {items}'
    return steps(f"Run `echo [$({text})]` and save as **a**.", "Set **b** to `json(a)`.", "Run `echo`.")


PAGES = {
    "a step": steps("Run `echo`."),
    "a page of 2,000 commands": steps("Stop.", *(f"Run `echo {n} | grep -c x`." for n in range(2000))),
    "250 MB of output": steps("Run `seq 30000000`."),
    "30,000 lines with a secret each": steps("Run `seq -f 'password=Zx9qLm3vT8w%.0f' 30000`."),
    "50 shells at once": "1. For each **i** in `range(50)`:\n   1. Start `sleep 0.3` in the background as **t**.\n"
    "2. Run `sleep 2`.\n",
    "a MOO pattern that backtracks": moo(f'match("{"a" * 23}!", "^%(a%|a%)*$");'),
    "a slow password hash": moo('argon2("password", "saltsalt", 10, 65536);'),
    "saving 1 MB": steps("Run `seq 160000` and save as **a**.", "Run `echo`."),
    "saving 15 MB": steps("Run `seq 2000000` and save as **a**.", "Run `echo`."),
    "saving and parsing 1 MB of JSON": parsed(25_000),
    "saving and parsing 10 MB of JSON": parsed(250_000),
}


async def measure(deployment):
    token, (paused, *_) = (await paused_runs(deployment, RUNS))[0]
    busy, reader, met = await Client.to(deployment.port), await Client.to(deployment.port, token), []

    async def run(page):
        started = json.loads(await busy.send("/api/execute/start", markdown=page, confirm="never"))
        state = json.loads(await busy.step(started["execution_id"], "continue"))["state"]
        assert state["status"] == "completed", state["error_state"] or state["question"]

    for name, page in PAGES.items():
        running, waits = asyncio.create_task(run(page)), []
        while not running.done():
            waits.append(await seconds(reader.state(paused)))
            await asyncio.sleep(0.005)
        await running
        met.append(report(f"longest wait in ms beside {name}", max(waits) * 1000, 100, f"of {len(waits)} requests"))
    return all(met)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        database_server() as postgres,
        deployed(folder, postgres.url() if postgres else "") as deployment,
    ):
        sys.exit(not asyncio.run(measure(deployment)))
