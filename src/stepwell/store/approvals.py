"""The commands that await a second person. The journals are the record; this spares reading them all."""

import time
from typing import NamedTuple

from stepwell.store import RunInfo, Store, codec
from stepwell.store.events import ApprovalRequested


class Pending(NamedTuple):
    run_id: str
    since: float
    asked: ApprovalRequested


class PendingApprovals:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def add(self, run: RunInfo, asked: ApprovalRequested) -> None:
        query = """INSERT INTO approvals (run, request, since, body) VALUES (?,?,?,?)
            ON CONFLICT (run, request) DO UPDATE SET since = excluded.since, body = excluded.body"""
        with self._database.writing() as connection:
            connection.execute(query, (run.number, asked.request, time.time(), codec.dump(asked)))

    def remove(self, run: RunInfo, request: int) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM approvals WHERE run = ? AND request = ?", (run.number, request))

    def of(self, run: RunInfo) -> list[ApprovalRequested]:
        """Oldest first."""
        rows = self._database.rows("SELECT body FROM approvals WHERE run = ? ORDER BY request", (run.number,))
        return [_loaded(body) for (body,) in rows]

    def all(self) -> list[Pending]:
        """Of the runs that can go on, oldest first."""
        query = """SELECT id, since, body FROM approvals JOIN runs ON number = approvals.run
            WHERE status IN ('running', 'waiting', 'interrupted')
            AND NOT EXISTS (SELECT 1 FROM debugging WHERE debugging.run = number AND successor != '') ORDER BY since"""
        return [Pending(run_id, since, _loaded(body)) for run_id, since, body in self._database.rows(query)]


def _loaded(body: str) -> ApprovalRequested:
    asked: ApprovalRequested = codec.load(codec.kind_of(ApprovalRequested), body)
    return asked
