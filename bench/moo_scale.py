"""The MOO server as it fills up: an eval among many tasks and connections, and loads and dumps of many objects.

python bench/moo_scale.py
"""

import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.server.starter import starter_world
from stepwell.moo.textdump import Database
from stepwell.moo.values import SYSTEM, MooList
from stepwell.moo.world.objects import DEBUG, EXECUTE, READ, Verb
from stepwell.moo.world.starter import WIZARD_NUMBER
from stepwell.service.moo import dumps

TASKS, CONNECTIONS, ROUND_TRIPS = 10_000, 200, 500
FEW_OBJECTS, MANY_OBJECTS, TRIES = 10_000, 100_000, 2
BAR = 1.5
PASSWORD = "bench"


class Client:
    def __init__(self, port: int, name: str, stack: ExitStack) -> None:
        link = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=120))
        self._stream = stack.enter_context(link.makefile("rw", newline=""))
        self.ask(f"connect {name} {PASSWORD}", "*** Connected")

    def ask(self, line: str, start: str = "=> ") -> str:
        self._stream.write(line + "\r\n")
        self._stream.flush()
        return next(answer for answer in self._stream if answer.startswith(start)).strip()

    def round_trip(self) -> float:
        began = time.perf_counter()
        assert self.ask(";1 + 1") == "=> 2"
        return time.perf_counter() - began


def world_of(count: int) -> Database:
    """Rooms of a hundred things, each thing with properties of its own and one in ten with a verb."""
    world = starter_world(PASSWORD, "salt")
    rooms, things = (world[world.look_up(SYSTEM, name)].id for name in ("room", "thing"))
    for number in range(count):
        if number % 100 == 0:
            room = world.create([rooms], WIZARD_NUMBER)
            continue
        thing = world.create([things], WIZARD_NUMBER)
        thing.name = f"thing {number}"
        world.define(thing, "notes", MooList((number, "some text", room.id)), WIZARD_NUMBER, READ)
        world.move(thing, room.id)
        if number % 10 == 1:
            thing.verbs.append(Verb("use", WIZARD_NUMBER, DEBUG | EXECUTE, thing.id))
            thing.verbs[0].program(f'if (args) player:tell("You use ", this.name, {number}); endif', BUILTINS)
    return Database(world)


def save(database: Database, path: Path) -> None:
    assert dumps.Dumper(path, lambda _: None).save(lambda: database)


@contextmanager
def serving(database: Path) -> Iterator[int]:
    log = database.with_suffix(".log")
    with log.open("wb") as stderr:
        command = [sys.executable, "-m", "stepwell", "moo", str(database), str(database), "--port", "0"]
        server = subprocess.Popen(command, stderr=stderr)
    try:
        while not (listening := re.search(r"LISTENING on \S+ port (\d+)\n", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.05)
        yield int(listening[1])
    finally:
        server.kill()
        server.wait()


def round_trips(folder: Path) -> tuple[float, float]:
    """Median seconds on an empty server and on a full one, taken in turns."""
    with ExitStack() as stack:
        ports = []
        for name in ("empty.db", "full.db"):
            save(world_of(0), folder / name)
            ports.append(stack.enter_context(serving(folder / name)))
        empty, full = (Client(port, "wizard", stack) for port in ports)
        for number in range(CONNECTIONS - 1):
            full.ask(f"@newplayer guest{number} {PASSWORD}", "guest")
            Client(ports[1], f"guest{number}", stack)
        full.ask(f";for i in [1..{TASKS}] fork (0) i % 2 ? suspend() | suspend(3600); endfork yin(); endfor suspend(0)")
        assert full.ask(";{queued_tasks(0, 1), length(connected_players())}") == f"=> {{{TASKS}, {CONNECTIONS}}}"
        times = [(empty.round_trip(), full.round_trip()) for _ in range(ROUND_TRIPS)]
    return statistics.median(first for first, _ in times), statistics.median(second for _, second in times)


def least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(TRIES):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
        del result
    return min(times)


def load_and_dump(path: Path, count: int) -> tuple[float, float]:
    """Processor seconds for each object."""
    database = world_of(count)
    dump = least_time(lambda: save(database, path))
    return least_time(lambda: dumps.load(path)) / count, dump / count


def report(what: str, small: float, large: float) -> bool:
    ratio = large / small
    verdict = "" if ratio <= BAR else "  MISSED"
    print(f"{what}: {large * 1e6:.0f} µs beside {small * 1e6:.0f} µs, {ratio:.2f} times (bar {BAR:g}){verdict}")
    return ratio <= BAR


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        met = [report(f"an eval among {TASKS:,} tasks and {CONNECTIONS} connections, and alone", *round_trips(folder))]
        few, many = (load_and_dump(folder / "world.db", count) for count in (FEW_OBJECTS, MANY_OBJECTS))
    for what, small, large in zip(("loading", "dumping"), few, many, strict=True):
        met.append(report(f"{what} an object of {MANY_OBJECTS:,}, and of {FEW_OBJECTS:,}", small, large))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
