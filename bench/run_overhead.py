"""What running a runbook costs beside bash and Python themselves, with the journal on, and memory under a flood."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BLOCKS = 200
ROUNDS = 15
STEPWELL = str(Path(sys.executable).with_name("stepwell"))
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def runbook(path, commands):
    path.write_text("# Bench\n\n" + "".join(f"```bash\n{command}\n```\n\n" for command in commands))
    return [STEPWELL, "run", str(path), "--confirm", "never"]


def seconds(command):
    began = time.perf_counter()
    subprocess.run(command, check=True, **QUIET)
    return time.perf_counter() - began


def side_by_side(ours, theirs):
    """Medians of alternating rounds, after one of each to warm up."""
    rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS + 1)][1:]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def fsync_seconds(folder, count):
    with (folder / "synced").open("wb", buffering=0) as file:
        began = time.perf_counter()
        for _ in range(count):
            file.write(bytes(8192))
            os.fsync(file.fileno())
        return time.perf_counter() - began


def peak_megabytes(command):
    process = subprocess.Popen(command, **QUIET)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "the run failed"
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def report(name, figure, bar, detail):
    print(f"{name}: {figure:.2f} (at most {bar}) {'ok' if figure <= bar else 'MISSED'}; {detail}")
    return figure <= bar


def main(folder):
    os.environ["STEPWELL_HOME"] = str(folder / "home")
    many = runbook(folder / "many.md", [f"echo {number}" for number in range(BLOCKS)])
    ours, theirs = side_by_side(many, ["bash", "-c", f'for n in $(seq {BLOCKS}); do bash -c "echo $n"; done'])
    synced = f"{BLOCKS} fsyncs take {fsync_seconds(folder, BLOCKS):.3f} s here"
    met = [report(f"{BLOCKS} blocks / one bash each", ours / theirs, 1.8, f"{ours:.3f} s and {theirs:.3f} s; {synced}")]

    ours, theirs = side_by_side(runbook(folder / "one.md", ["echo 1"]), [sys.executable, "-c", "import asyncio"])
    met.append(report("one block / import asyncio", ours / theirs, 4, f"{ours:.3f} s and {theirs:.3f} s"))

    flood = runbook(folder / "flood.md", ["yes 'a line of output' | head -c 1073741824", "echo after"])
    met.append(report("megabytes while a step prints 1 GB", peak_megabytes(flood), 150, "peak resident size"))
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
