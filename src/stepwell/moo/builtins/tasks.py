"""The running task, and the others."""

import math

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.errors import as_seen, stack_list
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.values import MAX_INT, SYSTEM, Err, MooError, MooMap, Obj, Value, size_of
from stepwell.moo.values.text import to_str

OLD_CLOCK = (0, 30_000)  # two fields of a task's entry that no longer mean anything
QUIET_QUEUE = {"handler": SYSTEM, **dict.fromkeys(("last_input_task_id", "reading_task_id", "total_input_length"), 0)}
QUIET_QUEUE |= {
    "usage": 0,
    **dict.fromkeys(("disable_oob", "hold_input", "input_suspended", "parsing", "reading"), False),
}


@builtin
def raise_(code: Value, message: str | None = None, value: Value = 0) -> None:
    raise MooError(code, to_str(code) if message is None else message, value)


@builtin
def suspend(act: Activation, seconds: int | float | None = None) -> Work[Value]:
    return (yield from act.task.suspend(act, seconds))


@builtin
def yin(act: Activation, seconds: int | float | None = None, ticks: int = 2000, time: int = 2) -> Work[Value]:
    """Suspend if fewer ticks or seconds than these are left."""
    option, task = act.realm.options.number, act.task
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
    task = (
        act.task
        if number == act.task.id
        else _other(act, number, "forked", "suspended", "reading", "executing", "stopped")
    )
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
def set_thread_mode(act: Activation, mode: int | None = None) -> int:
    """For the calling verb alone. With 0, nothing else runs while it hashes a password or asks SQLite."""
    if mode is None:
        return int(getattr(act, "threaded", True))
    act.threaded = bool(mode)
    return 0


@builtin
def task_perms(act: Activation) -> Obj:
    return act.programmer


@builtin
def set_task_perms(act: Activation, programmer: Obj) -> None:
    act.require(programmer == act.programmer)
    act.programmer = programmer


@builtin
def caller_perms(act: Activation) -> Obj:
    return act.caller.programmer


@builtin
def callers(act: Activation, lines: Value = 0) -> Value:
    return stack_list(act.caller.levels(), act, lines=bool(lines))


@builtin
def task_stack(act: Activation, number: int, lines: Value = 0, with_variables: Value = 0) -> Value:
    task = _other(act, number, "suspended", "reading", "executing", "stopped")
    levels = task.top.levels()
    frames = stack_list(levels, act, lines=bool(lines))
    if not with_variables:
        return frames
    variables = task.variables()
    pairs = zip(frames, levels, strict=True)
    return [[*frame, variables[level.depth] if level.verb else {}] for frame, level in pairs]


@builtin
def queued_tasks(act: Activation, with_variables: int = 0, count_only: int | None = None) -> Work[Value]:
    now = (yield from act.realm.now()).seconds
    tasks = act.realm.waiting(None if act.is_wizard else act.programmer)
    if count_only:
        return len(tasks)
    tasks.sort(key=lambda task: _turn(task, now))
    return [_entry(act, task, now, bool(with_variables) and count_only is None) for task in tasks]


@builtin
def queue_info(act: Activation, player: Obj | None = None) -> Value:
    realm = act.realm
    if player is None:
        return list(dict.fromkeys([*realm.connections, *(task.owner for task in realm.waiting())]))
    count, connection = len(realm.waiting(player)), realm.connections.get(player)
    if not act.is_wizard or not (count or connection):
        return count
    info = QUIET_QUEUE | {"player": player, "connected": connection is not None, "num_bg_tasks": count}
    return info | (connection.queue_info() if connection else {})


def _other(act: Activation, number: int, *states: str) -> MooTask:
    task = act.realm.tasks.get(number)
    if task is None or task.state not in states:
        raise MooError(Err.INVARG)
    act.require(act.programmer in (task.owner, task.top.programmer))
    return task


def _turn(task: MooTask, now: float) -> float:
    """In the order of their times, a reader's being -1. Those that wait for a program come last."""
    return math.inf if isinstance(task.until, str) else task.until or now


def _entry(act: Activation, task: MooTask, now: float, with_variables: bool) -> list[Value]:
    top, variables = task.top, task.variables()
    start = task.until if isinstance(task.until, str) else min(round(task.until or int(now)), MAX_INT)
    size = sum(map(size_of, variables.values()))
    entry = [task.id, start, *OLD_CLOCK, task.owner, top.verb.definer, top.verb.names, top.line]
    entry += [as_seen(top.this, act), size]
    return [*entry, variables[top.depth]] if with_variables else entry
