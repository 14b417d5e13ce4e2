"""How a run is going: its events as flat data, and what it has left undone."""

from stepwell.history.omissions import KINDS, Omissions
from stepwell.history.stream import Event, EventStream
from stepwell.runtime.run import Run

__all__ = ["Event", "EventStream", "Omissions", "recall_omissions"]


def recall_omissions(omissions: Omissions, run: Run) -> None:
    """Feed it a resumed run's earlier part."""
    run.journal.secure()
    for record in run.store.records(run.info, kinds=KINDS):
        omissions(record)
