"""A verb's frame as builtins see it: with its task and its world."""

import inspect
from collections.abc import Callable
from types import GeneratorType
from typing import TypeVar

from stepwell.engine.effects import Effect
from stepwell.engine.entries import Work
from stepwell.moo.runtime.frames import CODE_FILE, Frame, VerbFrame
from stepwell.moo.runtime.realm import Realm
from stepwell.moo.runtime.tasks import MooTask, cannot_wait
from stepwell.moo.values import Err, MooError, MooList, Obj, Value, Waif
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

T = TypeVar("T")


class Activation(VerbFrame):
    """It has no `__init__`, because compiled code fills one in much faster than it could call that."""

    __slots__ = ("realm", "task", "threaded")
    realm: Realm
    task: MooTask
    threaded: bool  # unset unless `set_thread_mode()` was called

    @property
    def world(self) -> World:
        return self.realm.world

    @property
    def is_wizard(self) -> bool:
        return self.realm.world.is_wizard(self.programmer)

    @property
    def uses_threads(self) -> bool:
        return getattr(self, "threaded", True) and self.task.may_wait

    def require(self, allowed: object) -> None:
        """Wizards are always allowed."""
        if not allowed and not self.realm.world.is_wizard(self.programmer):
            raise MooError(Err.PERM)

    def hand_on(self, name: str, value: Value) -> None:
        """The code has set a variable of the context. Only a wizard can pass for another player."""
        if name != "player" or (type(value) is Obj and self.is_wizard):
            self.context = self.context._replace(**{name: value})

    def compute(self, name: str, job: Callable[[], T]) -> Work[T]:
        """A slow job, on another thread if the realm has them and the code has not turned them off."""
        return (yield from self.realm.compute(self.task, self, name, job)) if self.uses_threads else job()

    def call_index_verb(self, waif: Waif, name: str, *args: Value) -> Value:
        """It runs to its end at once, or every index in every program would be a place where a task might wait."""
        world, class_, task = self.world, waif.class_, self.task
        if class_.id not in world.objects:
            raise MooError(Err.INVIND)
        if not world.is_wizard(class_.owner) or (verb := world.find_verb(class_.id, f":{name}")) is None:
            raise MooError(Err.TYPE)
        self.line = _running_line()
        return run_at_once(task, lambda: self.realm.compiled(verb)(task, self, waif, name, args))


def run_at_once(task: MooTask, start: Callable[[], Value]) -> Value:
    """Run compiled code to its end from a place where the task cannot wait. If it tries to, that raises."""
    may_wait, task.may_wait = task.may_wait, False
    try:
        if type(work := start()) is not GeneratorType:
            return work
        request = next(work)
        while True:
            request = work.throw(cannot_wait()) if isinstance(request, Effect) else next(work)
    except StopIteration as stop:
        return stop.value
    finally:
        task.may_wait = may_wait


def activation(
    realm: Realm, task: MooTask, caller: Frame, verb: Verb, this: Value, name: str, args: MooList | tuple[Value, ...]
) -> Activation:
    act = Activation()
    act.realm, act.task, act.caller = realm, task, caller
    act.verb, act.this, act.name = verb, this, name
    act.args, act.context, act.depth = args, caller.context, caller.depth + 1
    act.programmer, act.line = verb.owner, 1
    return act


def _running_line() -> int:
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename != CODE_FILE:
        frame = frame.f_back
    return frame.f_lineno if frame is not None else 1
