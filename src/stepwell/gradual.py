"""Work on large values, in slices between which the event loop serves other runs.

A plain function cannot await, and a thread could be switched anywhere. So the work runs in a greenlet, and is left
only where it calls `breathe`. Whatever it shares must be in order there.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Iterator
from itertools import count, islice
from math import inf
from time import monotonic
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

from stepwell.engine.frames import is_longer

T = TypeVar("T")
GiveWay = Callable[[int], Awaitable[None]]  # is given the number of slices so far

SLICE_SECONDS = 0.003
LONG_OVERRUN = 0.015  # as by one call on a text of many megabytes
LONGEST_REST = 0.05
BUSY_ROUND = 0.0003  # of the loop: somebody else had something to do
COURTESY = 0.008
LARGE = 2**18  # characters
ITEM_SIZE = 32  # an item of a list or a map is as much work as this many
RUN = 200  # items between breaths
STRETCH = 2**14  # or characters


class Job(greenlet):
    deadline = inf

    def advance(self, seconds: float = SLICE_SECONDS) -> Any:
        """Gives the function's result, once the job is `dead`."""
        self.parent, self.deadline = getcurrent(), monotonic() + seconds
        return self.switch()


def in_job() -> bool:
    return type(getcurrent()) is Job


def breathe() -> None:
    """Outside a job, this does nothing."""
    if type(job := getcurrent()) is Job and monotonic() > job.deadline and job.parent is not None:
        job.parent.switch()


def at_once(work: Callable[..., T], *arguments: Any) -> T:
    """For what a job calls, and must not be left halfway."""
    result: T = greenlet(work).switch(*arguments) if in_job() else work(*arguments)
    return result


def paced(items: Collection[T]) -> Iterable[T]:
    """The same items, with breaths among them if they are many."""
    return items if len(items) <= RUN else (item for run in runs_of(items) for item in run)


def runs_of(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while run := list(islice(rest, RUN)):
        yield run
        breathe()


def stretches(text: str, size: int = STRETCH) -> Iterator[str]:
    for start in range(0, len(text), size):
        yield text[start : start + size]
        breathe()


def is_large(value: Any) -> bool:
    return is_longer(value, LARGE, ITEM_SIZE)


async def next_round(slices: int) -> None:
    await _sleep(0)


async def after_others(slices: int) -> None:
    """A request takes a dozen rounds of the loop, and should not wait for a slice in each."""
    began = monotonic()
    await _sleep(0)
    if monotonic() - began > BUSY_ROUND:
        await _sleep(COURTESY)


async def gradually(work: Callable[[], T], give_way: GiveWay = after_others) -> T:
    """Work that takes less than a slice is done without awaiting anything."""
    job = Job(work)
    try:
        result: T = await to_its_end(job, give_way)
        return result
    finally:
        if not job.dead:
            job.throw()


async def to_its_end(job: Job, give_way: GiveWay = after_others) -> Any:
    """If this is cancelled, the job can still be advanced."""
    slices = count(1)
    while True:
        result = job.advance()
        if (overrun := monotonic() - job.deadline) > LONG_OVERRUN:  # those who waited need several rounds
            await _sleep(min(overrun, LONGEST_REST))
        if job.dead:
            return result
        await give_way(next(slices))


async def each_gradually(items: Iterator[T]) -> AsyncIterator[T]:
    """For items that may take long to come by."""
    while found := await gradually(lambda: list(islice(items, 1))):
        yield found[0]


async def _sleep(seconds: float) -> None:
    import asyncio  # a command that only reads the store has no loop

    await asyncio.sleep(seconds)
