"""Holds the running task to its seconds.

It works by a timer's signal, since the event loop gets no turn while one long operation runs, such as a pattern that
backtracks without end. It counts this thread's processor time, so an idle server is never woken, and
neither a busy machine nor another task's hashing ends a task.
"""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from stepwell.moo.runtime.frames import CODE_FILE
from stepwell.moo.runtime.realm import Realm
from stepwell.moo.runtime.tasks import OutOfTime

INTERVAL = 0.05
GRACE = 0.25  # for a task to reach its next loop or call, where it stops by itself
# Code that may be part way through changing what outlives the task.
DELICATE = (
    "stepwell.moo.world",
    "stepwell.moo.server",
    "stepwell.engine",
    "stepwell.service",
    "asyncio",
    "importlib",
)


class Watchdog:
    def __init__(self, realm: Realm) -> None:
        self.most = float("inf")  # seconds for any burst, whatever the database allows
        self._realm = realm
        self._burst = 0
        self._since = 0.0

    @contextmanager
    def watching(self) -> Iterator[None]:
        earlier = signal.signal(signal.SIGPROF, self._look)
        signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, earlier)

    def _look(self, number: int, frame: FrameType | None) -> None:
        if (task := self._realm.running) is None:
            return
        if self._burst != self._realm.bursts:
            self._burst, self._since = self._realm.bursts, time.thread_time()
        task.spent, task.seconds = time.thread_time() - self._since, int(min(task.seconds, self.most))
        if task.spent >= task.seconds:
            task.cut_short()
        if task.spent >= task.seconds + GRACE and _can_be_broken_off(frame):
            raise OutOfTime("seconds")


def _can_be_broken_off(frame: FrameType | None) -> bool:
    while frame is not None and not frame.f_globals.get("__name__", "").startswith(DELICATE):
        if frame.f_code.co_filename == CODE_FILE:
            return True
        frame = frame.f_back
    return False
