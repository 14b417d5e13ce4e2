"""Databases on disk."""

import asyncio
import gc
import glob
import os
import secrets
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from stepwell.engine.text import BadInput
from stepwell.host.system import read_bytes
from stepwell.moo.server.starter import starter_world
from stepwell.moo.textdump import Database
from stepwell.moo.textdump.reader import read_textdump
from stepwell.moo.textdump.writer import write_textdump

MAX_DATABASE_BYTES = 2 * 2**30
POLL_SECONDS = 0.01
Snapshot = Callable[[], Database]


def load(path: Path) -> Database:
    raw = read_bytes(path, str(path), MAX_DATABASE_BYTES)
    with _collector_off():
        return read_textdump(raw, str(path))


def create(path: Path) -> str:
    """Write a starter world, and give its wizard's password."""
    password = secrets.token_urlsafe(12)
    database = Database(starter_world(password, secrets.token_hex(8)))
    try:
        with _open_new(path) as file:
            _write(database, file)
    except FileExistsError:
        raise BadInput("this file exists already, and --new never replaces one", str(path)) from None
    except OSError as error:
        raise BadInput(f"cannot write it: {error.strerror}", str(path)) from None
    return password


class Dumper:
    """Writes each dump beside its file and then moves it there, so that a kill or a power cut leaves the last whole.

    A checkpoint is written by a forked process, which has its own copy of the world, while this one plays on. Only this
    one moves the draft, so a writer that outlives its server can replace nothing.
    """

    def __init__(self, out: Path, log: Callable[[str], None]) -> None:
        self.written = False
        self._log = log
        self._writer: int | None = None  # its process id
        self._succeeded = False
        self.redirect(out)

    def redirect(self, out: Path) -> None:
        """Raises BadInput: better known at the start than at the first checkpoint."""
        self.out = out
        self._path = path = out.resolve()
        self._draft = path.with_name(f".{path.name}.{os.getpid()}.part")
        if path.exists() and not path.is_file():
            raise BadInput("dumps cannot be written here: this is not an ordinary file", str(out))
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK | os.X_OK):
            raise BadInput("dumps cannot be written here: the folder is missing or read-only", str(out))
        for draft in path.parent.glob(f".{glob.escape(path.name)}.*.part"):  # of servers that were killed as they wrote
            if not Path("/proc", draft.suffixes[-2][1:]).exists():
                draft.unlink(missing_ok=True)

    def save(self, snapshot: Snapshot) -> bool:
        """At once, in place of any that is being written."""
        self.abandon()
        with self._attempt():
            with self._new_draft() as file:
                _write(snapshot(), file)
            self._put_in_place()
        return self._succeeded

    def begin(self, snapshot: Snapshot) -> None:
        with self._attempt(), self._new_draft() as file:
            try:
                with warnings.catch_warnings(action="ignore"):  # of threads, whose locks the writer never takes
                    self._writer = os.fork()
            except OSError:  # there is no memory for a second process, so everyone waits
                _write(snapshot(), file)
                self._put_in_place()
            if self._writer == 0:
                self._write_and_exit(snapshot, file)

    async def finish(self) -> bool:
        while self._writer is not None:
            ended, status = os.waitpid(self._writer, os.WNOHANG)
            if not ended:
                await asyncio.sleep(POLL_SECONDS)
                continue
            self._writer = None
            with self._attempt():
                if status:
                    raise OSError(0, f"its writer ended with status {os.waitstatus_to_exitcode(status)}")
                self._put_in_place()
        return self._succeeded

    def abandon(self) -> None:
        if self._writer is not None:
            os.kill(self._writer, signal.SIGKILL)
            os.waitpid(self._writer, 0)
            self._writer = None
            self._draft.unlink(missing_ok=True)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        self._succeeded = False
        try:
            yield
        except Exception as error:  # whatever it was, the only copy of the world is the one in memory
            self._complain(error)
            with suppress(OSError):
                self._draft.unlink()

    def _complain(self, error: Exception) -> None:
        self._log(f"*** CHECKPOINTING on {self.out} failed: {getattr(error, 'strerror', None) or repr(error)}")

    def _new_draft(self) -> BinaryIO:
        self._log(f"CHECKPOINTING on {self.out} ...")
        self._draft.unlink(missing_ok=True)
        return _open_new(self._draft)

    def _write_and_exit(self, snapshot: Snapshot, file: BinaryIO) -> NoReturn:
        status = 1
        try:
            gc.disable()
            signal.set_wakeup_fd(-1)
            os.closerange(3, file.fileno())  # or a connection that the server closes would stay open
            os.closerange(file.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
            _write(snapshot(), file)
            status = 0
        except Exception as error:
            self._complain(error)
        finally:
            os._exit(status)

    def _put_in_place(self) -> None:
        with suppress(FileNotFoundError):
            self._draft.chmod(self._path.stat().st_mode & 0o777)
        self._draft.replace(self._path)
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        self._succeeded = self.written = True
        self._log(f"CHECKPOINTING on {self.out} finished")


def _open_new(path: Path) -> BinaryIO:
    """For its owner's eyes only, since a world holds passwords."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def _write(database: Database, file: BinaryIO) -> None:
    with _collector_off():
        file.write(write_textdump(database))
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
