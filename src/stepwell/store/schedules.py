"""Schedules. Each has the time of its next run, and whoever moves that time on is the one to start it."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from stepwell.store import Store, storable
from stepwell.store.options import Options


class Schedule(NamedTuple):
    id: str
    file: str  # absolute
    cron: str
    timezone: str
    owner: str  # empty for the server's own account
    section: str  # empty for the whole page
    variables: Mapping[str, Any]
    options: Options
    consented: str  # a digest of the pages as they were, if it may change anything
    due: float
    last_run: str = ""
    problem: str = ""  # why its last turn started no run


class Schedules:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def add(self, schedule: Schedule) -> None:
        encoded = {
            "variables": json.dumps(schedule.variables),
            "options": json.dumps(schedule.options._asdict(), default=dict),
        }
        row = schedule._asdict() | encoded | {"file": storable(schedule.file)}
        with self._database.writing() as connection:
            connection.execute("INSERT INTO schedules VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", tuple(row.values()))

    def remove(self, schedule_id: str) -> bool:
        with self._database.writing() as connection:
            return bool(connection.execute("DELETE FROM schedules WHERE id = ?", (storable(schedule_id),)).rowcount)

    def all(self, due_by: float = float("inf")) -> list[Schedule]:
        """The soonest first."""
        rows = self._database.rows("SELECT * FROM schedules WHERE due <= ? ORDER BY due, id", (due_by,))
        return [
            each._replace(variables=json.loads(row[6]), options=Options(**json.loads(row[7])))
            for row in rows
            if (each := Schedule(*row))
        ]

    def claim(self, schedule: Schedule, next_due: float) -> bool:
        """True for one caller alone, in all processes, for each time that it is due."""
        query = "UPDATE schedules SET due = ?, problem = 'its process died as it started' WHERE id = ? AND due = ?"
        with self._database.writing() as connection:
            return bool(connection.execute(query, (next_due, schedule.id, schedule.due)).rowcount)

    def settle(self, schedule: Schedule, run_id: str, problem: str) -> None:
        query = "UPDATE schedules SET last_run = ?, problem = ? WHERE id = ?"
        with self._database.writing() as connection:
            connection.execute(query, (run_id, storable(problem), schedule.id))
