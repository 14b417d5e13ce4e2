"""Runs the boil trial in both modes, checks the repairs for dangling names, and compares the results with the bars.

Usage: python bench/boil_trial.py SHARED_FOLDER [-k WORD] [--mode default|fast]
"""

import argparse
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from boil_names import forced_lines, undefined_names


class Mode(NamedTuple):
    flags: str
    slack: float
    median_runs: int


MODES = {"default": Mode("", 1.25, 15), "fast": Mode("--fast", 2.5, 8)}
# The test loads this deleted file and never calls its one export, which refers to all the rest of the file.
FORCED_FILES = {"qs/files": "lib/stringify.js"}


class Row(NamedTuple):
    solved: bool
    runs: int
    restored: int
    known: int  # lines in the smallest repair known, which may leave names undefined
    forced: int  # lines that it takes just to define the names in the surviving code
    undefined: int  # names that are undefined after the repair, and are not at the ref

    @property
    def slack(self) -> float:
        return self.restored / max(self.known, 1)

    @property
    def slack_with_references(self) -> float:
        return self.restored / max(self.known + self.forced, 1)


def run_trial(trial: Path, flags: str, word: str) -> dict[str, Row]:
    tool = f"{shlex.quote(sys.executable)} -m stepwell boil {flags} {{cmd}}"
    command = [sys.executable, str(trial), "--tool", tool, "--keep", "-k", word]
    rows = {}
    print(f"{'scenario':<20} verdict  runs restored known forced slack undefined")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            if re.match(r"\S+/\S+ ", line):
                name, verdict, *cells, folder = line.strip().split(maxsplit=7)
                runs, restored, _, _, known = (0 if cell == "-" else int(float(cell)) for cell in cells)
                ref, damaged, repaired = (Path(folder, tree) for tree in ("pristine", "damaged", "repaired"))
                undefined = undefined_names(repaired) - undefined_names(ref) if verdict == "ok" else set()
                forced = forced_lines(ref, damaged) if verdict == "ok" else 0
                if name in FORCED_FILES and verdict == "ok":
                    forced += len((ref / FORCED_FILES[name]).read_bytes().splitlines())
                shutil.rmtree(folder)
                row = rows[name] = Row(verdict == "ok", runs, restored, known, forced, len(undefined))
                figures = f"{runs:>5} {restored:>8} {known:>5} {forced:>6} {row.slack:>5.2f} {len(undefined):>9}"
                print(f"{name:<20} {verdict:<7} {figures}", *sorted(undefined)[:3], flush=True)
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


def summarize(name: str, mode: Mode, rows: list[Row]) -> bool:
    solved, undefined = sum(row.solved for row in rows), sum(row.undefined for row in rows)
    runs, slack = (statistics.median(values) for values in zip(*((row.runs, row.slack) for row in rows), strict=True))
    worst = max(row.slack_with_references for row in rows)
    print(f"{name}: {solved} of {len(rows)} solved, {undefined} undefined names")
    print(f"  median {runs:g} runs (bar {mode.median_runs})")
    print(f"  slack: median {slack:.2f}, and within {mode.slack} in {sum(row.slack <= mode.slack for row in rows)}")
    print(f"  worst slack when the forced lines are allowed for: {worst:.2f} (bar {mode.slack})")
    return solved == len(rows) and not undefined and runs <= mode.median_runs and worst <= mode.slack


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("-k", default="", metavar="WORD", help="only scenarios whose name has WORD")
    parser.add_argument("--mode", choices=MODES, help="only this mode")
    arguments = parser.parse_args()
    folder, met = arguments.shared / "boil", []
    for name in [arguments.mode] if arguments.mode else MODES:
        rows = run_trial(folder / "trial", MODES[name].flags, arguments.k)
        met.append(summarize(name, MODES[name], list(rows.values())))
        if name == "fast":
            met.append(compare_with_boiler(rows, boilers_runs(folder / "README.md")))
    print("every bar is met" if all(met) else "a bar is missed")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
