"""One runbook on several hosts, as parallel tasks."""

from collections.abc import Mapping

from stepwell.engine.boundaries import Boundary
from stepwell.engine.entries import Entry, Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Abort, Failure
from stepwell.engine.tasks import Task
from stepwell.engine.traps import Suspend
from stepwell.runbook.execution.control.flow import StopsHere

DEFAULT_PARALLEL = 10
HOSTS = "runbook.hosts"  # the task of each host that was started
WAITING = "runbook.hosts_waiting"  # those that are still to be started


class Fleet(Entry):
    """Run again after a failure, it goes on with the unfinished hosts, each from where it stopped."""

    def __init__(self, runs: Mapping[str, Entry], parallel: int | None, max_failures: int | None) -> None:
        self.runs = runs
        self.parallel = parallel or DEFAULT_PARALLEL
        self.max_failures = max_failures or len(runs)

    def run(self, services: Services) -> Work[None]:
        """It starts hosts or waits for one, and then comes up again: no checkpoint can be made halfway through."""
        own = services.task.locals
        tasks: dict[str, Task] = dict(own.get(HOSTS, {}))
        unfinished = (host for host in self.runs if not (task := tasks.get(host)) or (task.done and task.failed_state))
        waiting = tuple(own.pop(WAITING, unfinished))
        taken = [task for host, task in tasks.items() if host not in waiting]
        busy, failed = sum(not task.done for task in taken), sum(task.signal is not None for task in taken)
        quits = sum(isinstance(task.signal, Abort) and task.signal.requested for task in taken)
        starting = waiting[: self.parallel - busy] if failed < self.max_failures and not quits else ()
        if starting or busy:
            for host in starting:
                self._start(services, tasks, host)
            if not starting:
                yield Suspend()
            own[WAITING] = waiting[len(starting) :]
            services.stack.push(self)
        elif quits and quits == failed:
            raise Abort.on_request()
        elif failed:
            unstarted = f", and {len(waiting)} were not started" if waiting else ""
            raise Failure(f"{failed} of {len(self.runs)} hosts failed{unstarted}", "tool")

    def _start(self, services: Services, tasks: dict[str, Task], host: str) -> None:
        if host in tasks:
            services.tasks.revive(tasks[host])
        else:
            tasks[host] = services.tasks.fork([self.runs[host], StopsHere(), Reports(services.task)], host)
            services.task.locals[HOSTS] = dict(tasks)


class Reports(Boundary):
    """Tells the fleet that a host is done, however it ended."""

    def __init__(self, fleet: Task) -> None:
        self.fleet = fleet

    def close(self, services: Services) -> None:
        if isinstance(self.fleet.waiting_for, Suspend):
            services.tasks.wake(self.fleet)
