"""Which of some files are opened while a command runs, as told by inotify."""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_OPEN, _OVERFLOW, _ONCE = 0x20, 0x4000, 0x80000000
_EVENT = struct.Struct("iIII")  # watch, mask, cookie, length of a name (0 when a file is watched)


@contextmanager
def watching(root: Path, paths: Iterable[str]) -> Iterator[set[str]]:
    """The set is filled when the block ends. A file that cannot be watched counts as opened."""
    libc = ctypes.CDLL(None)
    queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if hasattr(libc, "inotify_init1") else -1
    if queue < 0:
        yield set(paths)
        return
    try:
        watches = {path: libc.inotify_add_watch(queue, os.fsencode(root / path), _OPEN | _ONCE) for path in paths}
        opened: set[str] = set()
        yield opened
        events = list(_drain(queue))
    finally:
        os.close(queue)
    fired = {watch for watch, mask in events if mask & _OPEN}
    overflowed = any(mask & _OVERFLOW for _, mask in events)
    opened.update(path for path, watch in watches.items() if overflowed or watch < 0 or watch in fired)


def _drain(queue: int) -> Iterator[tuple[int, int]]:
    with suppress(BlockingIOError):
        while True:
            yield from ((watch, mask) for watch, mask, _, _ in _EVENT.iter_unpack(os.read(queue, 1 << 16)))
