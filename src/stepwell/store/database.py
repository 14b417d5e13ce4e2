"""What the store needs of a database. Queries are written once, with `?` for each value, in the SQL that both speak."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from stepwell.store import migrations
from stepwell.store.ownership import Ownership

Row = tuple[int, int, float, str, bool, str, str]  # run, seq, at, actor, whether it is notable, kind, body
CheckpointRow = tuple[int, int, bool, str]  # run, the seq that it follows, whether it is whole, body
PieceRow = tuple[int, str, str]  # run, id, body


class StoreError(Exception):
    pass


class StoreUnavailable(StoreError):
    """The database cannot be reached. The same call may be made again, even if it turns out to have been committed."""


class LeaseLost(StoreError):
    """Another process has taken the run, and this one may do no more for it."""


class Batch(NamedTuple):
    """What a run adds to its journal in one transaction, and how it then stands."""

    number: int
    events: Sequence[Row]
    checkpoints: Sequence[CheckpointRow]
    updated: float
    status: str
    step: str
    pieces: Sequence[PieceRow] = ()


class Cursor(Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchall(self) -> list[Any]: ...


class Transaction(Protocol):
    def execute(self, query: str, values: Sequence[Any] = ..., /) -> Cursor: ...

    def executemany(self, query: str, values: Iterable[Sequence[Any]], /) -> object: ...


class Database(ABC):
    #: The table of events, for a query whose first condition is `notable`.
    notable_events = "events"

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        """For reading: it may be tried twice."""

    def steady_rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        """For what each request asks, of tables that only `writing` changes. Another process's change may take a
        moment to show. The rows are not the caller's to alter."""
        return self.rows(query, values)

    @abstractmethod
    def page(self, query: str, values: Sequence[Any], most: int) -> list[Any]:
        """The first rows: no more than `most`, and fewer where their last column would fill much memory."""

    @abstractmethod
    def writing(self, durable: bool = True) -> AbstractContextManager[Transaction]:
        """One transaction. Unless it is durable, a power cut may undo it until a later one is."""

    @abstractmethod
    def faults(self) -> AbstractContextManager[None]:
        """Turns the database's errors, and those of files, into a StoreError."""

    @abstractmethod
    def own(self, run_id: str) -> Ownership | None:
        """None if a process owns it already."""

    @abstractmethod
    def is_owned(self, run_id: str) -> bool: ...

    @abstractmethod
    def append(self, batches: Mapping[Ownership, Batch], durable: bool) -> Collection[Ownership]:
        """In one transaction. Gives the owners who have been overtaken, and for whom it wrote nothing."""

    def append_aside(self, batches: Mapping[Ownership, Batch]) -> Future[Collection[Ownership]]:
        """A durable `append`. Where the work is another process's, the caller need not stand by while it is done."""
        (appended := Future[Collection[Ownership]]()).set_result(self.append(batches, durable=True))
        return appended

    @abstractmethod
    def write_output(self, ownership: Ownership, request: int, offset: int, data: bytes) -> None:
        """A piece of the output that is too long for the journal."""

    @abstractmethod
    def read_output(self, run_id: str, request: int, offset: int, limit: int) -> tuple[bytes, int]:
        """Up to `limit` bytes of it, and the size of the whole."""

    @abstractmethod
    def delete_output(self, run_id: str) -> None: ...

    @abstractmethod
    def shrink(self) -> None:
        """Gives the room of deleted rows back."""


def require_readable(version: int, name: object, setting: str) -> None:
    if version > migrations.latest():
        raise StoreError(
            f"the store {name} was written by a newer stepwell (format {version}; this one reads up to "
            f"{migrations.latest()}) and was left untouched. Upgrade stepwell, or set {setting}"
        )


def migrate(database: Database, transaction: Transaction, version: int, name: object) -> None:
    """Refuses under a live run, whose older stepwell could no longer record what its command did."""
    for (run,) in database.rows("SELECT id FROM runs WHERE status = 'running'") if version else ():
        if database.is_owned(run):
            raise StoreError(
                f"the store {name} must be upgraded, and an older stepwell is running {run} in it. Let that run end, "
                "or stop it"
            )
    for migration in migrations.MIGRATIONS[version:]:
        for step in migration:
            transaction.execute(step) if isinstance(step, str) else step(transaction)
