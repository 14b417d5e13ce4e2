"""The run that each alert belongs to. Several servers may get the same alert, and only one may act on it."""

from typing import NamedTuple

from stepwell.store import RunInfo, Store, annotations, storable
from stepwell.store.events import Alerted

ACTOR = "an alert"  # no user's name has a space
RECORD = """INSERT INTO alerts VALUES (?,?,?,?,?,?,?) ON CONFLICT (fingerprint) DO UPDATE SET
    starts = excluded.starts, status = excluded.status, page = excluded.page, run = excluded.run,
    began = excluded.began, version = excluded.version WHERE alerts.version = excluded.version - 1"""


class Known(NamedTuple):
    """What was last heard of an alert."""

    starts: str
    status: str
    run_id: str | None  # None while a server is starting it
    began: float  # when that run did
    version: int  # a write that is based on an older one does nothing


class AlertRuns:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    def known(self, alert: Alerted) -> Known | None:
        query = """SELECT starts, alerts.status, runs.id, began, version
            FROM alerts LEFT JOIN runs ON runs.number = alerts.run WHERE fingerprint = ?"""
        return next(map(Known._make, self._database.rows(query, (alert.fingerprint,))), None)

    def recent(self, page: str, since: float) -> list[str | None]:
        """The ids of the page's runs that alerts have started, oldest first. One that is being started is None."""
        query = """SELECT runs.id FROM alerts LEFT JOIN runs ON runs.number = alerts.run WHERE page = ? AND began > ?
            ORDER BY began"""
        return [run_id for (run_id,) in self._database.rows(query, (storable(page), since))]

    def claim(self, alert: Alerted, known: Known | None, page: str, now: float) -> bool:
        """The right to start its run. `settle` or `withdraw` follows."""
        with self._database.writing(durable=False) as connection:
            return bool(connection.execute(RECORD, _row(alert, known, storable(page), 0, now)).rowcount)

    def settle(self, alert: Alerted, run: RunInfo) -> None:
        with self._database.writing() as connection:
            connection.execute("UPDATE alerts SET run = ? WHERE fingerprint = ?", (run.number, alert.fingerprint))

    def withdraw(self, alert: Alerted) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM alerts WHERE fingerprint = ? AND run = 0", (alert.fingerprint,))

    def note(self, alert: Alerted, known: Known | None, run: RunInfo) -> bool:
        """Adds it to a run. False if another server has heard of it since `known` was read."""
        annotation = annotations.row(self._store, run, alert, ACTOR)
        with self._database.writing() as connection:
            # A run counts against its page's limit once, by the alert that started it.
            kept = "SELECT page, began FROM alerts WHERE fingerprint = ? AND run = ?"
            rows = connection.execute(kept, (alert.fingerprint, run.number)).fetchall()
            page, began = rows[0] if rows else ("", run.started)
            if won := connection.execute(RECORD, _row(alert, known, page, run.number, began)).rowcount:
                connection.execute(annotations.INSERT, annotation)
        return bool(won)


def _row(alert: Alerted, known: Known | None, page: str, run: int, began: float) -> tuple[str | float, ...]:
    return alert.fingerprint, storable(alert.starts), alert.status, page, run, began, known.version + 1 if known else 1
