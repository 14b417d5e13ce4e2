"""Many runs share one loop, so one that only computes or prints would delay every step. It waits while people step."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from time import monotonic, process_time
from typing import Any

import anyio.to_process

from stepwell.gradual import breathe, gradually
from stepwell.service.server.admission import Admission

EAGER_SLICES = 8  # more than any ordinary step takes
MOST_HELPERS = 4
HELPER_NICENESS = 19
REST_AFTER_HELPER = 4  # times as long as it worked

# Of output, in bytes. A read costs as much as some thousands, however little it brings.
READ_COST = 4096
EAGER_OUTPUT = 2**17  # of one run within a burst
SHARED_OUTPUT_RATE = 2**20  # a second, of all the runs that print more than that while people wait

# In seconds.
QUICK_STEP = 1.0  # one that takes longer is waiting for its command, and not for the loop
REPLY = 0.01  # for sending it, after the stop
LONGEST_REST = 0.1
LONGEST_OUTPUT_REST = 0.5
BURST = 1.0
LULL = 2.0  # with no request


class Pacer:
    def __init__(self) -> None:
        self.admission = Admission()
        self._awaited: dict[str, float] = {}  # until when each run has the right of way
        self._replying = 0.0
        self._queue = asyncio.Lock()  # so that many resting runs cost no more than one
        self._output_resumes = 0.0  # the same for their output
        self._helpers = anyio.CapacityLimiter(MOST_HELPERS)

    def is_lull(self) -> bool:
        return monotonic() > max(self.admission.latest, self._replying) + LULL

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
                await self._rest(LONGEST_REST)
        await asyncio.sleep(0)

    def output_throttle(self, run_id: str) -> Callable[[int], float]:
        """Given the size of each read of a run's output, it says how many seconds to wait before the next."""
        began, burst = 0.0, 0

        def rest(size: int) -> float:
            nonlocal began, burst
            moved = self._awaited.get(run_id, 0.0) - QUICK_STEP  # each step that a person takes starts afresh
            if (now := monotonic()) > began + BURST or moved > began:
                began, burst = now, 0
            if (burst := burst + size + READ_COST) <= EAGER_OUTPUT:
                return 0.0
            self._awaited.pop(run_id, None)
            if not self._people_wait():
                return 0.0
            resumes = max(now, self._output_resumes) + (size + READ_COST) / SHARED_OUTPUT_RATE
            self._output_resumes = min(resumes, now + LONGEST_OUTPUT_REST)
            return self._output_resumes - now

        return rest

    async def compute(self, run_id: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """In a helper process. A thread would hold the interpreter's lock against the loop."""
        run = anyio.to_process.run_sync
        give_way, call = partial(self.give_way, run_id), _Pickled()
        await gradually(partial(pickle.dump, (function, arguments), call), give_way)
        result, seconds = await run(_nicely, call.getvalue(), cancellable=True, limiter=self._helpers)
        if seconds > LONGEST_REST:  # however nice, it has slowed the loop: cores share their caches
            self._awaited.pop(run_id, None)
            await self._rest(seconds * REST_AFTER_HELPER)
        return await gradually(partial(pickle.load, _Pickled(result)), give_way)

    async def _rest(self, at_most: float) -> None:
        enough = monotonic() + at_most
        while monotonic() < enough and self._people_wait():
            await asyncio.sleep(REPLY)

    def _people_wait(self) -> bool:
        return self.admission.has_queue or monotonic() < max((self._replying, *self._awaited.values()))


class _Pickled(BytesIO):
    """pickle comes here for each 64 KB."""

    def write(self, data: Any) -> int:
        breathe()
        return super().write(data)

    def read(self, size: int | None = -1) -> bytes:
        breathe()
        return super().read(size)


def _nicely(call: bytes) -> tuple[bytes, float]:
    """With the processor time that it took."""
    os.setpriority(os.PRIO_PROCESS, 0, HELPER_NICENESS)
    if sys.platform == "linux":  # its core then counts as free, for whatever wakes
        with suppress(OSError):  # a sandbox may refuse
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    began = process_time()
    function, arguments = pickle.loads(call)
    return pickle.dumps(function(*arguments)), process_time() - began
