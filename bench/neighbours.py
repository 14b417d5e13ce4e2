"""The longest that one run holds up another's request, whatever it does. Linux only; --postgres as in server.py.

Beside 200 paused runs, each page is run to its end, with a client on its stream of events as the page would be. It is
closed and taken up again before its last step. Meanwhile another client steps another run, and reads its state.
Words on the command line pick the pages that have them in their names.
"""

import asyncio
import json
import sys
import tempfile
import time

from server import RUNS, TOKEN, Client, database_server, deployed, paused_runs, report, seconds


def steps(*sentences):
    return "".join(f"1. {each}\n" for each in sentences)


def moo(code):
    return f"```moo\n{code}\n```\n"


def saved(command, *then):
    return steps(f"Run `{command}` and save as **a**.", *then)


def parsed(items, *then):
    text = f'seq -s, -f \'{{"n": %.0f, "name": "one of very many"}}\' {items}'
    return saved(f"echo [$({text})]", "Set **b** to `json(a)`.", *then)


SECRETS = "seq -f 'password=Zx9qLm3vT8w%.0f' 30000"
THRICE = "For each **i** in `range(3)`:\n   1. Set **n** to `b[i].n`.\n   1. Run `echo $n`."
PAGES = {
    "a step": steps("Run `echo`."),
    "a page of 2,000 commands": steps(*(f"Run `echo {n} | grep -c 0`." for n in range(0, 20_000, 10))),
    "250 MB of output": steps("Run `seq 30000000`."),
    "30,000 lines with a secret each": steps(f"Run `{SECRETS}`."),
    "saving those lines": saved(SECRETS, "Set **a** to `0`."),
    "50 shells at once": "1. For each **i** in `range(50)`:\n   1. Start `sleep 0.3` in the background as **t**.\n"
    "2. Run `sleep 2`.\n",
    "a MOO pattern that backtracks": moo(f'match("{"a" * 23}!", "^%(a%|a%)*$");'),
    "a slow password hash": moo('argon2("password", "saltsalt", 10, 65536);'),
    "a MOO builtin on a million items": moo('s = "a b"; for i in [1..20] s = s + s; endfor sort(explode(s)); s = 0;'),
    "saving 1 MB": saved("seq 160000"),
    "saving 15 MB": saved("seq 2000000"),
    "handing 1 MB to a command": saved("seq 160000", 'Run `wc -l <<<"$a"`.'),
    "handing 15 MB to a command": saved("seq 2000000", 'Run `wc -l <<<"$a"`.'),
    "saving, parsing and using 1 MB of JSON": parsed(25_000, THRICE),
    "saving, parsing and using 10 MB of JSON": parsed(250_000, THRICE),
}


async def follow(port, run):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(
        f"GET /api/runs/{run}/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n".encode()
    )
    writer.write(b"Connection: close\r\n\r\n")
    assert (await reader.readline()).startswith(b"HTTP/1.1 200")
    while await reader.read(2**16):
        pass
    writer.close()


async def drive(port, page):
    client, text = await Client.to(port), f"# Busy\n\n## First\n\n{page}\n## Last\n\n1. Run `echo`.\n"
    run = json.loads(await client.send("/api/execute/start", markdown=text, confirm="never"))["execution_id"]
    following = asyncio.create_task(follow(port, run))
    await client.send("/api/execute/breakpoint", execution_id=run, step_id="last:step_1", action="set")
    for command, status in (("continue", "paused"), ("close", "paused"), ("continue", "completed")):
        state = json.loads(await client.step(run, command))["state"]
        assert state["status"] == status and not state["question"], state["error_state"] or state["question"]
    await following


async def measure(deployment):
    token, (paused, *_) = (await paused_runs(deployment, RUNS))[0]
    neighbour, met, words = await Client.to(deployment.port, token), [], {*sys.argv[1:]} - {"--postgres"}
    for name in (name for name in PAGES if not words or words & {*name.split()}):
        running, waits, began = asyncio.create_task(drive(deployment.port, PAGES[name])), [], time.monotonic()
        while not running.done():
            waits += await seconds(neighbour.step(paused)), await seconds(neighbour.state(paused))
            await asyncio.sleep(0.02)
        await running
        detail = f"of {len(waits)} requests in {time.monotonic() - began:.1f} s"
        met.append(report(f"longest wait in ms beside {name}", max(waits) * 1000, 100, detail))
    return all(met)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        database_server() as postgres,
        deployed(folder, postgres.url() if postgres else "") as deployment,
    ):
        sys.exit(not asyncio.run(measure(deployment)))
