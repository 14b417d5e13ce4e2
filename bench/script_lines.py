"""What a line of a .neuro script costs, with the journal on: beside bash, as scripts grow, and in a long loop.

python bench/script_lines.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TIMES_BASH = 25
FLAT = 1.5  # the most that a large case may cost, as a multiple of a small one
STEPWELL = (sys.executable, "-m", "stepwell", "run")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def measure(command: tuple[str, ...], name: str, lines: list[str], last_line: str, tries: int = 1) -> Cost:
    """The best of some runs, each of which must print the right thing last."""
    costs = []
    for _ in range(tries):
        with tempfile.TemporaryDirectory() as folder:
            script, output = Path(folder, name), Path(folder, "output")
            script.write_text("\n".join(lines) + "\n")
            environment = {**os.environ, "STEPWELL_HOME": f"{folder}/home"}
            started = time.perf_counter()
            with output.open("wb") as sink:
                process = subprocess.Popen([*command, script], stdin=subprocess.DEVNULL, stdout=sink, env=environment)
                _, process.returncode, usage = os.wait4(process.pid, 0)
            costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime))
            if process.returncode or output.read_bytes()[-200:].decode().splitlines()[-1] != last_line:
                sys.exit(f"{name} did not run to its end")
    return min(costs)


def script_cost(count: int, tries: int) -> Cost:
    lines = []
    for number in range(count // 2):
        lines += [rf"\set[a={number % 2}]", rf"\if[condition=${{a}}] \set[b={number}]"]
    return measure(STEPWELL, "lines.neuro", [*lines, r"\echo end ${b}"], f"end {count // 2 - 1}", tries)


def bash_cost(count: int, tries: int) -> Cost:
    """The same assignments, tests and output."""
    lines = []
    for number in range(count // 2):
        lines += [
            f'a={number % 2}; echo "Setting a = $a"',
            f'if [ "$a" != 0 ]; then b={number}; echo "Setting b = $b"; fi',
        ]
    return measure(("bash",), "lines.sh", [*lines, 'echo "end $b"'], f"end {count // 2 - 1}", tries)


def loop_cost(thousands: int) -> Cost:
    """The language has no arithmetic, so one loop counts down in two digits of base 1000, by look-up."""
    lines = [rf"\silent \set[less_{n}={(n - 1) % 1000}, borrow_{n}={int(n == 1)}]" for n in range(1000)]
    lines += [rf"\silent \set[high_{n}_0={n}, high_{n}_1={n - 1}]" for n in range(1, 1001)]
    lines += [
        rf"\set[high={thousands}, low=0]",
        r"\while[condition=${high}] \set[high=${high_${high}_${borrow_${low}}}, low=${less_${low}}]",
        r"\echo end ${high} ${low}",
    ]
    return measure(STEPWELL, "loop.neuro", lines, "end 0 0")


def microseconds_a_line() -> tuple[float, float]:
    """Among 10,000 and among 1,000,000. A machine's speed drifts, so the short runs repeat beside the long one."""
    with ThreadPoolExecutor(1) as pool:
        long_run, rounds = pool.submit(script_cost, 1_000_000, 1), []
        while not long_run.done():
            rounds.append([script_cost(count, 1).cpu_seconds for count in (4, 10_000)])
    start_up, short = map(statistics.mean, zip(*rounds, strict=True))  # left in, start-up would flatter the long one
    return (short - start_up) / 10_000 * 1e6, (long_run.result().cpu_seconds - start_up) / 1_000_000 * 1e6


def report(what: str, ratio: float, bar: float) -> bool:
    print(f"{what}: {ratio:.2f} times (bar {bar:g}){'' if ratio <= bar else '  MISSED'}", flush=True)
    return ratio <= bar


def main() -> int:
    # First, since a child's peak memory starts from that of this process, which the long scripts swell.
    few, many = loop_cost(10).megabytes, loop_cost(1000).megabytes
    met = [report(f"memory of 1,000,000 rounds beside 10,000 ({many:.0f} MB, {few:.0f} MB)", many / few, FLAT)]

    ours, bash = script_cost(100_000, 3).seconds, bash_cost(100_000, 3).seconds
    met.append(report(f"100,000 lines beside bash ({ours:.2f} s, {bash:.2f} s)", ours / bash, TIMES_BASH))

    small, large = microseconds_a_line()
    met.append(
        report(f"CPU for a line among 1,000,000 beside 10,000 ({large:.0f} µs, {small:.0f} µs)", large / small, FLAT)
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
