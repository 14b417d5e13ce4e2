"""Finding a step in a stored run."""

from itertools import islice

from stepwell.engine.names import loosely
from stepwell.engine.notices import StepBegan, StepEnded, TaskEnded
from stepwell.engine.places import Place
from stepwell.engine.text import BadInput
from stepwell.store import RunInfo, Store
from stepwell.store.events import Record


def find_step(store: Store, info: RunInfo, name: str, visit: int = 1) -> Record:
    """Its StepBegan. A number is the one that the run showed, or in a script, a line."""
    begun = store.records(info, kinds=[StepBegan])
    visits = list(islice((record for record in begun if _is_named(record.event.place, name.strip())), visit))
    if not visits:
        raise BadInput(f"run {info.id} never reached a step called {name}; 'stepwell replay {info.id}' shows them all")
    if len(visits) < visit:
        raise BadInput(f"run {info.id} reached {name} only {f'{len(visits)} times' if visits[1:] else 'once'}")
    return visits[-1]


def end_of(store: Store, info: RunInfo, began: Record) -> int:
    """The seq at which this step ended, or the run's last if it never did."""
    depth = 1  # it may have called itself
    for record in store.records(info, began.seq, (StepBegan, StepEnded, TaskEnded)):
        event = record.event
        if event.task != began.event.task:
            continue
        if isinstance(event, TaskEnded):
            return record.seq
        if event.place == began.event.place:
            depth += 1 if isinstance(event, StepBegan) else -1
        if not depth:
            return record.seq
    return store.end(info)


def _is_named(place: Place, name: str) -> bool:
    if place.inner:
        return False
    if name == str(place.number if place.total else place.line) or name in (place.address, place.location):
        return True
    return not name.isdigit() and loosely(name) in filter(None, (loosely(place.procedure), loosely(place.section)))
