"""Wherever the store was last written, its checkpoint and the events after it give the run that was live there."""

import asyncio
import random
from collections import Counter
from contextlib import closing

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from stepwell.engine import inputs
from stepwell.engine.checkpoints import Checkpointer
from stepwell.engine.effects.people import Reply
from stepwell.engine.effects.system import RandomBits
from stepwell.engine.machine import Machine
from stepwell.engine.signals import Failure
from stepwell.gradual import each_gradually
from stepwell.host.context import Performer
from stepwell.runtime.driver import Driver, Halt
from stepwell.runtime.journal import Journal
from stepwell.runtime.resume.rebuilding import REPLAYED
from stepwell.runtime.resume.replay import Replay
from stepwell.store import Store
from stepwell.store.checkpoints import Catalog, Decoder
from stepwell.store.events import Paused
from tests.engine.programs import Statement, Toy, programs, source

VALUES = (1.5, "text \udcff\0" * 20, [1, [None, True]], {"$": "Failure", "items": {"$": ""}}, ["task", 1], [7])


class World(Performer):
    """Answers late, in any order, and not always well."""

    def __init__(self, dice):
        self.dice = dice

    async def perform(self, effect, context):
        for _ in range(self.dice.randint(0, 12) * (not effect.keeps_turn)):
            await asyncio.sleep(0)
        if hasattr(effect, "actions"):
            return Reply(self.dice.choice(["retry", "skip", "skip", "manual", "abort"]), "typed")
        if self.dice.random() < 0.2:
            raise Failure("the world said no")
        return self.dice.getrandbits(8) if isinstance(effect, RandomBits) else None


def toy_machine():
    machine, catalog = Machine(lambda name: Toy()), Catalog()
    catalog.add(Toy().stored_types(), "toy")
    machine.observer = Checkpointer(machine, catalog.save)
    return machine, catalog


def state(machine):
    def entry(each):
        return repr(each) if isinstance(each, Statement) else type(each).__name__

    def task(each):
        frames = [(f.id, f.procedure, {k: v.value for k, v in f.variables.items()}) for f in each.frame.chain()]
        asked = machine.requests.get(each.request)
        asks = asked and (asked.effect.keeps_turn or asked.id, type(asked.effect))
        return frames, [*map(entry, each.stack)], entry(each.entry), asks, each.silenced

    return {number: task(each) for number, each in machine.tasks.items()}, repr(machine.ending)


def meddle(driver, dice):
    if dice.random() < 0.4:
        task = dice.choice(list(driver.machine.tasks.values()))
        events = [
            *[inputs.Edit(task.id, task.frame.id, "a", dice.choice(VALUES))] * 2,
            *[inputs.Interrupt(task.id, Failure("interrupted", status=130, interrupted=True))] * 2,
            inputs.Aside(task.id, task.frame.id, source(["draw", "b"])),
            inputs.Redirect(task.id, source(["show", "b"])),
            inputs.Kill(task.id),
        ]
        driver.submit(dice.choice(events), "someone")


async def live(store, info, ownership, program, dice):
    """The state at each point where the run stood still, by the seq of its last event."""
    machine, catalog = toy_machine()
    journal, states = Journal(store, info, ownership, machine, catalog), {}
    driver = Driver(machine, World(dice), journal)
    driver.watch = lambda task, place: dice.random() < 0.3
    driver.submit(inputs.Start(source(*program), {"c": VALUES[3]}))
    running = asyncio.create_task(driver.run())
    for _ in range(400):
        await asyncio.sleep(0)
        if running.done() or not machine.tasks:
            break
        if (first := machine.scheduler.peek()) is None or (driver.paused and first.upcoming):
            journal.record(Paused())
            journal.secure(durable=False)
            states[journal.seq] = state(machine)
            meddle(driver, dice)
        driver.paused = False
        driver.stir()
    driver.stop(Halt("enough"))
    (ending,) = await asyncio.gather(running, return_exceptions=True)
    assert ending is None or isinstance(ending, Halt)
    journal.secure(durable=False)
    return states


async def rebuilt(store, info, end, met, from_start):
    machine, catalog = toy_machine()
    replay = Replay(machine, machine.observer, None)
    after, rows = (0, []) if from_start else store.checkpoint(info, end - 1)
    if rows:
        await replay.restore(decoder := Decoder(rows, catalog))
        met["in progress"] += any(each.exchanges for each in decoder.checkpoint.tasks.values())
    records = list(store.records(info, after, REPLAYED, until=end))
    met.update(type(record.event) for record in records if rows)
    await replay.follow(each_gradually(iter(records)))
    replay.finish()
    return state(machine)


def test_a_run_is_rebuilt_as_it_stood_with_its_checkpoints_and_without():
    met = Counter()

    async def compare(program, seed):
        info, ownership = store.create("toy", "", "toy", "/", "someone")
        states = await live(store, info, ownership, program, random.Random(seed))
        ownership.release()
        for end, expected in states.items():
            assert await rebuilt(store, info, end, met, from_start=False) == expected
        for end in list(states)[-1:]:
            assert await rebuilt(store, info, end, met, from_start=True) == states[end]

    @settings(max_examples=50, phases=[Phase.generate])
    @given(programs, programs, st.integers(0, 2**32))
    def check(beside, program, seed):
        asyncio.run(compare([["fork", [["sleep"], *beside], False], ["give_way"], *program], seed))

    with closing(Store()) as store:
        check()
    kinds = (inputs.Edit, inputs.Interrupt, inputs.Aside, inputs.Kill, "in progress")
    assert min(met[kind] for kind in kinds) >= 3, met
