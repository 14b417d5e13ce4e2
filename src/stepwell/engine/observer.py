"""The machine's hook for whoever makes its checkpoints."""

from stepwell.engine.inputs import Outcome
from stepwell.engine.notices import Request
from stepwell.engine.tasks import Task


class Observer:
    """Is told of all that changes a task, which is what checkpoints are made from. This one keeps none."""

    def between_entries(self, task: Task) -> None:
        """The task is about to pop an entry, or the last one has ended."""

    def moved(self, task: Task) -> None:
        pass

    def exchanged(self, task: Task, item: Request | Outcome) -> None:
        """The entry in progress has asked for an effect, or has been given its outcome."""

    def entangled(self, *tasks: Task, shared: type | None = None) -> None:
        """Their entries in progress have changed what is not their own, or have been changed from outside."""
