"""The stored inputs are the run: read back from SQLite, each prefix gives the state that the live run had there."""

import asyncio
import random
from collections import Counter
from contextlib import closing
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.engine import inputs
from stepwell.engine.effects.people import Reply
from stepwell.engine.effects.system import RandomBits
from stepwell.engine.machine import Machine
from stepwell.engine.signals import Failure
from stepwell.host.context import Performer
from stepwell.runtime.driver import Driver, Halt
from stepwell.runtime.journal import Journal
from stepwell.runtime.resume.resuming import rebuild
from stepwell.store import Store
from stepwell.store.events import Settled
from tests.engine.programs import Toy, programs, source
from tests.engine.test_determinism import state

VALUES = (1.5, "text \udcff\0", [1, [None, True]], {"$": "Failure", "items": {"$": ""}})


class World(Performer):
    """Answers late, in any order, and not always well."""

    def __init__(self, dice):
        self.dice = dice

    async def perform(self, effect, context):
        for _ in range(self.dice.randint(0, 4)):
            await asyncio.sleep(0)
        if hasattr(effect, "actions"):
            return Reply(self.dice.choice(["retry", "skip", "skip", "manual", "abort"]), "typed")
        if self.dice.random() < 0.2:
            raise Failure("the world said no")
        return self.dice.getrandbits(8) if isinstance(effect, RandomBits) else None


class Watched(Machine):
    def __init__(self):
        super().__init__(lambda name: Toy())
        self.states = []

    def feed(self, event, now):
        self.outbox.clear()
        super().feed(event, now)
        self.states.append(state(self))


def meddle(driver, dice):
    if dice.random() < 0.3:
        driver.paused = not driver.paused
        driver.stir()
    if driver.machine.tasks and dice.random() < 0.15:
        task = dice.choice(list(driver.machine.tasks.values()))
        events = [
            *[inputs.Edit(task.id, task.frame.id, "a", dice.choice(VALUES))] * 2,
            *[inputs.Interrupt(task.id, Failure("interrupted", status=130, interrupted=True))] * 2,
            inputs.Aside(task.id, task.frame.id, source(["draw", "b"])),
            inputs.Redirect(task.id, source(["show", "b"])),
            inputs.Kill(task.id),
        ]
        driver.submit(dice.choice(events), "someone")


async def live(store, info, program, dice):
    machine = Watched()
    journal = Journal(store, info, machine)
    driver = Driver(machine, World(dice), journal)
    driver.watch = lambda task, place: dice.random() < 0.1
    driver.submit(inputs.Start(source(*program), {"c": VALUES[-1]}))
    running = asyncio.create_task(driver.run())
    for _ in range(300):
        if not running.done():
            meddle(driver, dice)
            await asyncio.sleep(0)
    driver.stop(Halt("enough"))
    (ending,) = await asyncio.gather(running, return_exceptions=True)
    assert ending is None or isinstance(ending, Halt)
    journal.secure()
    return machine.states


def test_each_prefix_of_the_stored_inputs_rebuilds_the_live_state():
    met = Counter()

    @settings(max_examples=60)
    @given(programs, st.integers(0, 2**32))
    def check(program, seed):
        info, ownership = store.create("toy", "", "toy", "/", "someone")
        states = asyncio.run(live(store, info, program, random.Random(seed)))
        ownership.release()
        machine = Watched()
        for record in store.records(info, kinds=(*get_args(inputs.Input), Settled)):
            assert rebuild(machine, record)
            met[type(record.event)] += 1
        assert machine.states == states

    with closing(Store()) as store:
        check()
    assert min(met[kind] for kind in (Settled, inputs.Edit, inputs.Interrupt, inputs.Aside, inputs.Kill)) >= 5
