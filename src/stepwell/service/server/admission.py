"""When requests arrive faster than they are served, this decides which goes next, and when."""

import asyncio
from heapq import heappop, heappush
from itertools import count
from math import inf
from time import monotonic

# In seconds.
QUIET_ROUND = 0.0002  # of the loop: one that is over so soon had next to nothing to do
LONGEST_HOLD = 0.004  # between two requests, however busy the loop is
LONGEST_HEAD_START = 0.05  # a move that takes longer is waiting for its command
READ_GAP = 0.003  # between two reads in a row, about what a step takes
AMONG_MOVES = 0.015  # since the last, after which reads need no gap

RECENT_MOVES = 50


class Admission:
    """Requests come in one at a time, when the loop has caught up with those that are in.

    A step needs a dozen rounds of the loop. If each took in all that had arrived, it would wait for them a dozen times.
    """

    def __init__(self) -> None:
        self.latest = 0.0  # arrival
        self._queue: list[tuple[float, int, bool, asyncio.Future[None]]] = []
        self._last_move = self._last_read = -inf  # when each came in
        self._numbers = count()
        self._head_start = LONGEST_HEAD_START / 2  # about what a move has ahead of it once it is in

    @property
    def has_queue(self) -> bool:
        return bool(self._queue)

    def note_move(self, seconds: float) -> None:
        self._head_start += (min(seconds, LONGEST_HEAD_START) - self._head_start) / RECENT_MOVES

    async def admit(self, acts: bool) -> None:
        """Least slack first: a request that only reads is answered as soon as it is in, so it can wait for longer."""
        loop = asyncio.get_running_loop()
        self.latest = now = monotonic()
        if not self._queue:
            loop.call_soon(self._look, loop, now, now)
        heappush(self._queue, (now - self._head_start * acts, next(self._numbers), acts, turn := loop.create_future()))
        await turn

    def _look(self, loop: asyncio.AbstractEventLoop, last_round: float, last_admitted: float) -> None:
        now, (*_, acts, turn) = monotonic(), self._queue[0]
        is_ready = now - last_round < QUIET_ROUND or now - last_admitted > LONGEST_HOLD
        if is_ready and (acts or not self._would_bunch(now)):
            heappop(self._queue)
            last_admitted = now
            if acts:
                self._last_move = now
            else:
                self._last_read = now
            if not turn.cancelled():
                turn.set_result(None)
        if self._queue:
            loop.call_soon(self._look, loop, now, last_admitted)

    def _would_bunch(self, now: float) -> bool:
        """Those who read move next. If they were answered in a burst, each move would wait for all before it."""
        return now - AMONG_MOVES < self._last_move < self._last_read and now - self._last_read < READ_GAP
