"""The `fork` statement."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from stepwell.engine.effects.system import Sleep
from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Signal
from stepwell.moo.runtime.activation import Activation, activation
from stepwell.moo.runtime.frames import Origin, variables_in
from stepwell.moo.runtime.realm import Runner
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.syntax import tree
from stepwell.moo.values import Err, MooError, Value, mismatch


class ForkBody(NamedTuple):
    run: Runner
    program: tree.Program  # for a textdump
    first_line: int
    variable: str | None = None


class Forked(Entry):
    """A forked task's one entry."""

    __slots__ = ("act", "body", "delay", "variables")

    def __init__(self, act: Activation, body: ForkBody, variables: dict[str, Value], delay: float) -> None:
        self.act = act
        self.body = body
        self.variables = variables
        self.delay = delay
        act.line, task = body.first_line, act.task
        task.forked, task.top, task.state = True, act, "forked"
        task.fork, task.player = self, act.player

    def run(self, services: Services) -> Work[None]:
        task = self.act.task
        with task.alive(services):
            if task.fork is not None and self.delay > 0 and not isinstance(task.until, str):
                yield Sleep(self.delay, task.until)
            task.fork = None
            yield from self.act.realm.attempt(task, self.body.run(self.act, self.variables))

    def unwind(self, services: Services, signal: Signal) -> bool:
        self.act.task.end()
        return False


def fork(act: Activation, body: ForkBody, delay: Value, python_locals: Mapping[str, Any]) -> Work[int]:
    if type(delay) is not int and type(delay) is not float:
        raise mismatch(delay, int, float)
    if delay < 0:
        raise MooError(Err.INVARG)
    realm = act.realm
    realm.check_task_quota(act.programmer)
    child = MooTask(realm)
    if delay:
        child.until = (yield from realm.now()).seconds + delay
    origin = Origin(act.caller.context, act.caller.this)
    first = activation(realm, child, origin, act.verb, act.this, act.name, act.args)
    first.programmer, first.context = act.programmer, act.context
    entry = Forked(first, body, variables_in(python_locals), delay)
    realm.enroll(child, realm.spawn_fork(act.task, entry, body.variable or "fork"))
    if body.variable is not None:
        entry.variables[body.variable] = child.id
    return child.id
