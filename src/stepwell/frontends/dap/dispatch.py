"""Hands each request to the adapter, in order, and sees to it that each gets exactly one response."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from inspect import isawaitable

from stepwell.frontends.dap.adapter import Adapter
from stepwell.frontends.dap.arguments import Arguments, require_storable
from stepwell.frontends.dap.client import Body, Client
from stepwell.frontends.dap.framing import Unreadable
from stepwell.service.debugging import Refused
from stepwell.service.errors import BadInput, Halt, StoreError

# The editor sends these by itself, or shows their errors in place. Any other refusal deserves a notification.
QUIET = ("evaluate", "threads", "stackTrace", "scopes", "variables", "exceptionInfo", "cancel")


class Dispatcher:
    def __init__(self, client: Client, adapter: Adapter) -> None:
        self._client = client
        self._adapter = adapter
        self._evaluations: dict[int, asyncio.Task[None]] = {}  # by their request

    async def take(self, message: Body | Unreadable) -> bool:
        """False once the editor has disconnected."""
        if isinstance(message, Unreadable):
            self._client.refuse({}, message.reason)
            return True
        pending = None
        with self._client.holding_events(), self._refusing(message):
            if isawaitable(result := self._call(message)):
                pending = result
            else:
                self._client.respond(message, result)
        if pending is not None:
            await self._see_through(message, pending)
        return not self._adapter.disconnected

    async def close(self) -> None:
        await self._adapter.close()
        await asyncio.gather(*self._evaluations.values())

    def _call(self, message: Body) -> Body | Awaitable[Body | None] | None:
        request = Arguments(message)
        if request.need("type", str) != "request":
            raise BadInput("only requests are expected")
        request.need("seq", int)
        require_storable(message)
        command, arguments = request.need("command", str), request.within("arguments")
        if command == "cancel":  # editors also cancel hovers and lists, which must not stop a command
            return self._adapter.interrupt() if arguments.number("requestId") in self._evaluations else None
        return self._adapter.handler(command)(arguments)

    async def _see_through(self, message: Body, pending: Awaitable[Body | None]) -> None:
        async def finish() -> None:
            with self._refusing(message):
                self._client.respond(message, await pending)

        if message["command"] != "evaluate":
            await finish()
            return
        # It may take long, or ask something, so requests are taken meanwhile: but only once it has begun.
        self._evaluations[message["seq"]] = job = asyncio.create_task(finish())
        job.add_done_callback(lambda _: self._evaluations.pop(message["seq"], None))
        await asyncio.sleep(0)

    @contextmanager
    def _refusing(self, message: Body) -> Iterator[None]:
        try:
            yield
        except (BadInput, Halt, Refused, StoreError) as error:
            self._client.refuse(message, str(error), show=message.get("command") not in QUIET)
        except Exception as error:  # a bug in one request is no reason to drop a run
            self._client.refuse(message, f"internal error in stepwell: {error!r}", show=True)
