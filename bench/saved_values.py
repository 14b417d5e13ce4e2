"""How a run's time and memory grow with the variables that it saves, and with the size of one."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from run_overhead import QUIET, STEPWELL, report

VARIABLES = 200
MEGABYTES = 1.5


def cost(folder, steps):
    """Processor seconds, the shell's included, and the peak in megabytes."""
    page = folder / "page.md"
    page.write_text("# Bench\n\n" + "".join(f"1. {step}\n" for step in steps))
    process = subprocess.Popen([STEPWELL, "run", str(page), "--confirm", "never"], **QUIET)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "the run failed"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def many(count):
    return [f"Run `echo value {n}` and save as **v{n}**." for n in range(count)] + ['Run `test "$v0" = "value 0"`.']


def large(megabytes):
    size = int(megabytes * 2**20)
    return [f"Run `yes 'a line of output' | head -c {size}` and save as **log**.", "Run `true`.", "Expect `len(log)`."]


def main(folder):
    os.environ["STEPWELL_HOME"] = str(folder / "home")
    cost(folder, many(1))
    (few, _), (more, _) = cost(folder, many(VARIABLES)), cost(folder, many(10 * VARIABLES))
    met = [report("time for ten times the variables", more / few, 13, f"{more:.1f} s and {few:.1f} s")]
    (short, low), (long, high) = cost(folder, large(MEGABYTES)), cost(folder, large(10 * MEGABYTES))
    met.append(report("time for ten times the bytes", long / short, 13, f"{long:.1f} s and {short:.1f} s"))
    met.append(report("megabytes while saving 15 MB", high, 200, f"{low:.0f} MB for a tenth of it"))
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
