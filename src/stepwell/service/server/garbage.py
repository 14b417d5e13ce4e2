"""Garbage collection stops every run at once, for as long as it takes to go through the objects that it looks at.

Python's own rules count objects made less objects freed. A step frees as many old ones as it makes new ones, so the
young generations grew unnoticed, and going through them took a tenth of a second.
"""

import asyncio
import gc
import sys
from collections.abc import Callable

YOUNG_OBJECTS = 2000
YOUNG_SECONDS = 0.1
NEVER = 2**31 - 1
YOUNG_PER_LOOK = 10  # at the size of the heap
# Growth since the last full collection: with this share, one waits for a lull, and with this many blocks it does not.
WORTHWHILE = 0.25
OVERDUE = 2_000_000  # about 200 MB


async def collect_in_lulls(is_lull: Callable[[], bool]) -> None:
    """Until it is cancelled, young objects are collected in small lots, and old ones only here."""
    usual = gc.get_threshold()
    gc.freeze()  # what has been imported is never garbage
    gc.set_threshold(YOUNG_OBJECTS, 0, NEVER)
    kept = sys.getallocatedblocks()
    try:
        while True:
            for _ in range(YOUNG_PER_LOOK):
                await asyncio.sleep(YOUNG_SECONDS)
                gc.collect(1)
            if sys.getallocatedblocks() - kept > max(kept * WORTHWHILE, 0 if is_lull() else OVERDUE):
                gc.collect()
                kept = sys.getallocatedblocks()
    finally:
        gc.set_threshold(*usual)
