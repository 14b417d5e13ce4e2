"""What a person looks at before and beside a run: a search, who has a page already, and the run's alerts."""

import asyncio
from typing import Any

from stepwell.history.alerts import describe_alert
from stepwell.service import open_runs
from stepwell.service.finding import Index, Match
from stepwell.service.server.workspace import Caller
from stepwell.store import Store, annotations
from stepwell.store.events import Alerted, Record, timestamp

MOST_MATCHES = 500  # before those that the caller may not see are left out
MOST_ALERTS = 200


async def search(caller: Caller, words: str, limit: int) -> dict[str, Any]:
    most = MOST_MATCHES if caller.workspace.rules.folders else limit  # here, since the rules are read from the store

    def matches() -> list[Match]:
        with Index(caller.workspace.folder.root) as index:
            return index.search(words, most)

    found = await asyncio.to_thread(matches)
    return {"matches": [each._asdict() for each in found if caller.may("viewer", each.file)][:limit]}


def live_runs(caller: Caller, file: str) -> dict[str, Any]:
    """A run is named also to those with whom it is not shared, so that they know whom to ask."""
    caller.require("viewer", file)
    found = open_runs.of(caller.workspace.store, str(caller.workspace.folder.file(file)))
    views = ({"id": each.info.id, "holder": each.holder or None, "text": each.described} for each in found)
    return {"runs": [view | {"access": caller.access(each.info)} for view, each in zip(views, found, strict=True)]}


async def alerts(caller: Caller, run_id: str) -> dict[str, Any]:
    """The latest word on each, with the one that started the run first."""
    info = caller.run(run_id)
    if (first := caller.workspace.store.latest(info, Alerted)) is None:
        return {"alerts": [], "count": 0, "firing": 0}

    def read(store: Store) -> dict[str, Any]:
        heard = (first, *(each for each in annotations.of(store, info) if isinstance(each.event, Alerted)))
        latest = list({each.event.fingerprint: each for each in heard}.values())
        firing = sum(each.event.status == "firing" for each in latest)
        return {"alerts": list(map(_view, latest[:MOST_ALERTS])), "count": len(latest), "firing": firing}

    return await caller.workspace.registry.read_apart(read)


def _view(record: Record) -> dict[str, Any]:
    return {**record.event._asdict(), "heard": timestamp(record.at), "lines": describe_alert(record.event)}
