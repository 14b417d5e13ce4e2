"""SIGKILL at seeded points of a real run, and of its resumes. Each command logs a word of its own.

As a soak: unshare --pid --fork --mount-proc pytest tests/runs/test_kills.py --kills 667 --timeout 0
"""

import os
import random
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.forked import start
from tests.runs.rig import NEVER, give_moo_a_shell, latest, log, timeline, until, write
from tests.support import stepwell

KILLS_IN_A_RUN = 12
ROUNDS = 20
FLAGS = (*NEVER, "--var", f"rounds={ROUNDS}")

RUNBOOK = f"""
    # Sums

    ```bash
    mkdir -p inner; cd inner; total=0; seen=()
    note() {{ echo "$1" >>../log; }}
    ```

    1. Start [Beside](#beside) in the background as **beside**.
    2. For each **n** in `{list(range(ROUNDS))}`:
       - Follow [Round](#round) and save as **square**.
       - Add `square` to **squares**.
       - Run `note main-c$n && false`.
       - If that fails, set **caught** to `n`.
    3. Wait for **beside**.

    ## Round

    ```bash
    note main-a$n && total=$((total + n))
    seen+=("$n $total")
    ```

    Run `note main-b$n && echo $((n * n))` and save as **result**.

    Return `result`.

    ## Beside

    For each **n** in `{list(range(ROUNDS))}`:

    - Run `note beside-$n && sleep 0.002`.
"""
NEURO = r"""
    \set[n=0, more=1]
    \fork[name=beside] \while[condition=${more}] \round.neuro[who=beside]
    \while[condition=${more}] \round.neuro[who=main]
    \wait beside
"""
ROUND = r"""
    \bash echo ${who}-a${n} >>log; echo $((${n} + 1))
    \set[n=${_output}, trail=${trail}.${n}]
    \try \bash echo ${who}-b${n} >>log; test ${n} -lt ${rounds}
    \if[condition=${_status}] \set[more=0]
"""
MOO = f"""
    trail = {{}};
    for n in [1..{ROUNDS * 3}]
      trail = {{@trail, exec({{"sh", tostr("echo main-", n, " >>log; echo $((", n, " * 2))")}})[2]}};
    endfor
"""


def commands(entries):
    for entry in entries:
        yield from commands(entry.get("parts", ()))
        if entry["type"] == "action":
            yield entry


def by_task(words):
    """In order, each once."""
    return {task: [word for word in dict.fromkeys(words) if word.startswith(task)] for task in ("main", "beside")}


def kill_soon(process, dice, furthest):
    """A few commands on, or while it is still starting up. False if it ended first."""
    if log() and dice.random() < 0.15:
        time.sleep(dice.uniform(0, 0.1))
    else:
        goal = len(log()) + dice.randint(1, furthest)
        until(lambda: len(log()) >= goal or not process.is_alive(), pause=0.001)
        time.sleep(dice.uniform(0, 0.004))
    process.kill()
    process.join()
    assert process.exitcode in (0, -9), Path("said").read_text()[-2000:]
    return latest().status != "completed"


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", RUNBOOK), ("a.neuro", NEURO), ("a.moo", MOO)], ids=["runbook", "neuro", "moo"]
)
def test_no_finished_command_repeats_none_is_lost_and_the_variables_match(name, text, pytestconfig):
    wanted = pytestconfig.getoption("kills")
    give_moo_a_shell()
    write("round.neuro", ROUND)
    assert stepwell("run", write(name, text), *FLAGS).returncode == 0
    undisturbed, variables = log(), timeline()["variables"]
    assert len(set(undisturbed)) == len(undisturbed) >= ROUNDS * 3
    assert len(variables.get("squares") or variables["trail"]) >= ROUNDS

    dice, kills = random.Random(name), 0
    while kills < wanted:
        Path("log").unlink()
        arguments, under_way = ("run", name, *FLAGS), Counter()
        while kill_soon(
            start(*arguments, streams=(os.devnull, os.devnull, "said")), dice, 2 * len(undisturbed) // KILLS_IN_A_RUN
        ):
            arguments, kills = ("resume", "--interrupted", "retry"), kills + 1
            # In each task, all had finished but the latest to log its word, or the next, which has yet to.
            for task, words in by_task(log()).items():
                under_way.update(by_task(undisturbed)[task][max(len(words) - 1, 0) : len(words) + 1])
            if kills == wanted:
                assert stepwell(*arguments).returncode == 0
                break
        repeats, report = Counter(log()) - Counter(undisturbed), timeline()
        assert by_task(log()) == by_task(undisturbed)
        assert report["variables"] == variables
        results = Counter(command["result"] for command in commands(report["timeline"]))
        assert repeats.total() <= results["may have run"]
        assert repeats <= under_way
