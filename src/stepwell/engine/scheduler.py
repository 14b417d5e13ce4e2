"""Whose turn it is. A task runs until it waits, so the end of a slice never changes the order."""

from collections import deque

from stepwell.engine.tasks import Task


class Scheduler:
    def __init__(self) -> None:
        self.current: Task | None = None
        # Each queue has an urgent lane and an ordinary one. The order of the keys is the order of turns.
        self._queues: dict[int, tuple[dict[Task, None], dict[Task, None]]] = {}
        self._lanes: dict[Task, dict[Task, None]] = {}
        self._asides: deque[Task] = deque()

    @property
    def aside(self) -> Task | None:
        """A task that the person started in a paused run. No other gets a turn until it ends."""
        return self._asides[0] if self._asides else None

    def set_aside(self, task: Task) -> None:
        self._asides.append(task)

    def add(self, task: Task) -> None:
        if task is self.current or task in self._lanes or task in self._asides:
            return
        lane = self._queues.setdefault(task.queue, ({}, {}))[0 if task.urgent else 1]
        lane[task] = None
        self._lanes[task] = lane

    def rest(self, task: Task) -> None:
        """The task waits, or has ended."""
        if task is self.current:
            self.current = None
        if task in self._lanes:
            del self._lanes.pop(task)[task]
        if task.done and task in self._asides:
            self._asides.remove(task)

    def peek(self) -> Task | None:
        """Who runs next. Asking changes nothing, so a pause here leaves no trace in the run."""
        task = self._asides[0] if self._asides else self.current
        if task is not None:
            return task if task.waiting_for is None else None
        for urgent, ordinary in self._queues.values():
            if urgent or ordinary:
                return next(iter(urgent or ordinary))
        return None

    def ready(self) -> list[Task]:
        """Those that wait for a turn, in their order."""
        return [task for lanes in self._queues.values() for lane in lanes for task in lane] if self._lanes else []

    def take(self, task: Task) -> None:
        """Give the turn to a task that is ready."""
        if task is self.current or self._asides:
            return
        if (displaced := self.current) is not None:  # only by a replay, in which the journal says whose turn it was
            self.current = None
            self.add(displaced)
        del self._lanes.pop(task)[task]
        self.current = task
        served = self._queues.pop(task.queue, None)
        self._queues = {key: lanes for key, lanes in self._queues.items() if any(lanes)}
        if served is not None and any(served):
            self._queues[task.queue] = served
