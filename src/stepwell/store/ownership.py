"""One process owns a run at a time. The kernel drops the lock when that process dies, however it dies."""

import fcntl
import os
import time
from pathlib import Path


class Ownership:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def take(self) -> bool:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600)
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
