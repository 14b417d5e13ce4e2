"""Commands that ran after the last event in the store, which a damaged write-ahead log can cause."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.notices import Request, StepBegan
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from stepwell.store.events import Lost
from stepwell.store.ownership import Ownership


class Visit(NamedTuple):
    seq: int
    location: str


class IntentMarks:
    """Marks each intent outside the database. After a loss, it lets none of the lost steps run a command unasked."""

    def __init__(self, ownership: Ownership, record: Callable[[Lost], None]) -> None:
        self._ownership = ownership
        self._record = record
        self._visits: dict[int, Visit] = {}  # the step that each task is in
        self._lost: Counter[str] = Counter()  # visits that are still to come again, by location
        self._questioned: dict[Visit, set[str]] = {}  # the commands of those that have come

    def step_began(self, began: StepBegan, seq: int) -> None:
        if not began.place.inner:
            self._visits[began.task] = Visit(seq, began.place.location)

    def mark(self, seq: int, request: Request) -> None:
        self._ownership.mark(seq, *self._visit(request.task))

    def take_up(self, earlier: Mapping[str, int], found: Mapping[str, int], steps: Mapping[int, Place]) -> None:
        """What an earlier resume had left to ask, what this one found to be lost, and where each task stands."""
        self._lost = Counter(earlier) + Counter(found)
        self._visits = {task: Visit(-task, place.location) for task, place in steps.items()}
        if found:
            self._record(Lost(dict(self._lost)))

    def vet(self, request: Request) -> None:
        if not (self._lost or self._questioned):
            return
        visit, command = self._visit(request.task), describe_effect(request.effect)
        if visit not in self._questioned and self._lost[visit.location]:
            self._lost -= Counter([visit.location])
            self._questioned[visit] = set()
            self._record(Lost(dict(self._lost)))
        if visit in self._questioned and command not in self._questioned[visit]:
            self._questioned[visit].add(command)
            message = f"`{command}` may have run: the store lost the end of this run, in which its step had begun"
            raise Failure(message, "system", None, command, interrupted=True, may_have_run=True)

    def _visit(self, task: int) -> Visit:
        return self._visits.get(task, Visit(0, ""))
