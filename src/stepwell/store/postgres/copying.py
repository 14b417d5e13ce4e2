"""Moving a SQLite store into an empty PostgreSQL one."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.store import NO_END, Store
from stepwell.store.outputs import PAGE
from stepwell.store.postgres.database import PostgresDatabase
from stepwell.store.sqlite.database import FILE, SqliteDatabase

TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"


def copy(home: Path, url: str) -> dict[str, int]:
    """All of it or nothing, and the source stays as it is. Gives the number of rows in each table."""
    if not (home / FILE).exists():
        raise BadInput(f"there is no store in {home}")
    with ExitStack() as held:
        store, target = held.enter_context(closing(Store(home))), held.enter_context(closing(PostgresDatabase(url)))
        source = store.database
        assert isinstance(source, SqliteDatabase)
        held.enter_context(source.writing())  # no run can move meanwhile
        _require_at_rest(store)
        tables = [table for (table,) in source.rows(TABLES)]
        with target.writing() as transaction:
            transaction.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            for table in tables:
                transaction.execute(f'LOCK "{table}"')
                if target.rows(f'SELECT 1 FROM "{table}" LIMIT 1'):
                    raise BadInput(f"{target.connection.name} already has {table}; copy into an empty database")
            for table in tables:
                columns = [name for (name,) in source.rows("SELECT name FROM pragma_table_info(?)", (table,))]
                columns += ["rowid"] * (table == "checkpoints")
                selected = ", ".join(f'"{column}"' for column in columns)
                target.connection.copy(table, columns, source.stream(f'SELECT {selected} FROM "{table}"'))
            target.connection.copy("output", ("run", "request", "start", "data"), _output(source))
            for (last,) in source.rows("SELECT seq FROM sqlite_sequence WHERE name = 'runs' AND seq > 0"):
                transaction.execute("SELECT setval(pg_get_serial_sequence('runs', 'number'), ?)", (last,))
            return {table: target.rows(f'SELECT count(*) FROM "{table}"')[0][0] for table in tables}


def _require_at_rest(store: Store) -> None:
    for run in store.runs(NO_END):
        if run.status == "completed":
            continue
        ownership = store.own(run.id)
        lost = ownership.marked_after(store.end(run))
        ownership.release()
        if lost:  # which only a file beside the database knows, until a resume has journaled it
            raise BadInput(f"the store has lost the end of run {run.id}; resume or prune that run, and then copy")


def _output(source: SqliteDatabase) -> Iterator[tuple[Any, ...]]:
    for run_id, request, path in source.output_files():
        with path.open("rb") as file:
            for number, piece in enumerate(iter(partial(file.read, PAGE), b"")):
                yield run_id, request, number * PAGE, piece
