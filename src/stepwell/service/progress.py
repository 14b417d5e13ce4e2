"""How a run is going: its events as flat data, and what it has left undone."""

from typing import Any

from stepwell.history.omissions import KINDS, Omissions
from stepwell.history.stream import Event, EventStream
from stepwell.runtime.run import Run
from stepwell.store import RunInfo, Store

__all__ = ["Event", "EventStream", "Omissions", "not_done", "omissions_of", "recall_omissions"]


def recall_omissions(omissions: Omissions, run: Run) -> None:
    """Feed it a resumed run's earlier part."""
    run.journal.secure()
    for record in run.store.records(run.info, kinds=KINDS):
        omissions(record)


def omissions_of(store: Store, info: RunInfo) -> Omissions:
    omissions = Omissions()
    for record in store.records(info, kinds=KINDS) if info.language == "runbook" else ():
        omissions(record)
    return omissions


def not_done(store: Store, info: RunInfo) -> list[dict[str, Any]]:
    """The page's steps that have not succeeded so far, each with its `line`, `what` it is, and the `reason`."""
    return [each._asdict() for each in omissions_of(store, info).listed()]
