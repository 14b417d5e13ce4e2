"""When requests arrive faster than they are served, this decides when each comes in.

A move takes a dozen rounds of the loop, and a read takes one. Left alone, a crowd would pile up in its moves, and each
move would wait for all the others. So moves come in at once, and reads are held while half of the crowd is moving.
They are let in by the lot, so that the moves which follow them share commits and the processor's caches.
Those who only watch come in a few to a round, or a move would wait for all of them a dozen times.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic, thread_time

FEW = 2  # so many moves hold up no read
EBB = 3  # reads held for each move, at which the next lot is due
WATCHERS = 2

# In seconds.
HOLD = 0.008  # of a read, for each in the crowd
LONGEST_HOLD = 0.07
LONGEST_MOVE = 0.1  # one that takes longer is waiting for its command
READS_WITHIN = 0.2  # of a move's end, in a client that never rests
MOVES_WITHIN = 0.03  # of that read
LOOK = 0.003  # between two looks at the loop
IDLE = 0.0003  # of processor time between them: the loop had next to nothing to do


class Admission:
    def __init__(self) -> None:
        self.latest = 0.0  # arrival
        self._held: deque[tuple[float, asyncio.Future[None]]] = deque()
        # Clients are counted, and not told apart. Each is a time: since when it moves, has moved, or has read since.
        self._moving: deque[float] = deque()
        self._moved: deque[float] = deque()
        self._about_to_move: deque[float] = deque()
        self._is_open = True
        self._watchers = 0  # in this round of the loop
        self._watch: asyncio.TimerHandle | None = None

    @property
    def has_queue(self) -> bool:
        return bool(self._held)

    @contextmanager
    def moving(self) -> Iterator[None]:
        self.latest = began = monotonic()
        self._moving.append(began)
        if self._about_to_move:
            self._about_to_move.popleft()
        try:
            yield
        finally:
            if began in self._moving:
                self._moving.remove(began)
                self._moved.append(monotonic())
            self._is_open = len(self._moving) * EBB <= len(self._held)
            self._let_in()

    async def turn_to_read(self, may_hold: bool = True) -> None:
        """A process that only passes moves on leaves the holding to the one that makes them."""
        self.latest = monotonic()
        if may_hold:
            self._held.append((self.latest, turn := asyncio.get_running_loop().create_future()))
            self._let_in()
            await turn

    def _let_in(self, at_least: int = 0) -> None:
        now = monotonic()
        _drop_before(now - LONGEST_MOVE, self._moving)
        _drop_before(now - READS_WITHIN, self._moved)
        _drop_before(now - MOVES_WITHIN, self._about_to_move)
        while self._held and (at_least > 0 or self._is_due(now)):
            if self._moved:
                self._moved.popleft()
                self._about_to_move.append(now)
            elif not self._has_room_for_a_watcher():
                break
            at_least -= 1
            if not (turn := self._held.popleft()[1]).cancelled():
                turn.set_result(None)
        if self._held and self._watch is None:
            self._watch = asyncio.get_running_loop().call_later(LOOK, self._look, thread_time())

    def _is_due(self, now: float) -> bool:
        movers, held = len(self._moving) + len(self._about_to_move), len(self._held)
        is_overdue = now - self._held[0][0] > min((movers + held) * HOLD, LONGEST_HOLD)
        return is_overdue or movers <= FEW or (self._is_open and movers <= held + 1)

    def _has_room_for_a_watcher(self) -> bool:
        if not self._watchers:
            asyncio.get_running_loop().call_soon(self._next_round)
        self._watchers += 1
        return self._watchers <= WATCHERS

    def _next_round(self) -> None:
        self._watchers = 0
        self._let_in()

    def _look(self, busy_before: float) -> None:
        """Moves that only wait for their commands keep nobody out."""
        self._watch = None
        self._let_in(at_least=int(thread_time() - busy_before < IDLE))


def _drop_before(limit: float, times: deque[float]) -> None:
    while times and times[0] < limit:
        times.popleft()
