"""Databases on disk."""

import gc
import glob
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stepwell.engine.text import BadInput
from stepwell.host.system import read_bytes
from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.world.reader import read_textdump
from stepwell.moo.world.textdump import Database
from stepwell.moo.world.writer import write_textdump

MAX_DATABASE_BYTES = 2 * 2**30


def load(path: Path, log: Callable[[str], None], *, drop_suspended: bool = False) -> Database:
    raw = read_bytes(path, str(path), MAX_DATABASE_BYTES)
    with _collector_off():
        return read_textdump(raw, str(path), BUILTINS, log, drop_suspended=drop_suspended)


def save(database: Database, path: Path, log: Callable[[str], None]) -> None:
    """The file is replaced whole or not at all, even if we are killed or the power fails."""
    with _collector_off():
        raw = write_textdump(database, log)
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.unlink(missing_ok=True)
        _write_new(draft, raw)
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode & 0o777)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def check_writable(path: Path) -> None:
    """Better known at the start than at the first checkpoint."""
    folder = path.resolve().parent
    if path.exists() and not path.is_file():
        raise BadInput("dumps cannot be written here: this is not an ordinary file", str(path))
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise BadInput("dumps cannot be written here: the folder is missing or read-only", str(path))


def sweep(path: Path) -> None:
    """Remove the drafts of servers that were killed as they wrote."""
    for draft in path.resolve().parent.glob(f".{glob.escape(path.resolve().name)}.*.part"):
        if not Path("/proc", draft.suffixes[-2][1:]).exists():
            draft.unlink(missing_ok=True)


def create(path: Path) -> str:
    """Write a starter world, and give its wizard's password."""
    from stepwell.moo.world.starter import starter_world

    password = secrets.token_urlsafe(12)
    raw = write_textdump(Database(starter_world(password, secrets.token_hex(8)), [], []), print)
    try:
        _write_new(path, raw)
    except FileExistsError:
        raise BadInput("this file exists already, and --new never replaces one", str(path)) from None
    except OSError as error:
        raise BadInput(f"cannot write it: {error.strerror}", str(path)) from None
    return password


def _write_new(path: Path, raw: bytes) -> None:
    """For its owner's eyes only, since a world holds passwords."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(raw)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _collector_off() -> Iterator[None]:
    """It would go over the growing world again and again, and find nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
