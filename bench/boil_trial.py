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

# flags, slack, the most runs at the median
MODES = (("", 1.25, 45), ("--fast", 2.5, 8))


def run_trial(trial: Path, flags: str, slack: float, word: str) -> dict[str, tuple[str, int]]:
    """Each scenario's verdict and runs."""
    tool = f"{shlex.quote(sys.executable)} -m stepwell boil {flags} {{cmd}}"
    command = [sys.executable, str(trial), "--tool", tool, "--slack", str(slack), "-k", word]
    rows = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            print(line, end="", flush=True)
            if row := re.match(r"(\S+/\S+) +(\S+) +(\d+|-) ", line):
                rows[row[1]] = (row[2], int(row[3].replace("-", "0")))
    if not rows:
        sys.exit("the trial ran no scenario")
    return rows


def boilers_runs(readme: Path) -> dict[str, int]:
    """The fewest runs in which boiler solves each scenario that it solves at all."""
    rows = re.findall(r"^\| (\S+/\S+) \|(.*\*\*ok\*\*.*)", readme.read_text(), re.MULTILINE)
    return {name: min(map(int, re.findall(r"\*\*ok\*\* (\d+)", cells))) for name, cells in rows}


def compare_with_boiler(rows: dict[str, tuple[str, int]], boiler: dict[str, int]) -> bool:
    """boiler never checks that the ref passes, so that one run is allowed on top, and reported."""
    extra = {name: rows[name][1] - runs for name, runs in boiler.items() if name in rows}
    for name, more in extra.items():
        note = "MISS" if more > 1 else "one more, to check the ref" if more == 1 else "no more"
        print(f"  {name}: {rows[name][1]} runs, boiler {boiler[name]}: {note}")
    return all(more <= 1 for more in extra.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("-k", default="", metavar="WORD", help="only scenarios whose name has WORD")
    arguments = parser.parse_args()
    folder, met = arguments.shared / "boil", []
    for flags, slack, bar in MODES:
        rows = run_trial(folder / "trial", flags, slack, arguments.k)
        solved = sum(verdict == "ok" for verdict, _ in rows.values())
        median = statistics.median(runs for _, runs in rows.values())
        print(f"boil {flags or 'with trimming'}: {solved} of {len(rows)} at slack {slack}", end="; ")
        print(f"median {median:g} runs, {median / bar:.2f} of the bar of {bar}")
        met += [solved == len(rows), median <= bar]
        if flags:
            met.append(compare_with_boiler(rows, boilers_runs(folder / "README.md")))
    print("every bar is met" if all(met) else "a bar is missed")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
