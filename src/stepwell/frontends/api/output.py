"""Collects what a run's steps print."""

from collections import deque
from contextlib import suppress
from typing import TextIO

from stepwell.service.events import Printed, Record, Wrote

KEPT = 16 * 2**20  # characters, at the end


class Output:
    def __init__(self, echo: TextIO | None) -> None:
        self._echo = echo
        self._pieces: deque[str] = deque()
        self._size = 0

    def __call__(self, record: Record) -> None:
        if not isinstance(event := record.event, Wrote | Printed):
            return
        self._pieces.append(event.text)
        self._size += len(event.text)
        while self._size - len(self._pieces[0]) >= KEPT:
            self._size -= len(self._pieces.popleft())
        if self._echo is not None:
            with suppress(OSError, ValueError):  # a reader that has gone away is no reason to stop halfway
                self._echo.write(_mended(event.text))
                self._echo.flush()

    @property
    def text(self) -> str:
        return _mended("".join(tuple(self._pieces))[-KEPT:])

    def clear(self) -> None:
        self._pieces.clear()
        self._size = 0


def _mended(text: str) -> str:
    """Bytes that were not UTF-8 stand as lone surrogates, which `print` would refuse."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
