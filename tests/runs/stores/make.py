"""Writes the store of the current format, as format-N.db beside this file. Once released, that file never changes.

python tests/runs/stores/make.py
"""

import asyncio
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from stepwell.engine.effects.system import RunProcess, Sleep
from stepwell.engine.notices import Request
from stepwell.engine.places import Source
from stepwell.runbook.reader import read
from stepwell.runtime import context
from stepwell.runtime.launch import launching
from stepwell.runtime.run import Attendance, Run
from stepwell.store import Store
from stepwell.store.events import Context
from stepwell.store.migrations import MIGRATIONS
from stepwell.store.options import Options

# The programs write no files. Each unfinished one can go on once MENDED is in the environment.
FINISHED = """# Finished

Run `echo 42` and save as **answer**.

Remember **answer**.
"""
FAILED = """---
inputs:
  limit: {default: 3}
  pin: {secret: true}
---
# Failed

Always:

- Say "cleaned up".

## Gather

```bash
list=(a 'b c')
greet() { echo "hello $1"; }
```

1. Start `echo beside` in the background as **job**.
2. Wait for **job**.
3. For each **n** in `[1, 2]`:
   - Follow [Double](#double) with **x** = `n` and save as **twice**.
   - Add `twice` to **all**.
4. Run `false`.
5. If that fails, set **caught** to `True`.
6. If `limit > 2`, say "high".
7. Otherwise, say "low".
8. Expect `len(pin) == 6`.
9. Wait until `true` succeeds, every 1 second, for at most 60 seconds.

```neuro
\\set[word=neuro]
```

```moo
total = limit * 2;
```

## Finish

```bash
echo once
printenv MENDED
greet "${list[1]} $all $word $total $pin"
```

## Double

Return `x * 2`.
"""
NEURO = r"""\set[a=1]
\try \silent \bash false
\if[condition=${_status}] \set[a=${a}2]
\fork \bash echo beside
\wait
\bash printenv MENDED || sleep 60
\echo a is ${a}
"""
MOO = """total = 0;
for n in [1..4]
  total = total + n;
endfor
fork (0)
  notify(player, "beside");
endfork
suspend(0);
while (!getenv("MENDED"))
  suspend(0.1);
endwhile
notify(player, tostr("total is ", total));
"""


def runbook(text, name):
    return launching.from_program(read(text, name), Path("/"), path=Path("/runbooks", name))


def script(language, text):
    name = f"cut.{language}"
    return launching.Launch(name, Source(language, text, name), Path("/"), f"/runbooks/{name}")


async def record(store, launch, leave_at=lambda effect: False):
    def listener(record):
        if isinstance(record.event, Request) and leave_at(record.event.effect):
            run.leave()

    run = Run.start(store, launch, Options(confirm="never"), Attendance(listener=listener))
    await run.execute()


async def fill(store):
    await record(store, runbook(FINISHED, "finished.md"))
    await record(store, runbook(FAILED, "failed.md")._replace(variables={"pin": "123456"}))
    await record(
        store, script("neuro", NEURO), lambda effect: isinstance(effect, RunProcess) and "MENDED" in str(effect)
    )
    await record(store, script("moo", MOO), lambda effect: isinstance(effect, Sleep))


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, {"PATH": os.environ["PATH"]}, clear=True),
        patch.object(context, "account", lambda: "user"),
        patch.object(context, "current", lambda environment: Context("host", "user")),
    ):
        with closing(Store(Path(home))) as store:
            asyncio.run(fill(store))
        shutil.copyfile(store.database.path, Path(__file__).with_name(f"format-{len(MIGRATIONS)}.db"))


if __name__ == "__main__":
    main()
