"""Whether planning time is linear in the length of a runbook, up to 50,000 lines, for several shapes of file; and
what `stepwell plan` takes for 2,000 lines, start-up included.

python bench/planning.py
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from stepwell.runbook.reader import read
from stepwell.runbook.serial import to_json

PAGE = 2_000
SMALL, LARGE = 5_000, 50_000
FLAT = 1.5  # the most that a line of the large file may cost, as a multiple of a line of the small one

SECTION = """\
## Check {n}

If the pod is restarting, look at its logs on the node:

```console
$ kubectl -n <namespace> logs "$POD" | grep -c error
3
```

1. Run `df -h` and save as **used{n}**.
2. If `used{n} > 90`, follow [the first](#check-0).
3. Page the on-call.

"""


def repeated(unit: str, before: str = "", after: str = "") -> Callable[[int], str]:
    return lambda lines: before + "".join(unit.format(n=n) for n in range(lines // unit.count("\n"))) + after


SHAPES = {
    "sections of prose, blocks and logic": repeated(SECTION),
    "one-line blocks": repeated("```sh\necho {n}\n```\n\n"),
    "one long list": repeated("1. Run `echo {n}`.\n"),
    "one long block": repeated("echo <name> {n}\n", "```sh\n", "```\n"),
    "one long transcript": repeated("$ echo {n}\n{n}\n", "```console\n", "```\n"),
    "one long paragraph": repeated("See `x{n}` now.\n"),
    "tasks to choose from": repeated("## Drop queue {n}\n\nDo it:\n\n```sh\nrm my-{n} 10.0.0.1\n```\n\n"),
    "tabs and notes": repeated('=== "Tab {n}"\n\n    !!! note\n        Run `id`.\n\n'),
    "one chain of alternatives": repeated("or\n\n```sh\necho {n}\n```\n\n"),
    "one long table": repeated("| {n} | run `rm -r {n}` |\n", "| a | b |\n|---|---|\n"),
    "one long list by hand": repeated("1. Open page {n}.\n"),
    "one long file": repeated("key{n}: <name>\n", "Create the file `a.yaml`:\n\n```yaml\n", "```\n"),
    "one long query": repeated("db=# delete from t where id = {n};\n", "```\n", "```\n"),
    "tags that never close": repeated("<details>\n\n{{/* {n}\n\n"),
    "headings that repeat": repeated("## Check\n"),
}


def seconds_per_line(shape: Callable[[int], str], lines: int, tries: int) -> float:
    text, times = shape(lines), []
    for _ in range(tries):
        started = time.process_time()
        to_json(read(text))
        times.append(time.process_time() - started)
    return sum(times) / tries / lines


def seconds_for_page() -> float:
    """Of processor time, at best of three."""
    with tempfile.NamedTemporaryFile("w", suffix=".md") as page:
        print(repeated(SECTION)(PAGE), file=page, flush=True)
        times = []
        for _ in range(3):
            before = os.times()
            subprocess.run([sys.executable, "-m", "stepwell", "plan", page.name], check=True, capture_output=True)
            times.append(sum(os.times()[2:4]) - sum(before[2:4]))
    return min(times)


def main() -> bool:
    seconds = seconds_for_page()
    print(f"stepwell plan, {PAGE:,} lines: {seconds:.2f} s (under 1)", flush=True)
    missed = seconds >= 1
    read(SECTION.format(n=0))  # what is loaded on first use would flatter the large file
    for name, shape in SHAPES.items():
        # A machine's speed drifts, so the small file is read both before and after the large one.
        before, large, after = (seconds_per_line(shape, *each) for each in ((SMALL, 2), (LARGE, 1), (SMALL, 2)))
        small = (before + after) / 2
        missed |= large > FLAT * small
        print(f"{name:36} {large * LARGE:5.1f} s for {LARGE:,} lines; per line {large / small:.2f} times that", end="")
        print(f" of {SMALL:,} (at most {FLAT})", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
