"""Taking up a long run, the store's growth, listing a full store, and what the journal adds to a line of a script.

python bench/journal.py
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from run_overhead import QUIET, STEPWELL, report

from stepwell.debugger.debugger import Debugger
from stepwell.debugger.inspection import Inspection
from stepwell.engine.checkpoints import Checkpoint, Checkpointer
from stepwell.engine.inputs import Start
from stepwell.engine.machine import Machine
from stepwell.engine.places import Source
from stepwell.runtime.journal import Journal
from stepwell.runtime.languages import Languages
from stepwell.runtime.recent import Recent
from stepwell.runtime.resume.resuming import stored_launch
from stepwell.runtime.run import Attendees
from stepwell.store import Store

SHORT, LONG = 100, 100_000  # steps
STORED = 10_000
LINES = 50_000
TRIES = 5
SLICES_IN_A_BATCH = 100
# Loops of about this many steps. Each fails at its end, and does so again at every resume.
PROGRAMS = {
    "md": lambda steps: (
        f"# Long\n\n1. For each **a** in `range({steps // 100})`:\n   - For each **b** in `range(99)`:\n"
        "     - Set **c** to `a + b`.\n2. Expect `c < 0`.\n"
    ),
    "neuro": lambda steps: (
        "\\set[a=1]\n" + "\\hundred.neuro\n" * (steps // 100) + "\\assert-equal[expect=a, actual=b]\n"
    ),
}
GROWING = {
    "steps": lambda count: f"1. For each **n** in `range({count})`:\n   - Set **m** to `n`.\n",
    "commands": lambda count: f"1. For each **n** in `range({count // 10})`:\n   - Run `true`.\n",
    "additions to a list": lambda count: f"1. For each **n** in `range({count})`:\n   - Add `n` to **all**.\n",
}


def seconds(home, *arguments, status=0):
    began = time.perf_counter()
    done = subprocess.run([STEPWELL, *arguments], env=os.environ | {"STEPWELL_HOME": str(home)}, **QUIET)
    assert done.returncode == status, f"stepwell {arguments[0]} ended with status {done.returncode}"
    return time.perf_counter() - began


async def timed(home):
    """Processor seconds to take the run up in a debugger, to step back in it, and to look at it from outside."""
    with closing(Store(home)) as store:
        marks = [time.process_time()]
        debugger = await Debugger.resume(store, store.find(), Attendees())
        marks.append(time.process_time())
        debugger.step_back()
        debugger.step_back()
        marks.append(time.process_time())
        await debugger.close()
        closed = time.process_time()
        await Inspection(store, info := store.find(), stored_launch(store, info), Attendees()).catch_up(info)
        return marks[1] - marks[0], marks[2] - marks[1], time.process_time() - closed


def resuming(folder, suffix):
    (folder / "hundred.neuro").write_text("\\silent \\set[b=${a}]\n" * 99)
    homes = [folder / f"{suffix}-{steps}" for steps in (SHORT, LONG)]
    for home, steps in zip(homes, (SHORT, LONG), strict=True):
        (program := folder / f"long.{suffix}").write_text(PROGRAMS[suffix](steps))
        seconds(home, "run", program, "--cwd", folder, status=1)

    def measure(home):
        """On a copy, since each resume adds to the run."""
        shutil.rmtree(copy := folder / "copy", ignore_errors=True)
        shutil.copytree(home, copy)
        return (*asyncio.run(timed(copy)), seconds(copy, "resume", status=1))

    rounds = [[measure(home) for home in homes] for _ in range(TRIES * 2)]
    met = []
    for index, name in enumerate(("taking it up", "two steps back", "looking at it", "`stepwell resume`")):
        short, long = (statistics.median(each[size][index] for each in rounds) for size in (0, 1))
        detail = f"{long * 1000:.1f} ms and {short * 1000:.1f} ms"
        met.append(report(f".{suffix}: {name} after {LONG} steps / after {SHORT}", long / short, 1.5, detail))
    return met


def growth(folder, name):
    """Beyond what a run of one step takes."""
    sizes, times = [], []
    for count in (10, 2000, 20_000):
        (program := folder / "growing.md").write_text(f"# Growing\n\n{GROWING[name](count)}")
        times.append(seconds(home := folder / f"{name}-{count}", "run", program))
        with closing(Store(home)) as store:
            query = "SELECT (SELECT sum(length(body)) FROM events) + (SELECT sum(length(body)) FROM checkpoints)"
            sizes.append(store.database.rows(query)[0][0])
    more = [(figures[2] - figures[0]) / (figures[1] - figures[0]) for figures in (sizes, times)]
    return [
        report(f"the store, for ten times the {name}", more[0], 13, f"{sizes[2]} and {sizes[1]} bytes"),
        report(f"the time, for ten times the {name}", more[1], 13, f"{times[2]:.2f} s and {times[1]:.2f} s"),
    ]


def filled(home, runs):
    """One real run, and copies of it with all its events."""
    seconds(home, "run", "-c", "\\bash true\n" * 5)
    with closing(Store(home)) as store, store.database.writing() as database:
        columns = "name, file, language, directory, owner, started, updated, status, step"
        for number in range(2, runs + 1):
            copy = f"INSERT INTO runs SELECT ?, ?, {columns} FROM runs WHERE number = 1"
            database.execute(copy, (number, os.urandom(5).hex()))
            copy = "INSERT INTO events SELECT ?, seq, at, actor, notable, kind, body FROM events WHERE run = 1"
            database.execute(copy, (number,))
    return home


def listing(folder):
    homes = filled(folder / "many", STORED), filled(folder / "few", 10)
    rounds = [[seconds(home, "runs") for home in homes] for _ in range(TRIES * 5)]
    many, few = map(statistics.median, zip(*rounds, strict=True))
    return report(f"runs, with {STORED} stored / with 10", many / few, 1.1, f"{many:.3f} s and {few:.3f} s")


async def costs(store):
    """Processor microseconds a line in the engine and in the journal, and events a line."""
    text = "".join(f"\\set[a={n % 2}]\n\\if[condition=${{a}}] \\set[b={n}]\n" for n in range(LINES // 2))
    machine = Machine(languages := Languages())
    machine.observer = Checkpointer(machine, languages.catalog.save)
    info, ownership = store.create("lines", "", "neuro", "/", "bench")
    journal = Journal(store, info, ownership, machine, languages.catalog)
    journal.listeners.append(Recent())
    machine.feed(Start(Source("neuro", text, "lines.neuro"), {}), time.time())
    engine = writing = 0.0
    while not machine.finished:
        for _ in range(SLICES_IN_A_BATCH):
            began = time.process_time()
            machine.advance(32)
            advanced = time.process_time()
            for notice in machine.outbox:
                journal.checkpointed(notice) if type(notice) is Checkpoint else journal.told(notice)
            machine.outbox.clear()
            engine, writing = engine + advanced - began, writing + time.process_time() - advanced
        began = time.process_time()
        journal.secure()
        writing += time.process_time() - began
    ownership.release()
    return engine / LINES * 1e6, writing / LINES * 1e6, journal.seq / LINES


def writing(folder):
    with closing(Store(folder / "lines")) as store:
        engine, journal, events = min((asyncio.run(costs(store)) for _ in range(TRIES)), key=sum)
    detail = f"{journal:.1f} µs and {engine:.1f} µs, for {events:.2f} events"
    return report("a script's line, in the journal / in the engine", journal / engine, 1, detail)


def main(folder):
    met = [each for suffix in PROGRAMS for each in resuming(folder, suffix)]
    met += [each for name in GROWING for each in growth(folder, name)]
    return all([*met, listing(folder), writing(folder)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
