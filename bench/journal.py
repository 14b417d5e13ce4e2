"""Resuming a long run, listing a full store, and what the journal adds to a line of a script.

python bench/journal.py
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from run_overhead import QUIET, STEPWELL, report

from stepwell.engine.inputs import Start
from stepwell.engine.machine import Machine
from stepwell.engine.places import Source
from stepwell.runtime.journal import Journal
from stepwell.runtime.languages import Languages
from stepwell.runtime.recent import Recent
from stepwell.store import Store

STEPS = 10_000
STORED = 10_000
LINES = 50_000
TRIES = 5
SLICES_IN_A_BATCH = 100
# Each stops at its last step, and does so again at every resume.
PROGRAMS = {
    "md": lambda steps: "# Long\n\n" + "```bash\ntrue\n```\n\n" * steps + 'Ask "Go on?" and save as **answer**.\n',
    "neuro": lambda steps: "\\bash true\n" * steps + "\\assert-equal[expect=a, actual=b]\n",
}


def seconds(home, *arguments, status=0):
    began = time.perf_counter()
    done = subprocess.run([STEPWELL, *arguments], env=os.environ | {"STEPWELL_HOME": str(home)}, **QUIET)
    assert done.returncode == status, f"stepwell {arguments[0]} ended with status {done.returncode}"
    return time.perf_counter() - began


def resuming(folder, suffix):
    """The steps' time is the journal's, without start-up and reading. That of a resume is the whole process's."""
    status, homes = 3 if suffix == "md" else 1, [folder / f"{suffix}-{steps}" for steps in (1, STEPS // 4, STEPS)]
    for home, steps in zip(homes, (1, STEPS // 4, STEPS), strict=True):
        (program := folder / f"long.{suffix}").write_text(PROGRAMS[suffix](steps))
        seconds(home, "run", program, status=status)
    with closing(Store(homes[-1])) as store:
        info = store.find()
        assert store.end(info)[1] > STEPS, "the run stopped early"
    rounds = [[seconds(home, "resume", status=status) for home in homes] for _ in range(TRIES * 2)]
    fixed, quarter, whole = map(statistics.median, zip(*rounds, strict=True))
    took, growth = info.updated - info.started, (whole - fixed) / (quarter - fixed) / 4
    detail = f"{fixed:.2f} s after one step, {quarter:.2f} s after {STEPS // 4}"
    return [
        report(f".{suffix}: resume / its {STEPS} steps", whole / took, 0.33, f"{whole:.2f} s and {took:.2f} s"),
        report(f".{suffix}: resume, a step among {STEPS} / among {STEPS // 4}", growth, 1.3, detail),
    ]


def filled(home, runs):
    """One real run, and copies of it with all its events."""
    seconds(home, "run", "-c", "\\bash true\n" * 5)
    with closing(Store(home)) as store, store.database.writing() as database:
        columns = "name, file, language, directory, owner, started, updated, status, step"
        for number in range(2, runs + 1):
            copy = f"INSERT INTO runs SELECT ?, ?, {columns} FROM runs WHERE number = 1"
            database.execute(copy, (number, os.urandom(5).hex()))
            copy = "INSERT INTO events SELECT ?, seq, fuel, at, actor, kind, body FROM events WHERE run = 1"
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
    machine = Machine(Languages())
    info, ownership = store.create("lines", "", "neuro", "/", "bench")
    journal = Journal(store, info, machine)
    journal.listeners.append(Recent())
    machine.feed(Start(Source("neuro", text, "lines.neuro"), {}), time.time())
    engine = writing = 0.0
    while not machine.finished:
        for _ in range(SLICES_IN_A_BATCH):
            began = time.process_time()
            machine.advance(32)
            advanced = time.process_time()
            for notice in machine.outbox:
                journal.told(notice)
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
    return all([*resuming(folder, "md"), *resuming(folder, "neuro"), listing(folder), writing(folder)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
