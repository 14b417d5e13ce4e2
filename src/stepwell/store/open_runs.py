"""The runs of one page that somebody may be busy with."""

from stepwell.store import RunInfo, Store, storable

MOST_CANDIDATES = 20


def candidates(store: Store, file: str, name: str, since: float) -> list[RunInfo]:
    """Newest first: those that run, and those that began to wait lately. With no file, a page goes by its name."""
    query = """SELECT id FROM runs WHERE file = ? AND (file != '' OR name = ?)
        AND (status = 'running' OR (status = 'waiting' AND updated > ?)) ORDER BY number DESC LIMIT ?"""
    rows = store.database.rows(query, (storable(file), storable(name), since, MOST_CANDIDATES))
    return [store.find(run_id) for (run_id,) in rows]


def last_actor(store: Store, run: RunInfo) -> str:
    """Whoever last did anything in the run, but for a flag."""
    query = """SELECT actor FROM events WHERE run = ? AND notable
        AND actor != '' AND substr(actor, 1, 1) != '-' ORDER BY seq DESC LIMIT 1"""
    return next((str(actor) for (actor,) in store.database.rows(query, (run.number,))), run.owner)
