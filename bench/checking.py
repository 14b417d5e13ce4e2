"""Whether `stepwell check` uses every core on a folder, and whether its time grows no faster than the folder.

python bench/checking.py
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

SMALL, LARGE = 200, 2_000
EFFICIENCY = 0.75  # the least speed-up, as a share of the number of cores
GROWTH = 13

PAGE = """\
# Alert {n}

It backs up. See [the one before](../{folder}/alert-{before}.md#mitigation), and [the old notes](notes-{n}.md).

## Diagnosis

Look at the pods, and at the log of one that restarts:

```console
$ kubectl -n $NAMESPACE get pods
$ kubectl -n $NAMESPACE logs <pod> | grep -c error
3
```

## Mitigation

1. Pause the intake with `./scripts/pause.sh {n}`.
2. If the disk is full, go back to [the diagnosis](#diagnosis).
3. Restart it: `systemctl restart worker-{n}`.
"""


def folder_of(pages: int, root: Path) -> Path:
    (root / "scripts").mkdir(parents=True)
    (root / "scripts/pause.sh").touch()
    for n in range(pages):
        (folder := root / str(n // 50)).mkdir(exist_ok=True)
        before = max(n - 1, 0)
        (folder / f"alert-{n}.md").write_text(PAGE.format(n=n, before=before, folder=before // 50))
    return root


def runnable(group: int) -> int:
    """How many of its processes have a core, or wait for one. Unlike a speed-up, other load does not change that."""
    count = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, own_group = stat.read_text().rpartition(")")[2].split()[:3]
            count += state == "R" and int(own_group) == group
    return count


def timed(folder: Path, findings: int, *flags: str) -> tuple[float, float, float]:
    """Seconds on the clock and of processor time, and the mean number of processes at work."""
    before, began, samples = os.times(), time.monotonic(), []
    command = [sys.executable, "-m", "stepwell", "check", folder, *flags]
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output, process_group=0) as process:
        while process.poll() is None:
            samples.append(runnable(process.pid))
            time.sleep(0.2)
        output.seek(0)
        assert len(output.readlines()) == findings
    return time.monotonic() - began, sum(os.times()[2:4]) - sum(before[2:4]), sum(samples) / len(samples)


def main() -> bool:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as temporary:
        small, large = (folder_of(pages, Path(temporary, str(pages))) for pages in (SMALL, LARGE))
        few, one, every = timed(small, SMALL), timed(large, LARGE, "--jobs", "1"), timed(large, LARGE)
    speed_up, growth = one[0] / every[0], every[1] / few[1]
    print(f"{LARGE:,} pages: {every[0]:.1f} s on {cores} cores, {speed_up:.2f} times as fast as on one", end="")
    print(f" (at least {EFFICIENCY * cores:.2f}), for {every[1] / one[1]:.2f} times the processor time")
    print(f"processes at work: {every[2]:.2f}, and {one[2]:.2f} with --jobs 1 (at least {EFFICIENCY * cores:.2f})")
    print(f"processor time, against {SMALL} pages: {growth:.1f} times (at most {GROWTH}); {every[1]:.1f} s")
    print(f"load average: {os.getloadavg()[0]:.1f}")
    return min(speed_up, every[2]) < EFFICIENCY * cores or growth > GROWTH


if __name__ == "__main__":
    sys.exit(main())
