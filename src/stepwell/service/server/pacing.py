"""Many runs share one loop, so one that only computes would delay every step. It waits while people are stepping."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

EAGER_SLICES = 8  # more than any ordinary step takes

# In seconds.
QUICK_STEP = 1.0  # one that takes longer is waiting for its command, and not for the loop
REPLY = 0.01  # for sending it, after the stop
LONGEST_REST = 0.1


class Pacer:
    def __init__(self) -> None:
        self._awaited: dict[str, float] = {}  # until when each run has the right of way
        self._replying = 0.0
        self._queue = asyncio.Lock()  # so that many resting runs cost no more than one

    @contextmanager
    def awaiting(self, run_id: str) -> Iterator[None]:
        self._awaited[run_id] = monotonic() + QUICK_STEP
        try:
            yield
        finally:
            self._awaited.pop(run_id, None)
            self._replying = monotonic() + REPLY

    async def give_way(self, run_id: str, slices: int) -> None:
        if slices > EAGER_SLICES:
            self._awaited.pop(run_id, None)
            async with self._queue:
                enough = monotonic() + LONGEST_REST
                while monotonic() < min(enough, max((self._replying, *self._awaited.values()))):
                    await asyncio.sleep(REPLY)
        await asyncio.sleep(0)
