"""The recorded inputs are the run: any prefix of them gives the state that the live run had there."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.engine import inputs
from stepwell.engine.effects.people import Recover, Reply
from stepwell.engine.effects.system import RandomBits
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Request
from stepwell.engine.signals import Failure
from tests.engine.programs import Statement, Toy, programs, source


def state(machine):
    def entry(each):
        return repr(each) if isinstance(each, Statement) else type(each).__name__

    def task(each):
        frames = [(frame.id, frame.procedure, dict(frame.variables)) for frame in each.frame.chain()]
        return frames, [*map(entry, each.stack)], entry(each.entry), each.request, each.silenced

    told = [(*item[:2], type(item.effect)) if isinstance(item, Request) else item for item in machine.outbox]
    next_up = machine.scheduler.peek()
    tasks = {number: task(each) for number, each in machine.tasks.items()}
    return machine.fuel, tasks, list(machine.requests), told, next_up and next_up.id, repr(machine.ending)


def outside_event(machine, dice):
    """Outcomes in any order, and now and then a person who meddles."""
    if machine.finished:
        return inputs.Revive()
    task = dice.choice(list(machine.tasks.values()))
    meddling = [
        inputs.Edit(task.id, task.frame.id, "a", dice.random()),
        inputs.Interrupt(task.id, Failure("interrupted", interrupted=True)),
        inputs.Aside(task.id, task.frame.id, source(["draw", "b"])),
        inputs.Redirect(task.id, source(["show", "b"])),
        inputs.Kill(task.id),
    ]
    if dice.random() < 0.06:
        return dice.choice(meddling)
    if not machine.requests:
        return None
    request = dice.choice(list(machine.requests.values()))
    if isinstance(request.effect, Recover):
        return inputs.Outcome(request.id, Reply(dice.choice(["retry", "skip", "skip", "manual", "abort"]), "typed"))
    if dice.random() < 0.2:
        return inputs.Outcome(request.id, failure=Failure("the world said no"))
    return inputs.Outcome(request.id, dice.getrandbits(8) if isinstance(request.effect, RandomBits) else None)


def live_run(program, dice):
    machine, journal = Machine(lambda name: Toy()), []
    event = inputs.Start(source(*program), {"c": 1})
    for moment in range(150):
        if event is not None:
            fuel = machine.fuel
            machine.feed(event, moment)
            journal.append((fuel, moment, event, state(machine)))
        machine.advance(dice.randint(0, 9), lambda task, place: dice.random() < 0.1)  # slices and pauses of any length
        if machine.finished and dice.random() < 0.5:
            break
        event = outside_event(machine, dice)
    return journal


@settings(max_examples=300)
@given(programs, st.integers(0, 2**32))
def test_each_prefix_of_the_inputs_rebuilds_the_live_state(program, seed):
    machine = Machine(lambda name: Toy())
    for fuel, moment, event, live_state in live_run(program, random.Random(seed)):
        machine.advance(fuel - machine.fuel)
        machine.feed(event, moment)
        assert state(machine) == live_state
