"""A run lives on an event loop. This one has a thread, so that callers need none and may have their own."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from typing import TypeVar

from stepwell.frontends.api.errors import Error, public_errors

T = TypeVar("T")


class Worker:
    def __init__(self) -> None:
        self.clean_ups = AsyncExitStack()  # run on the loop, at `close`
        self._closed = False
        self._closing = asyncio.Event()
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(started)], name="stepwell", daemon=True)
        self._thread.start()
        self._loop = started.result()

    def wait_for(self, work: Callable[[], Awaitable[T]]) -> T:
        async def on_loop() -> T:
            return await work()

        if self._closed:
            raise Error("the debugger is closed")
        with public_errors():
            return asyncio.run_coroutine_threadsafe(on_loop(), self._loop).result()

    def call(self, function: Callable[[], T]) -> T:
        async def at_once() -> T:
            return function()

        return self.wait_for(at_once)

    def close(self) -> None:
        self._closed = True
        with suppress(RuntimeError):  # the loop has ended already
            self._loop.call_soon_threadsafe(self._closing.set)
        if threading.current_thread() is not self._thread:  # the collector may call this from any thread
            self._thread.join()

    async def _serve(self, started: "Future[asyncio.AbstractEventLoop]") -> None:
        async with self.clean_ups:
            started.set_result(asyncio.get_running_loop())
            await self._closing.wait()
