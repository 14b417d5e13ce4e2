"""Garbage collection stops every run at once, for as long as it takes to go through the objects that it looks at.

Python's own rules count objects made less objects freed. A step frees as many old ones as it makes new ones, so under
those rules the young generations grow unnoticed, until going through them takes a tenth of a second.
"""

import asyncio
import gc
import resource
import sys
from collections.abc import Callable
from time import monotonic

YOUNG_OBJECTS = 2000
YOUNG_SECONDS = 0.1
YOUNG_PER_LOOK = 10  # at the size of the heap
NEVER = 2**31 - 1

# Since the last full collection.
WORTHWHILE = 0.25  # growth in objects, which waits for a lull
WORTHWHILE_BYTES = 2**27  # as does this growth of the peak in memory
OVERDUE_BYTES = 2**30  # which does not; one large value makes several hundred MB for a moment
OVERDUE_SECONDS = 600.0  # what runs that have ended still hold need not show in either


async def collect_in_lulls(is_lull: Callable[[], bool]) -> None:
    """Until it is cancelled, young objects are collected in small lots, and old ones only here."""
    usual = gc.get_threshold()
    gc.freeze()  # what has been imported is never garbage
    gc.set_threshold(YOUNG_OBJECTS, 0, NEVER)
    try:
        while True:
            await _until_due(is_lull)
            gc.collect()
    finally:
        gc.set_threshold(*usual)


async def _until_due(is_lull: Callable[[], bool]) -> None:
    blocks, peak, began = sys.getallocatedblocks(), _peak_bytes(), monotonic()
    while _peak_bytes() < peak + OVERDUE_BYTES and monotonic() < began + OVERDUE_SECONDS:
        for _ in range(YOUNG_PER_LOOK):
            await asyncio.sleep(YOUNG_SECONDS)
            gc.collect(1)
        if is_lull() and (
            _peak_bytes() > peak + WORTHWHILE_BYTES or sys.getallocatedblocks() > blocks * (1 + WORTHWHILE)
        ):
            return


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
