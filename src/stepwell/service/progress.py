"""What a run has left undone."""

from typing import Any

from stepwell.history.omissions import KINDS, Omission, Omissions
from stepwell.store import RunInfo, Store

__all__ = ["Omission", "Omissions", "not_done", "omissions_of"]


def omissions_of(store: Store, info: RunInfo) -> Omissions:
    omissions = Omissions()
    for record in store.notable(info, KINDS) if info.language == "runbook" else ():
        omissions(record)
    return omissions


def not_done(store: Store, info: RunInfo) -> list[dict[str, Any]]:
    """The page's steps that have not succeeded so far, each with its `line`, `what` it is, and the `reason`."""
    return [each._asdict() for each in omissions_of(store, info).listed()]
