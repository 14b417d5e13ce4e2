"""PostgreSQL's notifications of the runs whose journals grow."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import psycopg

from stepwell.store.postgres.connection import RETRY_SECONDS, settings_of
from stepwell.store.postgres.database import CHANNEL

GATHER_SECONDS = 0.02  # runs that write without a pause wake us no more often


async def appended_runs(url: str) -> AsyncIterator[str]:
    """A run's id soon after each append, for ever. Appends while the connection is broken go unannounced."""
    while True:
        with suppress(psycopg.Error):
            async with await psycopg.AsyncConnection.connect(autocommit=True, **settings_of(url)) as connection:
                await connection.execute(f"LISTEN {CHANNEL}")
                while True:
                    for run_id in {each.payload async for each in connection.notifies(stop_after=1)}:
                        yield run_id
                    await asyncio.sleep(GATHER_SECONDS)
        await asyncio.sleep(RETRY_SECONDS)
