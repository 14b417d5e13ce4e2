"""The background tasks that a task has started, by name."""

from typing import NamedTuple

from stepwell.engine.boundaries import Resignal
from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services, verdict
from stepwell.engine.signals import Abort, Failure, Signal, Stop
from stepwell.engine.tasks import Task
from stepwell.engine.traps import Join

STARTED = "runbook.started"


class Started(NamedTuple):
    tasks: tuple[Task, ...] = ()  # a loop starts several under one name
    save: str = ""
    collected: bool = False
    waited: bool = False  # so whoever waited has heard how they ended
    restarted: bool = False


class Unwaited(Entry):
    """Lies under a runbook. A task that failed with nobody waiting for it fails the run."""

    def run(self, services: Services) -> Work[None]:
        for name, started in _unheard(services).items():
            for task in filter(_has_failed, started.tasks) if not started.restarted else started.tasks:
                yield Join(task)
                _judge(name, task)

    def unwind(self, services: Services, signal: Signal) -> bool:
        if isinstance(signal, Stop) and _unheard(services):
            services.stack.push(self, Resignal(signal))
            return True
        return False

    def retry(self, services: Services) -> None:
        for name in _unheard(services):
            restart(services, name)


def start(services: Services, entry: Entry, name: str, save: str) -> None:
    task = services.tasks.fork([entry], name, daemon=True)
    task.place = services.task.place  # a single command begins no step of its own
    earlier = _named(services, name)
    _keep(services, name, Started((task,) if earlier.collected else (*earlier.tasks, task), save))


def collect(services: Services, name: str) -> Started:
    """For a Wait or a Stop. The next Start under this name begins afresh."""
    started = _named(services, name)
    _keep(services, name, started._replace(collected=True))
    return started


def wait(services: Services, name: str, tasks: tuple[Task, ...]) -> Work[None]:
    """Raises Failure if any of them failed."""
    for task in tasks:
        yield Join(task)
    _keep(services, name, _named(services, name)._replace(waited=True))
    for task in tasks:
        _judge(name, task)


def restart(services: Services, name: str) -> None:
    """Those that failed go back to their failure, and so repeat none of what they had done."""
    started = _named(services, name)
    for task in filter(_has_failed, started.tasks):
        services.tasks.revive(task)
    _keep(services, name, started._replace(restarted=True))


def _has_failed(task: Task) -> bool:
    return task.done and isinstance(task.signal, Abort)


def _unheard(services: Services) -> dict[str, Started]:
    named: dict[str, Started] = services.task.locals.get(STARTED, {})
    unwaited = {name: each for name, each in named.items() if not each.waited}
    return {name: each for name, each in unwaited.items() if each.restarted or any(map(_has_failed, each.tasks))}


def _judge(name: str, task: Task) -> None:
    result, error = verdict(task.signal)
    if result != "success":
        place = task.failed_state.place if task.failed_state else task.place
        where = f" at {place.location}" if place else ""
        raise Failure(f"{name} failed{where}: {error}" if error else f"{name} was {result}", "tool")


def _named(services: Services, name: str) -> Started:
    started: Started = services.task.locals.get(STARTED, {}).get(name, Started())
    return started


def _keep(services: Services, name: str, started: Started) -> None:
    services.task.locals[STARTED] = services.task.locals.get(STARTED, {}) | {name: started}
