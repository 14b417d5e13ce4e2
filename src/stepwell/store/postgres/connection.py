"""One connection to PostgreSQL, made when it is needed and again after it breaks."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from stepwell.store.database import StoreError, StoreUnavailable

# Callers wait on an event loop, so a network that has gone silent must be given up soon. The URL may say otherwise.
DEFAULTS = {"application_name": "stepwell", "connect_timeout": "3", "tcp_user_timeout": "5000", "keepalives_idle": "2"}
# A process that is frozen within a transaction must not keep its locks from the one that takes over.
SESSION = "SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '10s'"
RETRY_SECONDS = 0.5  # between attempts to connect


def settings_of(url: str) -> dict[str, Any]:
    try:
        return DEFAULTS | conninfo_to_dict(url)
    except psycopg.Error:  # whose message may quote the password
        raise StoreError("STEPWELL_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE") from None


class Connection:
    def __init__(self, url: str) -> None:
        self._settings = settings_of(url)
        #: For messages, and so without the password.
        self.name = f"postgresql://{self._settings.get('host', '')}/{self._settings.get('dbname', '')}"
        self._open: psycopg.Connection[Any] | None = None
        self._in_transaction = False
        self._listening: psycopg.Connection[Any] | None = None
        self._notified = False
        self._refusal: tuple[float, psycopg.Error] | None = None

    def close(self) -> None:
        if self._open is not None:
            self._open.close()

    def descriptor(self) -> int:
        with self.faults():
            return self._connected().fileno()

    def execute(self, query: str, values: Sequence[Any] = ()) -> psycopg.Cursor[Any]:
        return self._connected().execute(_for_psycopg(query), values)

    def executemany(self, query: str, values: Iterable[Sequence[Any]]) -> None:
        self._connected().cursor().executemany(_for_psycopg(query), values)

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        """For a statement that does no harm twice: only by trying do we learn of a connection that broke while idle."""
        with self.faults():
            connection = self._connected()
            try:
                cursor = self.execute(query, values)
            except psycopg.Error:
                if self._in_transaction or not connection.broken:
                    raise
                cursor = self.execute(query, values)
            return [] if cursor.rownumber is None else cursor.fetchall()

    def is_quiet(self, channel: str) -> bool:
        """Whether the one channel that this listens on has had no notification since the last call. It never waits
        for one, and one that may have been missed counts."""
        with self.faults():
            if (connection := self._connected()) is self._listening:
                with suppress(psycopg.Error):
                    for _ in range(2):  # the first may bring just a server's last words, and not the end
                        connection.pgconn.consume_input()
                    heard, self._notified = [self._notified, *iter(connection.pgconn.notifies, None)], False
                    return not any(heard)
        self.rows(f"LISTEN {channel}")
        self._listening = self._connected()
        self._listening.add_notify_handler(lambda _: setattr(self, "_notified", True))  # those that come with a reply
        return False

    @contextmanager
    def transaction(self) -> Iterator["Connection"]:
        self.rows("")  # mends a connection that broke while idle
        with self.faults(), self._connected().transaction():
            self._in_transaction = True
            try:
                yield self
            finally:
                self._in_transaction = False

    def copy(self, table: str, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
        names = ", ".join(f'"{column}"' for column in columns)
        with self._connected().cursor().copy(f'COPY "{table}" ({names}) FROM STDIN') as copying:
            for row in rows:
                copying.write_row(row)

    @contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, OSError, UnicodeEncodeError) as error:
            passes = isinstance(error, psycopg.OperationalError) or (self._open is not None and self._open.broken)
            cause = str(error).partition("\n")[0]
            raise (StoreUnavailable if passes else StoreError)(f"cannot use the store {self.name}: {cause}") from error

    def _connected(self) -> psycopg.Connection[Any]:
        if self._open is not None and (self._in_transaction or not self._open.closed):
            return self._open
        if self._refusal and time.monotonic() < self._refusal[0]:
            raise self._refusal[1].with_traceback(None)
        try:
            self._open = psycopg.connect(autocommit=True, client_encoding="utf8", **self._settings)
        except psycopg.Error as error:
            self._refusal = time.monotonic() + RETRY_SECONDS, error
            raise
        self._open.execute(SESSION)
        return self._open


@lru_cache(maxsize=512)
def _for_psycopg(query: str) -> str:
    return query.replace("%", "%%").replace("?", "%s")
