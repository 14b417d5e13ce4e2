"""Two servers and three workers get through many runs, while workers are killed, frozen and stopped and PostgreSQL is
restarted. Each command appends a line to a ledger, which alone says what ran. It is no part of `make test`.

    unshare --pid --fork --mount-proc .venv/bin/python -m tests.workers.soak [RUNS] [SEED]
"""

import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from pathlib import Path

from stepwell.store import Store
from stepwell.store.events import Wrote
from tests.postgres import Postgres
from tests.web.rig import Run, book
from tests.workers.rig import Team

STEPS = range(1, 6)
CLIENTS = 20
LEASE = 4
PATIENCE = 600  # seconds for one run
TROUBLES = "kills", "freezes", "restarts of PostgreSQL", "kills", "drains"
COMMANDS_BETWEEN_TROUBLES = 30, 100
MANNERS = ("never", "continue"), ("never", "step_over"), ("change", "continue")


class Soak:
    def __init__(self, team, postgres, seed):
        self.team, self.postgres, self.dice = team, postgres, random.Random(seed)
        self.clients = [team.owner, team.add_server().owner]
        self.names = (f"w{number}" for number in range(10**6))
        self.workers = [worker.ready() for worker in [self.new_worker() for _ in range(3)]]
        self.counts, self.doubted = Counter(), set()

    def new_worker(self):
        return self.team.add_worker(next(self.names), "--park-after", "3")

    def ledger(self):
        """The steps that each run's commands say that they did, in order, and where."""
        found = defaultdict(list)
        for number, step, worker in map(str.split, self.team.lines("ledger")):
            found[int(number)].append((int(step), worker))
        return found

    def drive(self, number):
        """As a careful person would, through any server. Gives the run's id."""
        (confirm, motion), deadline, run_id = MANNERS[number % 3], time.monotonic() + PATIENCE, None
        page = book(
            *(f"echo {number} {step} $(printenv WORKER) >>ledger; echo did {step}; sleep 0.2" for step in STEPS)
        )
        while time.monotonic() < deadline:
            client = random.choice(self.clients)
            if run_id is None:
                reply = client.send_json("start", markdown=page, confirm=confirm)
                run_id = reply.json().get("execution_id")
            elif (reply := client.get(f"/api/execute/state/{run_id}")).is_success:
                if (state := reply.json()["state"])["status"] == "completed":
                    return run_id
                reply = self.move(Run(client, run_id), number, motion, state) or reply
            assert reply.status_code in (200, 409, 503), reply.text
            self.counts[f"replies with {reply.status_code}"] += 1
            time.sleep(0.02 if reply.is_success else 0.5)
        raise TimeoutError(f"run {run_id} never completed")

    def move(self, run, number, motion, state):
        if state["status"] == "running":
            return time.sleep(0.7)
        if failure := state["error_state"]:
            assert failure["may_have_run"], failure
            step = int(failure["step"].rpartition("_")[2])
            ran = step in dict(self.ledger()[number])
            self.doubted.add((number, step))
            return run.ask("answer", action="skip" if ran else "retry", question=failure["id"])
        if state["question"]:
            return run.ask("answer", action="yes", question=state["question"]["id"])
        return run.ask("step", command=motion, seq=state["seq"])

    def make_trouble(self, kind):
        worker = self.workers[index := self.dice.randrange(3)]
        if kind == "freezes":
            worker.send(signal.SIGSTOP)
            time.sleep(LEASE * self.dice.uniform(0.5, 3))
            worker.send(signal.SIGCONT)
        elif kind == "restarts of PostgreSQL":
            self.postgres.stop(self.dice.choice(["fast", "immediate"]))
            time.sleep(LEASE * self.dice.uniform(0, 2))
            self.postgres.start()
        else:
            worker.send(signal.SIGKILL if kind == "kills" else signal.SIGTERM)
            self.workers[index] = self.new_worker().ready()
        self.counts[kind] += 1

    def run(self, runs):
        with ThreadPoolExecutor(CLIENTS) as pool:
            driven = [pool.submit(self.drive, number) for number in range(runs)]
            for kind in cycle(TROUBLES):
                due = len(self.team.lines("ledger")) + self.dice.randint(*COMMANDS_BETWEEN_TROUBLES)
                while (going := not all(each.done() for each in driven)) and len(self.team.lines("ledger")) < due:
                    time.sleep(0.1)
                if not going:
                    break
                self.make_trouble(kind)
        return [each.result() for each in driven]

    def faults(self, ids):
        ledger = self.ledger()
        self.counts["runs that changed workers"] = sum(
            len({where for _, where in each}) > 1 for each in ledger.values()
        )
        self.counts["commands in doubt"] = len(self.doubted)
        with closing(Store(self.team.server.home, url=self.team.url)) as store:
            for number, run_id in enumerate(ids):
                if [step for step, _ in ledger[number]] != list(STEPS):
                    yield f"run {run_id} did {ledger[number]}"
                events = [record.event for record in store.records(store.find(run_id))]  # raises at a gap
                stored = "".join(event.text for event in events if isinstance(event, Wrote))
                for step in STEPS:
                    if (number, step) not in self.doubted and stored.count(f"did {step}\n") != 1:
                        yield f"run {run_id} has lost the output of step {step}"


def main(runs=500, seed=0):
    if os.getpid() != 1:
        sys.exit("It kills processes, so run it in a PID namespace of its own:" + __doc__.rpartition("`.")[2])
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as base,
        closing(Postgres(fsync=True)) as postgres,
        closing(Team(Path(base), postgres.url(), LEASE)) as team,
    ):
        soak = Soak(team, postgres, seed)
        faults = list(soak.faults(soak.run(runs)))
        print(*faults, *(f"{name}: {count}" for name, count in sorted(soak.counts.items())), sep="\n")
        print(
            f"{runs} runs, {len(team.lines('ledger'))} commands, {len(faults)} faults, {time.monotonic() - began:.0f} s"
        )
    sys.exit(bool(faults))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
