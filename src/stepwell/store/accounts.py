"""What a server keeps beside its runs: who shares what, each run's breakpoints and pages, and the team's rules."""

import json
from collections.abc import Sequence
from typing import Literal

from stepwell.store import RunInfo, Store, storable

Access = Literal["own", "drive", "watch"]
TEAM = "*"  # a share with this user is one with everyone
SHARES = 'SELECT "user", access FROM shares WHERE run = ?'


class Accounts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    def shares(self, run: RunInfo) -> dict[str, Access]:
        return dict(self._database.rows(SHARES, (run.number,)))

    def recent_shares(self, run: RunInfo) -> dict[str, Access]:
        """To be shown, and never to grant access: another process's change may take a moment to appear."""
        return dict(self._database.steady_rows(SHARES, (run.number,)))

    def share(self, run: RunInfo, user: str, access: Access | None) -> None:
        with self._database.writing() as connection:
            connection.execute('DELETE FROM shares WHERE run = ? AND "user" = ?', (run.number, user))
            if access is not None:
                connection.execute(
                    "INSERT INTO shares VALUES (?,?,?) ON CONFLICT DO NOTHING", (run.number, user, access)
                )

    def runs(self, user: str, folders: Sequence[str], approving: bool, limit: int, before: int) -> list[RunInfo]:
        """Newest first, below a run's `number`: all that the user may perhaps see.

        Those are their own, those shared with them, those of files whose paths begin with one of the `folders`, and
        if they are `approving`, those that await approval.
        """
        others = " OR substr(file, 1, ?) = ?" * len(folders) + " OR number IN (SELECT run FROM approvals)" * approving
        query = f"""SELECT id FROM runs WHERE number < ?
            AND (owner = ? OR EXISTS (SELECT 1 FROM shares WHERE run = number AND "user" IN (?, ?)){others})
            ORDER BY number DESC LIMIT ?"""
        starts = [value for folder in map(storable, folders) for value in (len(folder), folder)]
        rows = self._database.rows(query, (before, user, user, TEAM, *starts, limit))
        return [self._store.find(run_id) for (run_id,) in rows]

    def pages(self, run: RunInfo) -> list[str]:
        """Those that it has read in folders with other roles than its own page's."""
        return [file for (file,) in self._database.rows("SELECT file FROM run_pages WHERE run = ?", (run.number,))]

    def add_page(self, run: RunInfo, file: str) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "INSERT INTO run_pages VALUES (?,?) ON CONFLICT DO NOTHING", (run.number, storable(file))
            )

    def published_rules(self) -> str:
        return str(next((body for (body,) in self._database.rows("SELECT body FROM team_rules")), ""))

    def publish_rules(self, body: str) -> None:
        query = "INSERT INTO team_rules VALUES (1,?) ON CONFLICT (id) DO UPDATE SET body = excluded.body"
        with self._database.writing() as connection:
            connection.execute(query, (body,))

    def breakpoints(self, run: RunInfo) -> list[tuple[str, str]]:
        """Each one's place and condition."""
        rows = self._database.rows("SELECT breakpoints FROM debugging WHERE run = ?", (run.number,))
        return [(place, condition) for (kept,) in rows for place, condition in json.loads(kept)]

    def keep_breakpoints(self, run: RunInfo, breakpoints: Sequence[tuple[str, str]]) -> None:
        with self._database.writing() as connection:
            connection.execute(_setting("breakpoints"), (run.number, json.dumps(breakpoints)))

    def successor(self, run: RunInfo) -> str:
        """The id of the run that a reset put in this one's place, if any."""
        rows = self._database.rows("SELECT successor FROM debugging WHERE run = ?", (run.number,))
        return str(rows[0][0]) if rows else ""

    def hand_down(self, old: RunInfo, new: RunInfo) -> None:
        """Whoever reset a run, the new one has the old one's owner, shares and breakpoints."""
        with self._database.writing() as connection:
            connection.execute("UPDATE runs SET owner = ? WHERE number = ?", (old.owner, new.number))
            for statement in (
                'INSERT INTO shares SELECT ?, "user", access FROM shares WHERE run = ?',
                "INSERT INTO debugging (run, breakpoints) SELECT ?, breakpoints FROM debugging WHERE run = ?",
            ):
                connection.execute(statement, (new.number, old.number))
            connection.execute(_setting("successor"), (old.number, new.id))


def _setting(column: str) -> str:
    update = f"{column} = excluded.{column}"
    return f"INSERT INTO debugging (run, {column}) VALUES (?,?) ON CONFLICT (run) DO UPDATE SET {update}"
