"""A stored run's machine, and what its driver knew, read back from the store."""

from collections.abc import Awaitable, Callable
from itertools import islice, takewhile
from typing import Any, get_args

from stepwell.engine import inputs
from stepwell.engine.notices import Cancel, Notice, Request, StepBegan
from stepwell.engine.text import BadInput
from stepwell.gradual import RUN, each_gradually, gradually, runs_of
from stepwell.runtime.recent import MOMENTS
from stepwell.runtime.resume.replay import Diverged, Replay
from stepwell.runtime.state import RunState
from stepwell.store import StoreError
from stepwell.store.checkpoints import Decoder
from stepwell.store.events import Paused, SecretUsed, Settled, Spent

REPLAYED = (*get_args(inputs.Input), *get_args(Notice), Request, Cancel, Settled, Paused)
RECENT_EVENTS = 600


async def rebuild(run: RunState, end: int, read: Callable[[Request], Awaitable[Any]]) -> list[Any]:
    """Into a new `run`, up to this event. Returns what the machine has put out beyond it, for the journal."""
    store, info = run.store, run.info
    async for record in each_gradually(store.records(info, await gradually(lambda: _recent_from(run, end)), until=end)):
        run.recent(record)
    secrets = store.records(info, kinds=[SecretUsed], page=RUN, until=end)
    for record in await gradually(lambda: [each for run in runs_of(secrets) for each in run]):
        run.vault.secrets[record.event.label] = record.event
        run.vault.recorded.add(record.event.label)
    if (spent := store.latest(info, Spent)) is not None:
        vars(run.usage).update(spent.event.totals)

    replay = Replay(run.machine, run.checkpointer, read)
    after, rows = await gradually(lambda: store.checkpoint(info, end))
    try:
        if rows:
            await replay.restore(await gradually(lambda: _decoded(run, rows)))
        await replay.follow(each_gradually(store.records(info, after, REPLAYED, until=end)))
    except Diverged as diverged:
        where = f"at {diverged.place.location}" if diverged.place else "at its start"
        advice = f"--from {info.step} " if run.launch.program and info.step else ""
        raise BadInput(
            f"run {info.id} cannot be rebuilt: {where} it now asks for something other than what was recorded, and "
            f"it has no later checkpoint. Nothing was performed. It had reached {info.step or 'no step'}; "
            f"go on in a new run with 'stepwell run {advice}{info.file}'"
        ) from None
    return replay.finish()


def _recent_from(run: RunState, end: int) -> int:
    """The seq after which come the steps that a live run would still have in view."""
    floor = max(end - RECENT_EVENTS, 0)
    began = takewhile(lambda record: record.seq > floor, run.store.backwards(run.info, StepBegan, end + 1))
    return next((record.seq - 1 for record in islice(began, MOMENTS, None)), floor)


def _decoded(run: RunState, rows: list[str]) -> Decoder:
    try:
        return Decoder(rows, run.languages.catalog)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"the checkpoint of run {run.info.id} is damaged, or from a newer stepwell: {error!r}"
        raise StoreError(problem) from error
