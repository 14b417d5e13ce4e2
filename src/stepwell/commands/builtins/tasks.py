"""Background work, on the engine's own tasks."""

from stepwell.commands.calls import Call, command
from stepwell.commands.lines import GiveOutput
from stepwell.commands.sealing import seal
from stepwell.engine.entries import Work
from stepwell.engine.frames import as_text
from stepwell.engine.services import verdict
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.traps import Join

MAX_TASKS = 1000


class Forks(dict[int, Task]):
    """The forked tasks that nobody has waited for, ended ones included."""


@command("fork", "COMMAND", options="name to", wraps=True)
def fork(call: Call) -> None:
    r"""Run a command in the background, with a copy of the variables. Stores the task's number.

    The task starts once this one waits for something.
    Example: \fork[name=backup] \bash pg_dump app > app.sql
    """
    text, services = call.required_text("a command"), call.services
    if len(services.tasks.live) >= MAX_TASKS:
        raise Failure(f"there are already {MAX_TASKS} tasks, which is the limit")
    first = call.line.inner_step(call.rest)
    task = services.tasks.fork([first, GiveOutput()], call.option("name", text))
    task.recoverable = False
    services.shared(Forks)[task.id] = task
    call.store(str(task.id))


@command("tasks")
def tasks(call: Call) -> None:
    """List the other tasks: those that run, and those that ended and were not waited for."""
    rows = [f"{task.id:>4}  {_state(task):<8} {task.name}" for task in _others(call)]
    call.print("\n".join(rows) or "No tasks.")


@command("wait", "TASK", options="to")
def wait(call: Call) -> Work[None]:
    r"""Wait for a task, by number or name, and store its _output. Fails if it failed.

    With no task, waits for all that this one forked.
    Example: \wait backup
    """
    forks, own = call.services.peek(Forks), call.services.task.id
    awaited = [_find(call)] if call.text else [task for task in forks.values() if task.parent == own]
    for task in awaited:
        yield Join(task)
    for task in awaited:
        call.services.shared(Forks).pop(task.id, None)
        call.store(seal(as_text(task.result)))
    for task in awaited:
        result, error = verdict(task.signal)
        if result != "success":
            raise Failure(f"task {task.id} failed: {error}" if error else f"task {task.id} was {result}")


@command("kill", "TASK")
def kill(call: Call) -> None:
    r"""Stop a task, by number or name, along with the command that it is running.

    Example: \kill 2
    """
    call.required_text("a task's number or name")
    task = _find(call)
    call.services.tasks.kill(task)
    call.services.shared(Forks).pop(task.id, None)


def _others(call: Call) -> list[Task]:
    known = {**call.services.peek(Forks), **call.services.tasks.live}
    return [known[number] for number in sorted(known) if known[number] is not call.services.task]


def _find(call: Call) -> Task:
    others = _others(call)
    found = [task for task in others if str(task.id) == call.text] or [
        task for task in others if task.name == call.text
    ]
    if len(found) != 1:
        raise Failure(rf"{'more than one' if found else 'no'} task is called '{call.text}'; \tasks lists them")
    return found[0]


def _state(task: Task) -> str:
    if not task.done:
        return "running"
    result = verdict(task.signal)[0]
    return "done" if result == "success" else result
