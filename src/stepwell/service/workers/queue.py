"""The queue of runs that need a worker, which is procrastinate's.

A job holds a run's id and nothing else. It may be lost or done twice: orphans are offered until they have a worker, and
the lease lets only one take each.
"""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import procrastinate
from procrastinate.exceptions import ConnectorException, ProcrastinateException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager

from stepwell.store import Store
from stepwell.store.postgres.connection import RETRY_SECONDS, settings_of
from stepwell.store.postgres.database import PostgresDatabase

CONNECTION_SECONDS = 3.0


def queue_name(folder: str, label: str) -> str:
    """A digest, since it is part of the name of a notification's channel, which has 63 bytes."""
    return hashlib.sha256(f"{folder}\0{label}".encode(errors="surrogateescape")).hexdigest()[:20]


class Queue:
    def __init__(self, store: Store, names: Sequence[str], take_over: Callable[[str], Awaitable[None]]) -> None:
        assert isinstance(store.database, PostgresDatabase)
        store.database.install("procrastinate_jobs", SchemaManager.get_schema())
        for noisy in ("procrastinate", "psycopg.pool"):  # an outage is reported once, by the heartbeat
            logging.getLogger(noisy).setLevel(logging.CRITICAL)
        connector = procrastinate.PsycopgConnector(
            kwargs=settings_of(store.url),
            min_size=1,
            max_size=2,
            timeout=CONNECTION_SECONDS,
            reconnect_timeout=CONNECTION_SECONDS,
        )
        self._app = procrastinate.App(connector=connector)
        self._names = names

        async def job(run: str) -> None:
            await take_over(run)

        self._task = self._app.task(name="take_over")(job)

    async def open(self) -> None:
        await self._app.open_async()

    async def close(self) -> None:
        await self._app.close_async()

    async def offer(self, run_id: str, queue: str) -> None:
        with suppress(ProcrastinateException):  # it is queued already, or will be at the next sweep
            await self._task.configure(queue=queue, queueing_lock=run_id).defer_async(run=run_id)

    async def work(self) -> None:
        """Until cancelled. procrastinate's own loop ends when the database goes away."""
        jobs = self._app.job_manager
        while True:
            with suppress(ConnectorException):
                for stalled in await jobs.get_stalled_jobs():
                    await jobs.finish_job(stalled, Status.ABORTED, delete_job=True)
                await self._app.run_worker_async(
                    queues=self._names, delete_jobs="always", install_signal_handlers=False
                )
            if (task := asyncio.current_task()) and task.cancelling():  # an outage's error took the place of that
                return
            await asyncio.sleep(RETRY_SECONDS)
