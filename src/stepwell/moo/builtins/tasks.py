"""The running task, and the others."""

from stepwell.engine.effects.system import Now
from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.errors import stack_list
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.values import MAX_INT, NOTHING, Err, MooError, MooMap, Obj, Value, size_of
from stepwell.moo.values.text import to_str

OLD_CLOCK = (0, 30_000)  # two fields of a task's entry that no longer mean anything


@builtin
def raise_(code: Value, message: str | None = None, value: Value = 0) -> None:
    raise MooError(code, to_str(code) if message is None else message, value)


@builtin
def suspend(act: Activation, seconds: int | float | None = None) -> Work[Value]:
    act.realm.check_task_quota(act.programmer)
    return (yield from act.task.suspend(act, seconds))


@builtin
def yin(act: Activation, seconds: int | float | None = None, ticks: int = 2000, time: int = 2) -> Work[Value]:
    """Suspend if fewer ticks or seconds than these are left."""
    option, task = act.realm.option, act.task
    if seconds is not None and not (
        seconds >= 0 and 0 < ticks < option("fg_ticks") and 0 < time < option("fg_seconds")
    ):
        raise MooError(Err.INVARG)
    if task.ticks_left < ticks or task.seconds_left < time:
        return (yield from task.suspend(act, seconds or 0))
    return 0


@builtin
def resume(act: Activation, number: int, value: Value = 0) -> None:
    act.task.services.tasks.wake(_other(act, number, "suspended").engine, value)
    act.realm.tasks[number].until = None


@builtin
def kill_task(act: Activation, number: int) -> None:
    task = act.task if number == act.task.id else _other(act, number, "forked", "suspended", "reading", "executing")
    act.task.services.tasks.kill(task.engine)


@builtin
def task_id(act: Activation) -> int:
    return act.task.id


@builtin
def ticks_left(act: Activation) -> int:
    return act.task.ticks_left


@builtin
def seconds_left(act: Activation) -> int:
    return act.task.seconds_left


@wizard_builtin
def task_local(act: Activation) -> Value:
    return MooMap() if act.task.local is None else act.task.local


@wizard_builtin
def set_task_local(act: Activation, value: Value) -> None:
    act.task.local = value


@builtin
def task_perms(act: Activation) -> Obj:
    return act.programmer


@builtin
def set_task_perms(act: Activation, programmer: Obj) -> None:
    act.require(programmer == act.programmer)
    act.programmer = programmer


@builtin
def caller_perms(act: Activation) -> Obj:
    return NOTHING if act.caller is None else act.caller.programmer


@builtin
def callers(act: Activation, lines: Value = 0) -> Value:
    return stack_list(list(act.levels())[1:], lines=bool(lines))


@builtin
def task_stack(act: Activation, number: int, lines: Value = 0, with_variables: Value = 0) -> Value:
    task = _other(act, number, "suspended", "reading", "executing")
    levels = list(task.top.levels())
    frames = stack_list(levels, lines=bool(lines))
    if not with_variables:
        return frames
    variables = task.variables()
    pairs = zip(frames, levels, strict=True)
    return [[*frame, variables[level.activation] if level.activation else {}] for frame, level in pairs]


@builtin
def queued_tasks(act: Activation, with_variables: int = 0, count_only: int = 0) -> Work[Value]:
    now = (yield from Now()).seconds
    tasks = act.realm.waiting(None if act.is_wizard else act.programmer)
    if count_only:
        return len(tasks)
    tasks.sort(key=lambda task: _turn(task, now))
    return [_entry(task, now, bool(with_variables)) for task in tasks]


@builtin
def queue_info(act: Activation, player: Obj | None = None) -> Value:
    realm = act.realm
    if player is None:
        return list(dict.fromkeys([*realm.connections, *(task.top.programmer for task in realm.waiting())]))
    count, connection = len(realm.waiting(player)), realm.connections.get(player)
    if not act.is_wizard or not (count or connection):
        return count
    info = {"player": player, "connected": int(connection is not None), "num_bg_tasks": count}
    return info | (connection.queue_info() if connection else {})


def _other(act: Activation, number: int, *states: str) -> MooTask:
    task = act.realm.tasks.get(number)
    if task is None or task.state not in states:
        raise MooError(Err.INVARG)
    act.require(task.top.programmer == act.programmer)
    return task


def _turn(task: MooTask, now: float) -> tuple[int, float]:
    """Readers come first, then the ready, the timed in order, those with no time, and those that wait for a program."""
    if task.state == "reading" or isinstance(task.until, str):
        return (0 if task.state == "reading" else 3), 0
    return (2, 0) if task.until == -1 else (1, task.until or now)


def _entry(task: MooTask, now: float, with_variables: bool) -> list[Value]:
    top, variables = task.top, task.variables()
    start = task.until if isinstance(task.until, str) else min(round(task.until or int(now)), MAX_INT)
    size = sum(map(size_of, variables.values()))
    entry = [task.id, start, *OLD_CLOCK, top.programmer, top.verb.definer, top.verb.names, top.line, top.this, size]
    return [*entry, variables[top]] if with_variables else entry
