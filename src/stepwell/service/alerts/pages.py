"""The served page for each alert. Any look-up goes through the whole folder, so a storm's requests share them."""

import asyncio
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from stepwell.service.finding import Index
from stepwell.service.finding.lookup import Page, page_for, runbook_url
from stepwell.store.events import Alerted

FRESH_SECONDS = 5.0  # for which a page that was found is not looked for again

Key = tuple[str, str]  # an alert's name and its URL


class PageFinder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._turn = asyncio.Lock()
        self._wanted: set[Key] = set()
        self._found: dict[Key, tuple[float, Page | None]] = {}  # with when the look-up began

    async def find(self, alerts: Iterable[Alerted]) -> dict[Key, Page | None]:
        asked, keys = time.monotonic(), set(map(key_of, alerts))
        self._wanted |= keys
        async with self._turn:
            if not all(self._will_do(key, asked) for key in keys):
                wanted, self._wanted, began = self._wanted | keys, set(), time.monotonic()
                kept = {key: found for key, found in self._found.items() if found[0] > asked - FRESH_SECONDS}
                pages = await asyncio.to_thread(self._look_up, wanted)
                self._found = kept | {key: (began, page) for key, page in pages.items()}
            return {key: self._found[key][1] for key in keys}

    def _will_do(self, key: Key, asked: float) -> bool:
        began, page = self._found.get(key, (0.0, None))
        return began >= (asked - FRESH_SECONDS if page else asked)

    def _look_up(self, keys: Collection[Key]) -> dict[Key, Page | None]:
        with Index(self._root) as index:
            return {key: page_for(index, *key) for key in keys}


def key_of(alert: Alerted) -> Key:
    return alert.name, runbook_url(alert.annotations)
