"""Events about a run that are kept beside its journal, since only the run's owner may write to that.

The `seq` of one is that of the journal's last event when it was added.
"""

import time
from typing import Any

from stepwell.store import RunInfo, Store, codec
from stepwell.store.events import Record

INSERT = "INSERT INTO annotations VALUES (?,?,?,?,?,?)"


def add(store: Store, run: RunInfo, event: Any, actor: str) -> None:
    values = row(store, run, event, actor)
    with store.database.writing() as connection:
        connection.execute(INSERT, values)


def row(store: Store, run: RunInfo, event: Any, actor: str) -> tuple[str | float, ...]:
    return run.number, store.end(run), time.time(), actor, codec.kind_of(type(event)), codec.dump(event)


def of(store: Store, run: RunInfo) -> list[Record]:
    """Oldest first."""
    query = "SELECT seq, at, actor, kind, body FROM annotations WHERE run = ? ORDER BY seq, at"
    rows = store.database.rows(query, (run.number,))
    return [Record(seq, at, actor, codec.load(kind, body)) for seq, at, actor, kind, body in rows]
