"""Runs the boil trial in both modes, and compares it with the bars and with boiler.

Usage: python bench/boil_trial.py SHARED_FOLDER [-k WORD]
"""

import argparse
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# flags, slack, the most runs at the median
MODES = (("", 1.25, 45), ("--fast", 2.5, 8))


class Row(NamedTuple):
    solved: bool
    runs: int
    slack: float  # lines restored, over those of the smallest repair known


def run_trial(trial: Path, flags: str, slack: float, word: str) -> dict[str, Row]:
    tool = f"{shlex.quote(sys.executable)} -m stepwell boil {flags} {{cmd}}"
    command = [sys.executable, str(trial), "--tool", tool, "--slack", str(slack), "-k", word]
    rows = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            print(line, end="", flush=True)
            if re.match(r"\S+/\S+ ", line):
                name, verdict, runs, restored, _, _, known = ("0" if cell == "-" else cell for cell in line.split())
                rows[name] = Row(verdict == "ok", int(runs), int(restored) / max(int(known), 1))
    if not rows:
        sys.exit("the trial ran no scenario")
    return rows


def boilers_runs(readme: Path) -> dict[str, int]:
    """The fewest runs in which boiler solves each scenario that it solves at all."""
    rows = re.findall(r"^\| (\S+/\S+) \|(.*\*\*ok\*\*.*)", readme.read_text(), re.MULTILINE)
    return {name: min(map(int, re.findall(r"\*\*ok\*\* (\d+)", cells))) for name, cells in rows}


def compare_with_boiler(rows: dict[str, Row], boiler: dict[str, int]) -> bool:
    """boiler never checks that the ref passes, so that one run is allowed on top, and reported."""
    extra = {name: rows[name].runs - runs for name, runs in boiler.items() if name in rows}
    for name, more in extra.items():
        note = "MISS" if more > 1 else "one more, to check the ref" if more == 1 else "no more"
        print(f"  {name}: {rows[name].runs} runs, boiler {boiler[name]}: {note}")
    return all(more <= 1 for more in extra.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("-k", default="", metavar="WORD", help="only scenarios whose name has WORD")
    arguments = parser.parse_args()
    folder, met = arguments.shared / "boil", []
    for flags, slack, bar in MODES:
        rows = run_trial(folder / "trial", flags, slack, arguments.k)
        solved = sum(row.solved for row in rows.values())
        median = statistics.median(row.runs for row in rows.values())
        worst = max(rows, key=lambda name: rows[name].slack)
        print(f"boil {flags or 'with trimming'}: {solved} of {len(rows)} at slack {slack}", end="; ")
        print(f"worst slack {rows[worst].slack:.2f} ({worst})", end="; ")
        print(f"median {median:g} runs, {median / bar:.2f} of the bar of {bar}")
        met += [solved == len(rows), median <= bar]
        if flags:
            met.append(compare_with_boiler(rows, boilers_runs(folder / "README.md")))
    print("every bar is met" if all(met) else "a bar is missed")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
