"""Removing old runs from the store."""

import time
from collections.abc import Iterable, Iterator

from stepwell.engine.text import BadInput
from stepwell.store import RunInfo, Store

PAGE = 500


def idle(store: Store, seconds: float) -> Iterator[RunInfo]:
    """The runs that no process owns, and in which nothing has happened for this long."""
    limit, page = time.time() - seconds, store.runs(PAGE)
    while page:
        yield from (run for run in page if run.updated <= limit and run.status != "running")
        page = store.runs(PAGE, page[-1].number)


def prune(store: Store, runs: Iterable[RunInfo]) -> int:
    """Returns how many went. One that has just been resumed stays."""
    removed = 0
    for run in runs:
        try:
            store.delete(run)
        except BadInput:
            continue
        removed += 1
    store.shrink()
    return removed
