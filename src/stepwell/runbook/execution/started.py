"""The background tasks that a task has started, by name."""

from typing import NamedTuple

from stepwell.engine.entries import Entry
from stepwell.engine.services import Services
from stepwell.engine.tasks import Task

STARTED = "runbook.started"


class Started(NamedTuple):
    tasks: tuple[Task, ...] = ()  # a loop starts several under one name
    save: str = ""
    collected: bool = False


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


def _named(services: Services, name: str) -> Started:
    started: Started = services.task.locals.get(STARTED, {}).get(name, Started())
    return started


def _keep(services: Services, name: str, started: Started) -> None:
    services.task.locals[STARTED] = services.task.locals.get(STARTED, {}) | {name: started}
