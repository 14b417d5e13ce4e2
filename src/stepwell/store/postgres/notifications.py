"""PostgreSQL's notifications of the runs whose journals grow."""

import asyncio
from collections.abc import AsyncIterator, Container
from contextlib import suppress

import psycopg

from stepwell.store.postgres.connection import RETRY_SECONDS, settings_of
from stepwell.store.postgres.database import CHANNEL


async def appended_runs(url: str, wanted: Container[str]) -> AsyncIterator[str]:
    """The id of one of these at each append, for ever. Appends while the connection is broken go unannounced."""
    while True:
        with suppress(psycopg.Error):
            async with await psycopg.AsyncConnection.connect(autocommit=True, **settings_of(url)) as connection:
                await connection.execute(f"LISTEN {CHANNEL}")
                async for notification in connection.notifies():
                    if notification.payload in wanted:
                        yield notification.payload
        await asyncio.sleep(RETRY_SECONDS)
