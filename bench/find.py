"""`stepwell find` over 2,000 runbooks, start-up and the look for changed files included, against `grep -ri`."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PAGES, ROUNDS = 2000, 15
FIND = [str(Path(sys.executable).with_name("stepwell")), "find"]


def write_pages(folder, count):
    """About 6 kB each, which is the size of a public one. A few words are common, and most are rare."""
    chance = random.Random(1)
    words = ["the", "disk", "full", *("".join(chance.choices("etaoinshrdlcum", k=7)) for _ in range(20_000))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    pool = chance.choices(words, weights, k=200_000)

    def some(length):
        start = chance.randrange(len(pool) - length)
        return " ".join(pool[start : start + length])

    for number in range(count):
        sections = "".join(f"## {some(3)}\n\n{some(90)}\n\n```bash\n{some(12)}\n```\n\n" for _ in range(8))
        page = folder / f"team{number % 40}" / f"Alert{number}.md"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"# {some(4)}\n\n{sections}")


def seconds(command, folder):
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)  # grep stops early for /dev/null
    return time.perf_counter() - began


def measure(root, count):
    write_pages(folder := root / str(count), count)
    first, find, edited, grep = seconds([*FIND, "disk"], folder), [], [], []
    for number in range(ROUNDS):
        find.append(seconds([*FIND, "disk", "full"], folder))
        grep.append(seconds(["grep", "-ri", "disk full", "."], folder))
        (folder / "team0/Alert0.md").write_text(f"# Edit {number}\n")
        edited.append(seconds([*FIND, "disk", "full"], folder))
    find, edited, grep = map(statistics.median, (find, edited, grep))
    print(f"{count:,} pages: {first:.1f} s to index; then {find * 1000:.0f} ms, ", end="")
    print(f"and {edited * 1000:.0f} ms after an edit; grep -ri {grep * 1000:.0f} ms")
    return max(find, edited) < max(3 * grep, 0.3)


with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
    met = measure(Path(scratch), PAGES)
    if "--large" in sys.argv:
        measure(Path(scratch), 10 * PAGES)
    print(f"load average {os.getloadavg()[0]:.1f}; the target is 3 times grep, or 300 ms")
    sys.exit(not met)
