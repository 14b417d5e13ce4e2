"""Who may use a server: the users, their tokens, and the accounts that their commands run as."""

import hashlib
import json
import secrets
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from stepwell.store import Store, storable

ID_LENGTH = 10
KEPT_WHEN_EXPIRED = 30 * 86400.0  # so that its holder can be told what is wrong


class User(NamedTuple):
    name: str
    added: float
    groups: tuple[str, ...]
    subject: str  # who they are to the provider at which they sign in, if they do


class Token(NamedTuple):
    id: str  # the start of its hash
    holder: str
    label: str
    is_session: bool  # it came of a sign-in; any other is personal
    created: float
    expires: float


Holding = tuple[Token, tuple[str, ...]]  # with its holder's groups


class Users:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def add(self, name: str, groups: Sequence[str], subject: str = "") -> bool:
        """False if the name is taken."""
        with self._database.writing() as connection:
            query = "INSERT INTO users (name, added, member_of, subject) VALUES (?,?,?,?) ON CONFLICT DO NOTHING"
            return bool(connection.execute(query, (name, time.time(), json.dumps(groups), storable(subject))).rowcount)

    def set_groups(self, name: str, groups: Sequence[str]) -> None:
        with self._database.writing() as connection:
            connection.execute("UPDATE users SET member_of = ? WHERE name = ?", (json.dumps(groups), name))

    def remove(self, name: str) -> None:
        """Their account stays theirs, since it may hold their files."""
        with self._database.writing() as connection:
            for table, column in (("users", "name"), ("tokens", "holder"), ("shares", '"user"')):
                connection.execute(f"DELETE FROM {table} WHERE {column} = ?", (name,))

    def all(self) -> list[User]:
        return sorted(self._users("", ()))

    def any(self) -> bool:
        return bool(self._database.rows("SELECT 1 FROM users LIMIT 1"))

    def named(self, name: str) -> User | None:
        return next(iter(self._users("WHERE name = ?", (storable(name),))), None)

    def of_subject(self, subject: str) -> User | None:
        return next(iter(self._users("WHERE subject = ?", (storable(subject),))), None)

    def issue(self, holder: str, label: str, seconds: float, is_session: bool = False) -> tuple[Token, str]:
        """A new token, and its text, of which only a hash is kept."""
        text, now = new_token(), time.time()
        token = Token(_hashed(text)[:ID_LENGTH], holder, storable(label), is_session, now, now + seconds)
        with self._database.writing() as connection:
            connection.execute("DELETE FROM tokens WHERE expires < ?", (now - KEPT_WHEN_EXPIRED,))
            row = (_hashed(text), holder, token.label, int(is_session), now, token.expires)
            connection.execute("INSERT INTO tokens VALUES (?,?,?,?,?,?)", row)
        return token, text

    def holding(self, text: str) -> Holding | None:
        """The token may have expired."""
        query = "SELECT tokens.*, member_of FROM tokens JOIN users ON name = holder WHERE hash = ?"
        values = (_hashed(text),)
        rows = self._database.steady_rows(query, values) or self._database.rows(query, values)  # it may be brand new
        return (_token(*rows[0][:-1]), tuple(json.loads(rows[0][-1]))) if rows else None

    def tokens(self) -> list[Token]:
        """Oldest first."""
        return [_token(*row) for row in self._database.rows("SELECT * FROM tokens ORDER BY created, hash")]

    def revoke(self, token: Token) -> None:
        with self._database.writing() as connection:
            query = f"DELETE FROM tokens WHERE holder = ? AND substr(hash, 1, {ID_LENGTH}) = ?"
            connection.execute(query, (token.holder, token.id))

    def account_held(self, pool: Collection[str], user: str) -> str | None:
        rows = self._database.rows("SELECT account FROM command_accounts WHERE holder = ? ORDER BY account", (user,))
        return next((name for (name,) in rows if name in pool), None)

    def account_from(self, pool: Collection[str], user: str) -> str | None:
        """The one that the user was given, or else one that nobody ever had. None if there is none left."""
        while (own := self.account_held(pool, user)) is None:
            taken = {name for (name,) in self._database.rows("SELECT account FROM command_accounts")}
            if (free := next((name for name in pool if name not in taken), None)) is None:
                return None
            with self._database.writing() as connection:  # another process may be quicker
                connection.execute("INSERT INTO command_accounts VALUES (?,?) ON CONFLICT DO NOTHING", (free, user))
        return own

    def _users(self, condition: str, values: Sequence[str]) -> list[User]:
        rows = self._database.rows(f"SELECT name, added, member_of, subject FROM users {condition}", values)
        return [User(name, added, tuple(json.loads(groups)), subject) for name, added, groups, subject in rows]


def new_token() -> str:
    return secrets.token_urlsafe(32)


def _token(hashed: str, holder: str, label: str, is_session: int, created: float, expires: float) -> Token:
    return Token(hashed[:ID_LENGTH], holder, label, bool(is_session), created, expires)


def _hashed(token: str) -> str:
    """A token is 256 random bits, so there is nothing for a salt or a slow hash to protect."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
