"""Commands that ran after the last event in the store, which a damaged write-ahead log can cause."""

from collections import Counter
from collections.abc import Mapping

from stepwell.engine.boundaries import StepEnd
from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.notices import Request, StepBegan
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.store.events import Lost
from stepwell.store.ownership import Ownership


class IntentMarks:
    """Marks each intent outside the database. After a loss, it lets none of the lost steps run a command unasked."""

    def __init__(self, ownership: Ownership, tasks: Mapping[int, Task]) -> None:
        self._ownership = ownership
        self._tasks = tasks
        self._visits: dict[int, int] = {}  # by task: the seq at which its step began
        self._lost: Counter[str] = Counter()  # visits that are still to come again, by step
        self._asked: dict[int, tuple[str, ...]] = {}  # by each task that is in one: the commands questioned so far

    @property
    def remaining(self) -> Lost:
        """For the journal, since the run may stop again before all is settled."""
        return Lost(dict(self._lost), tuple(self._asked.items()))

    def step_began(self, began: StepBegan, seq: int) -> bool:
        """True if that changes what remains."""
        if began.place.inner:
            return False
        self._visits[began.task] = seq
        return self._asked.pop(began.task, None) is not None

    def mark(self, seq: int, request: Request) -> None:
        if (task := self._tasks.get(request.task)) is not None:
            self._ownership.mark(seq, self._visits.get(task.id, -task.id), _step(task))

    def take_up(self, earlier: Lost, found: Mapping[str, int]) -> None:
        """What an earlier resume had left to ask, and what this one found to be lost."""
        self._lost = Counter(earlier.steps) + Counter(found)
        self._asked = {task: () if found else commands for task, commands in earlier.asked}

    def objection(self, request: Request) -> Failure | None:
        """Why it must not be performed unasked. Each is raised only once, so that a retry gets through."""
        if not (self._lost or self._asked):
            return None
        task, command = self._tasks[request.task], describe_effect(request.effect)
        if task.id not in self._asked and self._lost[_step(task)]:
            self._lost -= Counter([_step(task)])
            self._asked[task.id] = ()
        located = f"{task.place.line if task.place else 0}: {command}"
        if task.id not in self._asked or located in self._asked[task.id]:
            return None
        self._asked[task.id] += (located,)
        message = f"`{command}` may have run: the store lost the end of this run, in which its step had begun"
        return Failure(message, "system", None, command, interrupted=True, may_have_run=True)


def _step(task: Task) -> str:
    """The whole step that it is in. Its name tells one host's from another's."""
    place = task.place
    if place is not None and place.inner:
        place = next((each.step for each in task.stack if isinstance(each, StepEnd) and not each.step.inner), place)
    return f"{task.name} {place.location if place else ''}"
