"""Work that may never end, such as a read from a lost mount, or a hash that was asked to take days."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


async def on_a_thread(job: Callable[[], Any], on_end: Callable[[], None] = lambda: None) -> Any:
    """Gives its result, or its exception. `on_end` is called when it ends, even if its caller was cancelled long ago.

    The thread is not an executor's, which has only a few, and for which Python would wait as it exits.
    """
    loop = asyncio.get_running_loop()
    future: asyncio.Future[Any] = loop.create_future()

    def finish(outcome: Any) -> None:
        on_end()
        if not future.cancelled():
            future.set_result(outcome)

    def work() -> None:
        try:
            outcome = job()
        except Exception as error:
            outcome = error
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(finish, outcome)

    threading.Thread(target=work, daemon=True).start()
    return await future
