"""What masking costs, in CPU time and memory.

python bench/masking.py [OTHER_STEPWELL [MEGABYTES]] also times a flood against another release's command.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from run_overhead import QUIET, report, runbook

from stepwell.engine.effects.shell import ShellResult
from stepwell.runtime.secrets.stream import MaskedStream
from stepwell.runtime.secrets.vault import Vault

CHUNK = 4096
ROUNDS = 2  # in turn, since the machine's speed drifts
LOG_LINE = (
    '2031-01-05T03:12:44Z INFO api-7d9f8b6c5d-x7k2p GET https://example.com:8443/v1/items?page=2 {"status": 200, '
    '"commit": "9bc87ec41d0f3a9c1d77e2b5a6c8d9e0f1a2b3c4", "key": "items/2", "max_tokens": 512}'
)


def cpu_seconds(command):
    """Of the command and all that it starts."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as home:  # an older release cannot open our store
        subprocess.run(command, check=True, env=os.environ | {"STEPWELL_HOME": home}, **QUIET)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def flood(folder, other, megabytes, name, line):
    (folder / "line").write_text(line)
    command = runbook(folder / "flood.md", [f'yes "$(cat {folder}/line)" | head -c {megabytes * 2**20}'])
    rounds = [(cpu_seconds(command), cpu_seconds([other, *command[1:]])) for _ in range(ROUNDS)]
    ours, theirs = map(sum, zip(*rounds, strict=True))
    return report(
        f"{megabytes} MB of {name} / the other release",
        ours / theirs,
        2,
        f"{ours / ROUNDS:.1f} s and {theirs / ROUNDS:.1f} s",
    )


def seconds_for_secrets(count):
    chance = random.Random(count)
    raw = "".join(f"{LOG_LINE} password=Z{chance.getrandbits(80):x}\n" for _ in range(count)).encode()
    stream, began = MaskedStream(Vault(lambda secret: None), lambda text: None), time.process_time()
    for start in range(0, len(raw), CHUNK):
        stream.feed(raw[start : start + CHUNK])
    return time.process_time() - began


def copies_while_saving(megabytes):
    """The most that masking a saved output allocates, in sizes of that output."""
    lines = f"{LOG_LINE}\n" * (megabytes * 2**20 // len(LOG_LINE) // 2)
    result, vault = ShellResult(output=f"{lines}password=Zr8pXk5nGw\n{lines}"), Vault(lambda secret: None)
    tracemalloc.start()
    vault.learn("saved", result.output, "step")
    vault.mask(result)
    return tracemalloc.get_traced_memory()[1] / len(result.output)


def main(folder, other=None, megabytes="1024"):
    os.environ["API_TOKEN"] = "correct-horse"
    seconds_for_secrets(100)
    few, many = seconds_for_secrets(1500), seconds_for_secrets(15_000)
    met = [report("15,000 distinct secrets / 1,500", many / few, 13, f"{many:.2f} s and {few:.2f} s")]
    met.append(report("copies of 15 MB of saved output", copies_while_saving(15), 2.1, "peak allocation"))
    for name, line in {"short lines": "a line of output", "a log": LOG_LINE}.items() if other else ():
        met.append(flood(folder, other, int(megabytes), name, line))
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), *sys.argv[1:]))
