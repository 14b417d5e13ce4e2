"""Who is at work on a runbook already. Two people who fix one thing at once undo each other."""

import time
from itertools import islice
from typing import NamedTuple

from stepwell.engine.notices import Remarked
from stepwell.runtime.launch.launching import Launch
from stepwell.store import RunInfo, Store, open_runs
from stepwell.store.alerts import ACTOR
from stepwell.store.events import Opened, Parked

MOST_NAMED = 3
ABANDONED_SECONDS = 86400


class OpenRun(NamedTuple):
    info: RunInfo
    holder: str  # empty if an alert started it and nobody has moved it since

    @property
    def described(self) -> str:
        minutes = round((time.time() - self.info.started) / 60)
        age = "just now" if minutes < 1 else f"{minutes} min ago" if minutes < 120 else f"{minutes // 60} h ago"
        if not self.holder:
            return f"An alert started run {self.info.id} of this runbook {age}, and nobody has taken it yet."
        return f"{self.holder} has a live run of this runbook: {self.info.id}, started {age}."


def of(store: Store, file: str, name: str = "") -> list[OpenRun]:
    """The newest few."""
    found = open_runs.candidates(store, file, name, time.time() - ABANDONED_SECONDS)
    live = (info for info in found if info.status == "running" or _is_parked(store, info))
    return [OpenRun(info, _holder(store, info)) for info in islice(live, MOST_NAMED)]


def announced(store: Store, launch: Launch) -> Launch:
    """The run begins by naming them."""
    if launch.program is None or not (launch.path or "origin" in launch.source.options):
        return launch
    warnings = (Remarked(0, each.described, "warning") for each in of(store, launch.path, launch.name))
    return launch._replace(events=(*launch.events, *warnings))


def _is_parked(store: Store, info: RunInfo) -> bool:
    parked, opened = store.latest(info, Parked), store.latest(info, Opened)
    return info.status == "waiting" and parked is not None and opened is not None and parked.seq > opened.seq


def _holder(store: Store, info: RunInfo) -> str:
    return actor if (actor := open_runs.last_actor(store, info)) != ACTOR else ""
