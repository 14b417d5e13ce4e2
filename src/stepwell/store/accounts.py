"""What a server keeps beside its runs: who may use it, who shares what, and each run's breakpoints."""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from stepwell.engine.text import BadInput
from stepwell.store import RunInfo, Store
from stepwell.store.ownership import account

Access = Literal["own", "drive", "watch"]


class User(NamedTuple):
    name: str
    added: float


class Accounts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    def add(self, name: str) -> str:
        """The new user's token. Only its hash is kept."""
        if not re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,63}", name, re.ASCII):
            raise BadInput(f"{name!r} is not a user's name; use up to 64 letters, digits and . _ @ -")
        if name == account():
            raise BadInput(f"{name} is the server's own account, whose token 'stepwell serve' prints")
        token = new_token()
        with self._database.writing() as connection:
            row = (name, _hashed(token), time.time())
            if not connection.execute("INSERT INTO users VALUES (?,?,?) ON CONFLICT DO NOTHING", row).rowcount:
                raise BadInput(f"there already is a user {name}; for a new token, remove them and add them again")
        return token

    def remove(self, name: str) -> None:
        if name not in (user.name for user in self.users()):
            raise BadInput(f"there is no user {name}; 'stepwell user list' lists them")
        with self._database.writing() as connection:
            connection.execute("DELETE FROM users WHERE name = ?", (name,))
            connection.execute('DELETE FROM shares WHERE "user" = ?', (name,))

    def users(self) -> list[User]:
        return [User(*row) for row in self._database.rows("SELECT name, added FROM users ORDER BY name")]

    def holder(self, token: str) -> str | None:
        rows = self._database.rows("SELECT name FROM users WHERE token_hash = ?", (_hashed(token),))
        return str(rows[0][0]) if rows else None

    def access(self, run: RunInfo, user: str) -> Access | None:
        return "own" if run.owner == user else self.shares(run).get(user)

    def shares(self, run: RunInfo) -> dict[str, Access]:
        return dict(self._database.rows('SELECT "user", access FROM shares WHERE run = ?', (run.number,)))

    def share(self, run: RunInfo, user: str, access: Access | None) -> None:
        with self._database.writing() as connection:
            connection.execute('DELETE FROM shares WHERE run = ? AND "user" = ?', (run.number, user))
            if access is not None:
                connection.execute(
                    "INSERT INTO shares VALUES (?,?,?) ON CONFLICT DO NOTHING", (run.number, user, access)
                )

    def runs(self, user: str, limit: int, before: int) -> list[RunInfo]:
        """Their own and those shared with them, newest first, below a run's `number`."""
        query = """SELECT id FROM runs WHERE number < ?
            AND (owner = ? OR EXISTS (SELECT 1 FROM shares WHERE run = number AND "user" = ?))
            ORDER BY number DESC LIMIT ?"""
        return [self._store.find(run_id) for (run_id,) in self._database.rows(query, (before, user, user, limit))]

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


def new_token() -> str:
    return secrets.token_urlsafe(32)


def _hashed(token: str) -> str:
    """A token is 256 random bits, so there is nothing for a salt or a slow hash to protect."""
    return hashlib.sha256(token.encode()).hexdigest()
