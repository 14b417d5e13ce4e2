"""When requests arrive faster than they are served, this decides which goes next, and when."""

import asyncio
from heapq import heappop, heappush
from itertools import count
from time import monotonic

# In seconds.
QUIET_ROUND = 0.0002  # of the loop: one that is over so soon had next to nothing to do
LONGEST_HOLD = 0.004  # between two requests, however busy the loop is
HEAD_START = 0.035  # about what a step has ahead of it, under load, once it is in


class Admission:
    """Requests come in one at a time, when the loop has caught up with those that are in.

    A step needs a dozen rounds of the loop. If each took in all that had arrived, it would wait for them a dozen times.
    """

    def __init__(self) -> None:
        self.latest = 0.0  # arrival
        self._queue: list[tuple[float, int, asyncio.Future[None]]] = []
        self._numbers = count()

    @property
    def has_queue(self) -> bool:
        return bool(self._queue)

    async def admit(self, acts: bool) -> None:
        """Least slack first: a request that only reads is answered as soon as it is in, so it can wait for longer."""
        loop = asyncio.get_running_loop()
        self.latest = now = monotonic()
        if not self._queue:
            loop.call_soon(self._look, loop, now, now)
        heappush(self._queue, (now - HEAD_START * acts, next(self._numbers), turn := loop.create_future()))
        await turn

    def _look(self, loop: asyncio.AbstractEventLoop, last_round: float, last_admitted: float) -> None:
        now = monotonic()
        if now - last_round < QUIET_ROUND or now - last_admitted > LONGEST_HOLD:
            last_admitted = now
            if not (turn := heappop(self._queue)[-1]).cancelled():
                turn.set_result(None)
        if self._queue:
            loop.call_soon(self._look, loop, now, last_admitted)
