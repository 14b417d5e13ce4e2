"""Ownership on SQLite: a lock on a file, which the kernel drops when the process dies, however it dies.

The locked file also lists the run's intents. SQLite drops a damaged end of its log in silence, and only a mark outside
that log can tell a resume that commands ran after the last event that it sees.
"""

import fcntl
import json
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from stepwell.store.ownership import Ownership

MOST_LOST = 2**18  # bytes of marks; SQLite's log holds the commits of a tenth as many at most


class LockFile(Ownership):
    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        self._path = path
        self._descriptor: int | None = None

    def take(self) -> bool:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(self._path, os.O_CREAT | os.O_RDWR | os.O_APPEND, 0o600)
        for _ in range(10):  # someone who only looks holds it for an instant
            if _lock(descriptor, fcntl.LOCK_EX):
                self._descriptor = descriptor
                return True
            time.sleep(0.01)
        os.close(descriptor)
        return False

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    def mark(self, seq: int, step: int, location: str) -> None:
        if self._descriptor is not None:
            os.write(self._descriptor, f"{json.dumps([seq, step, location])}\n".encode())

    def marked_after(self, seq: int) -> dict[str, int]:
        visits = {}
        with self._path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - MOST_LOST, 0))
            for line in reversed(file.readlines()):
                with suppress(ValueError, TypeError):  # a line that the crash or the seek cut short
                    intent, step, location = json.loads(line)
                    if intent <= seq:
                        break
                    visits[step] = location
        return Counter(visits.values())

    def clear_marks(self) -> None:
        if self._descriptor is not None:
            os.ftruncate(self._descriptor, 0)

    @property
    def held(self) -> bool:
        try:
            with self._path.open() as file:
                return not _lock(file.fileno(), fcntl.LOCK_SH)
        except FileNotFoundError:
            return False


def _lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
