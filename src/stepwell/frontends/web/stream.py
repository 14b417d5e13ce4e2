"""A run's feed as server-sent events."""

import time
from collections.abc import AsyncIterator

from stepwell.frontends.web.replies import EXPECTED, escaped
from stepwell.service.server.feed import Event

HEARTBEAT = 15.0  # seconds: proxies drop a silent connection


async def stream(feed: AsyncIterator[list[Event]]) -> AsyncIterator[str]:
    spoke = 0.0
    try:
        async for events in feed:
            if events or time.monotonic() - spoke > HEARTBEAT:
                spoke = time.monotonic()
                yield "".join(map(_framed, events)) or ":\n\n"
    except EXPECTED as error:
        yield _framed(Event("error", {"detail": str(error)}))


def _framed(event: Event) -> str:
    """In ASCII, since some clients take U+2028 and its like for the end of a line."""
    return (f"id: {event.seq}\n" if event.seq else "") + f"event: {event.name}\ndata: {escaped(event.data)}\n\n"
