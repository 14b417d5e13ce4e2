"""Many runs share one loop, so one that only computes would delay every request. It waits while people are served."""

import asyncio

EAGER_SLICES = 8  # more than any ordinary step takes
REST = 0.025  # seconds


class Pacer:
    def __init__(self) -> None:
        self._asked = False
        self._queue = asyncio.Lock()  # so that many such runs cost no more than one

    def note_request(self) -> None:
        self._asked = True

    async def give_way(self, slices: int) -> None:
        if slices <= EAGER_SLICES:
            await asyncio.sleep(0)
            return
        async with self._queue:
            asked, self._asked = self._asked, False
            await asyncio.sleep(REST if asked else 0)
