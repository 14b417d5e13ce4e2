"""Answers that are used again until PostgreSQL tells of a change. A query costs a third of a forwarded request."""

from collections.abc import Sequence
from time import monotonic
from typing import Any

from stepwell.store.postgres.connection import Connection

CHANNEL = "stepwell_changes"  # is notified by every transaction but those of a run's journal and lease
LONGEST = 10.0  # seconds, in case the connection has gone silent


class SteadyRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._kept: dict[tuple[Any, ...], list[Any]] = {}
        self._until = 0.0

    def __call__(self, query: str, values: Sequence[Any]) -> list[Any]:
        if not self._connection.is_quiet(CHANNEL) or monotonic() > self._until:
            self._kept, self._until = {}, monotonic() + LONGEST
        if (key := (query, *values)) not in self._kept:
            self._kept[key] = self._connection.rows(query, values)
        return self._kept[key]
