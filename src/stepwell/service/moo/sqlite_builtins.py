"""The `sqlite_` builtins. All are for wizards. A query runs on another thread while its task waits."""

import math
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import wizard_builtin
from stepwell.moo.builtins.pure.conversions import FLOAT, INTEGER, whole_number
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.server.effects import in_background
from stepwell.moo.values import SLOT, Err, MooError, MooList, Obj, TooBig, Value, size_of
from stepwell.moo.values.text import float_text, raw_bytes
from stepwell.service.moo.folder import Folder

MAX_HANDLES = 20
PARSE_TYPES, PARSE_OBJECTS, SANITIZE_STRINGS = 2, 4, 8
IN_MEMORY = ("", ":memory:")
LIMITS = {
    name.removeprefix("SQLITE_"): code for name, code in vars(sqlite3).items() if name.startswith("SQLITE_LIMIT_")
}
FAULTS = (sqlite3.Error, ValueError)
STEPS_BETWEEN_CHECKS = 10_000


class OpenDatabase:
    def __init__(self, path: str, options: int, folder: Folder) -> None:
        self.path = path
        self.options = options
        self.queries = 0  # that are running or waiting to
        self.last_row = 0
        self.lock = threading.Lock()  # held by the one that is running
        self._folder = folder
        self.link = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.link.text_factory = lambda raw: raw.decode("latin-1")
        self.link.set_authorizer(self._authorize)
        self.link.create_function("regexp", 2, _regexp, deterministic=True)

    def run(self, statements: list[str], values: list[Any], headers: bool, most: int, killed: threading.Event) -> Value:
        """The rows, or SQLite's complaint as a string."""
        rows, size = MooList(), 0
        with self.lock:
            try:
                self.link.set_progress_handler(killed.is_set, STEPS_BETWEEN_CHECKS)
                for statement in () if killed.is_set() else statements:
                    cursor = self.link.execute(statement, values)
                    for cells in cursor:
                        rows.append(row := self._row(cells, cursor.description if headers else None))
                        if (size := size + SLOT + size_of(row)) > most:
                            raise TooBig
                    self.last_row = cursor.lastrowid or 0
            except FAULTS as error:
                return str(error)
        return rows

    def _row(self, cells: tuple[Any, ...], columns: Any) -> MooList:
        values = map(self._value, cells)
        if columns is None:
            return MooList(values)
        return MooList(MooList((column[0], value)) for column, value in zip(columns, values, strict=True))

    def _value(self, cell: Any) -> Value:
        parses = self.options & PARSE_TYPES
        if cell is None:
            return "NULL" if parses else ""
        if type(cell) in (int, float):
            return cell if parses and math.isfinite(cell) else str(cell) if type(cell) is int else float_text(cell)
        text = cell.decode("latin-1") if type(cell) is bytes else cell
        if parses and self.options & PARSE_OBJECTS and text.startswith("#") and INTEGER.fullmatch(text[1:]):
            return Obj(whole_number(text[1:]))
        if parses and FLOAT.fullmatch(text) and math.isfinite(float(text)):
            return whole_number(text) if INTEGER.fullmatch(text) else float(text)
        return text.replace("\n", "\t") if self.options & SANITIZE_STRINGS else text

    def _authorize(self, action: int, first: str | None, *details: str | None) -> int:
        """ATTACH and VACUUM INTO can name any file, and a pragma any folder."""
        if action == sqlite3.SQLITE_ATTACH and first not in IN_MEMORY:
            allowed = first is not None and not first.startswith("file:") and self._folder.holds(Path(first))
        else:
            allowed = action != sqlite3.SQLITE_PRAGMA or not str(first).lower().endswith("_store_directory")
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class Databases:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._open: dict[int, OpenDatabase] = {}
        self._handles = count(1)

    def builtins(self) -> list[Builtin]:
        return [wizard_builtin(getattr(self, name)) for name in vars(Databases) if name.startswith("sqlite_")]

    def close(self) -> None:
        for database in self._open.values():
            _close(database)

    def sqlite_open(self, act: Activation, name: str, options: int = PARSE_TYPES | PARSE_OBJECTS) -> int:
        if len(self._open) >= act.realm.options.count("sqlite_max_handles", MAX_HANDLES):
            raise MooError(Err.QUOTA, "Too many database connections open.")
        try:
            path = name if name in IN_MEMORY else str(self._folder.path(name))
            for handle, other in self._open.items():
                if other.path == path and path not in IN_MEMORY:
                    raise MooError(Err.INVARG, f"Database already open with handle: {handle}", handle)
            database = OpenDatabase(path, options, self._folder)
        except (OSError, *FAULTS) as error:
            raise MooError(Err.NONE, str(error)) from None
        if not self._open:
            self._handles = count(1)
        self._open[handle := next(self._handles)] = database
        return handle

    def sqlite_close(self, handle: int) -> None:
        _close(self._idle(handle))
        del self._open[handle]

    def sqlite_handles(self) -> list[int]:
        return list(self._open)

    def sqlite_info(self, handle: int) -> dict[str, Value]:
        database = self._database(handle)
        flags = {"parse_types": PARSE_TYPES, "parse_objects": PARSE_OBJECTS, "sanitize_strings": SANITIZE_STRINGS}
        info: dict[str, Value] = {name: int(database.options & bit != 0) for name, bit in flags.items()}
        return info | {"path": database.path, "locks": database.queries}

    def sqlite_query(self, act: Activation, handle: int, sql: str, headers: Value = 0) -> Work[Value]:
        return (yield from self._ask(act, handle, list(_statements(sql)), [], bool(headers)))

    def sqlite_execute(self, act: Activation, handle: int, sql: str, values: MooList) -> Work[Value]:
        return (yield from self._ask(act, handle, [_text(sql)], [_bound(value) for value in values], False))

    def sqlite_last_insert_row_id(self, handle: int) -> int:
        return self._database(handle).last_row

    def sqlite_limit(self, handle: int, category: Value, value: int) -> int:
        code = LIMITS.get(category) if type(category) is str else category
        if type(code) is not int or code not in LIMITS.values():
            raise MooError(Err.INVARG)
        return self._idle(handle).link.setlimit(code, min(max(value, -1), 2**31 - 1))

    def sqlite_interrupt(self, handle: int) -> None:
        self._database(handle).link.interrupt()

    def _database(self, handle: int) -> OpenDatabase:
        if handle not in self._open:
            raise MooError(Err.INVARG, "Invalid database handle", handle)
        return self._open[handle]

    def _idle(self, handle: int) -> OpenDatabase:
        """To touch one that is busy would stop the world until its query ends."""
        if (database := self._database(handle)).queries:
            raise MooError(Err.PERM, "This handle has queries that have not finished")
        return database

    def _ask(
        self, act: Activation, handle: int, statements: list[str], values: list[Any], headers: bool
    ) -> Work[Value]:
        if (database := self._open.get(handle)) is None:
            return Err.INVARG  # given and not raised, as the dialect has it
        killed, most = threading.Event(), act.realm.limits.list
        job: Callable[[], Value] = lambda: database.run(statements, values, headers, most, killed)  # noqa: E731
        database.queries += 1
        try:
            return (
                (yield from act.task.wait(act, "executing", "sqlite", in_background(job)))
                if act.uses_threads
                else job()
            )
        finally:
            killed.set()
            database.queries -= 1


def _close(database: OpenDatabase) -> None:
    database.link.interrupt()
    with database.lock, suppress(sqlite3.Error):
        database.link.close()


def _statements(sql: str) -> Iterator[str]:
    """Python's module runs one at a time. Only SQLite can tell which semicolons end one."""
    sql, start = _text(sql), 0
    for end in re.finditer(";", sql):
        if "\0" not in sql and sqlite3.complete_statement(sql[start : end.end()]):
            yield sql[start : end.end()]
            start = end.end()
    yield sql[start:]


def _text(text: str) -> str:
    """A string is a row of bytes, and is read back as one. Python's module will encode this as those same bytes."""
    try:
        return raw_bytes(text).decode()
    except UnicodeDecodeError:
        raise MooError(Err.INVARG, "SQLite takes only UTF-8; use encode_binary()", text) from None


def _bound(value: Value) -> Any:
    kind = type(value)
    return (
        _text(value) if kind is str else repr(value) if kind is Obj else value if kind in (int, float, bool) else None
    )


def _regexp(pattern: str, text: Any) -> bool | None:
    return None if text is None else re.search(pattern, str(text), re.IGNORECASE) is not None
