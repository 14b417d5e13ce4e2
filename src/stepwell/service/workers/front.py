"""A server on PostgreSQL. It owns no run: it finds the worker for each request, and follows runs by notifications."""

import asyncio
import secrets
from contextlib import suppress
from typing import Any

import aiohttp

from stepwell.service.server.workspace import Workspace
from stepwell.service.workers.links import BEAT_HEADER, KEY_PREFIX, Links
from stepwell.service.workers.member import Member
from stepwell.store import RunInfo, StoreError
from stepwell.store.postgres.notifications import appended_runs
from stepwell.store.postgres.workers import WorkerInfo

__all__ = ["Front", "WorkerInfo"]

MOST_REMEMBERED = 10_000
STATE_SECONDS = 2.0  # a follower's patience with a worker


class Front(Member):
    poll_seconds = 1.0  # for the little that changes with no notification, such as a breakpoint
    owns_runs = False

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.links = Links()
        self._key = KEY_PREFIX + secrets.token_urlsafe(32)  # stands for this server's token, which no worker knows
        self.workers.add_server(self._key, workspace.account)
        self._alive: dict[str, WorkerInfo] = {}
        self._owners: dict[str, str] = {}  # by run
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        self._tasks = [asyncio.create_task(self._follow_runs()), asyncio.create_task(self._watch_workers())]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self.links.keep_only(())
        with suppress(StoreError):
            self.workers.remove_server(self._key)

    def require_room(self, label: str) -> None:
        self._pass_on(label)

    async def snapshot(self, info: RunInfo, token: str) -> dict[str, Any] | None:
        if info.status != "running" or (worker := self.workers.owner(info.id)) is None:
            return None
        with suppress(aiohttp.ClientError, TimeoutError):
            request = self.links.to(worker).get(f"/api/runs/{info.id}/state", headers=self.headers(worker, token))
            async with asyncio.timeout(STATE_SECONDS), request as response:
                return dict(await response.json()) if response.ok else None
        return None

    def last_owner(self, run_id: str) -> WorkerInfo | None:
        """A guess, which spares most requests a query."""
        return self._alive.get(self._owners.get(run_id, ""))

    def owner(self, execution_id: str) -> WorkerInfo | None:
        """The worker that has this run, or the one that a reset has put in its place."""
        self._owners.pop(execution_id, None)
        if (worker := self.workers.owner(execution_id)) is not None:
            self._owners[execution_id], self._alive[worker.id] = worker.id, worker
            if len(self._owners) > MOST_REMEMBERED:
                del self._owners[next(iter(self._owners))]
            return worker
        latest = self._workspace.registry.latest(execution_id)
        return None if latest == execution_id else self.workers.owner(latest)

    def headers(self, worker: WorkerInfo, token: str | None) -> dict[str, str]:
        """What a request needs to be taken by this worker, for the holder of the token."""
        headers = {BEAT_HEADER: repr(worker.beat)}
        if token is not None:
            own = secrets.compare_digest(token.encode(), self._workspace.token.encode())
            headers["authorization"] = f"Bearer {self._key if own else token}"
        return headers

    async def _follow_runs(self) -> None:
        registry = self._workspace.registry
        async for run_id in appended_runs(self._workspace.store.url):
            if run_id in registry.followed:
                registry.announce(run_id)

    async def _watch_workers(self) -> None:
        """A frozen worker closes no connection, and its requests would wait for ever."""
        while True:
            await asyncio.sleep(self.workers.term / 3)
            self._alive = {}
            with suppress(StoreError):
                self._alive = {worker.id: worker for worker, _ in self.workers.alive()}
                await self.links.keep_only(list(self._alive))
