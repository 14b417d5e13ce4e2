"""Many runs share one loop, so one that only computes would delay every step. It waits while people are stepping."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import anyio.to_process

EAGER_SLICES = 8  # more than any ordinary step takes
MOST_HELPERS = 4
HELPER_NICENESS = 19

# In seconds.
QUICK_STEP = 1.0  # one that takes longer is waiting for its command, and not for the loop
REPLY = 0.01  # for sending it, after the stop
LONGEST_REST = 0.1


class Pacer:
    def __init__(self) -> None:
        self._awaited: dict[str, float] = {}  # until when each run has the right of way
        self._replying = 0.0
        self._queue = asyncio.Lock()  # so that many resting runs cost no more than one
        self._door = asyncio.Lock()
        self._helpers = anyio.CapacityLimiter(MOST_HELPERS)

    async def admit(self) -> None:
        """Requests come in one at a time, in order. A step needs a dozen rounds of the loop, and if each round took in
        all that had arrived, it would wait for each of them a dozen times.
        """
        async with self._door:
            await asyncio.sleep(0)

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
                while (now := monotonic()) < enough and (
                    self._door.locked() or now < max((self._replying, *self._awaited.values()))
                ):
                    await asyncio.sleep(REPLY)
        await asyncio.sleep(0)

    async def compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """In a helper process. A thread would hold the interpreter's lock against the loop."""
        return await anyio.to_process.run_sync(_nicely, function, *arguments, cancellable=True, limiter=self._helpers)


def _nicely(function: Callable[..., Any], *arguments: Any) -> Any:
    os.setpriority(os.PRIO_PROCESS, 0, HELPER_NICENESS)
    return function(*arguments)
