"""What the journal adds to a line of a .neuro script, beside what the engine takes to run that line.

python bench/journal.py
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from stepwell.engine.inputs import Start
from stepwell.engine.machine import Machine
from stepwell.engine.places import Source
from stepwell.runs.journal import Journal
from stepwell.runs.languages import Languages
from stepwell.runs.recent import Recent
from stepwell.runs.store import Store

LINES = 50_000
TRIES = 5
SLICES_IN_A_BATCH = 100
BAR = 1.0


async def costs(store: Store) -> tuple[float, float, float]:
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


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        engine, journal, events = min((asyncio.run(costs(store)) for _ in range(TRIES)), key=sum)
    ratio = journal / engine
    print(f"a line of {events:.2f} events: {journal:.1f} µs in the journal, {engine:.1f} µs in the engine")
    print(f"the journal beside the engine: {ratio:.2f} times (bar {BAR:g}){'' if ratio <= BAR else '  MISSED'}")
    return 0 if ratio <= BAR else 1


if __name__ == "__main__":
    sys.exit(main())
