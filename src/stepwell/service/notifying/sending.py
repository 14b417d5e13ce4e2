"""Delivery. Each service has a thread and a queue of its own, so one that is down delays nothing else."""

import logging
import queue
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from stepwell.engine.text import BadInput
from stepwell.service.notifying.messages import Message

if TYPE_CHECKING:
    from apprise import Apprise

MOST_WAITING = 500
PAUSES = (0, 2, 10)  # seconds before each try
LAST_CHANCE = 3.0  # seconds that a process gives its notifications when it exits

log = logging.getLogger(__name__)


class Sender:
    def __init__(self, urls: Sequence[str]) -> None:
        """Raises BadInput if Apprise does not take one."""
        self.channels = [_Channel(number, url) for number, url in enumerate(urls, 1)]

    def send(self, message: Message) -> None:
        for channel in self.channels:
            channel.put(message)

    def close(self) -> None:
        deadline = time.monotonic() + LAST_CHANCE
        for channel in self.channels:
            channel.put(None)
        for channel in self.channels:
            channel.join(max(deadline - time.monotonic(), 0))
            if channel.is_alive():
                log.warning("Notifications to %s were not all delivered.", channel.name)


class _Channel(threading.Thread):
    def __init__(self, number: int, url: str) -> None:
        self._apprise = _service(number, url)
        super().__init__(name=f"URL {number} ({url.partition(':')[0]})", daemon=True)  # the rest is a secret
        self._waiting: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._down = False
        self.start()

    def put(self, message: Message | None) -> None:
        if self._waiting.qsize() >= MOST_WAITING:
            with suppress(queue.Empty):
                self._waiting.get_nowait()  # the oldest is the least use
        self._waiting.put(message)

    def run(self) -> None:
        while (message := self._waiting.get()) is not None:
            # Once it is known to be down, a backlog is not tried three times over.
            delivered = any(self._attempt(message, pause) for pause in PAUSES[: 1 if self._down else None])
            if not delivered and not self._down:
                log.warning("Notifications to %s are failing.", self.name)
            self._down = not delivered

    def _attempt(self, message: Message, pause: float) -> bool:
        time.sleep(pause)
        return bool(self._apprise.notify(message.body, message.title, message.tone, body_format="text"))


def _service(number: int, url: str) -> "Apprise":
    from apprise import Apprise, AppriseAsset

    # Its own threads would be waited for at exit.
    apprise = Apprise(asset=AppriseAsset(app_id="stepwell", app_desc="stepwell", async_mode=False))
    if not apprise.add(url):
        raise BadInput(f"notify: URL {number} is not one that Apprise takes")
    return apprise
