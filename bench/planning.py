"""Whether planning time is linear in the length of a runbook, up to 50,000 lines, for several shapes of file.

python bench/planning.py
"""

import sys
import time
from collections.abc import Callable

from stepwell.runbook.reader import read
from stepwell.runbook.serial import to_json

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
    "headings that repeat": repeated("## Check\n"),
}


def seconds_per_line(shape: Callable[[int], str], lines: int, tries: int) -> float:
    text, times = shape(lines), []
    for _ in range(tries):
        started = time.process_time()
        to_json(read(text))
        times.append(time.process_time() - started)
    return sum(times) / tries / lines


def main() -> bool:
    missed = False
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
