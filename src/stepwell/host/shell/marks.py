"""Picks a shell's messages out of a stream that also carries what commands print."""

from collections.abc import Callable

START, END = b"\x1e", b"\x1f"
MAX_MESSAGE_BYTES = 4096


class Marks:
    """A message is START, the mark, a space, text and END. Nothing else is delayed, unless it could begin one."""

    def __init__(self, mark: str, on_data: Callable[[bytes], None], on_message: Callable[[bytes], None]) -> None:
        self._opening = START + mark.encode() + b" "
        self._on_data = on_data
        self._on_message = on_message
        self._held = b""

    def feed(self, chunk: bytes) -> None:
        data, self._held = self._held + chunk, b""
        done = 0
        while (start := data.find(self._opening, done)) >= 0:
            end = data.find(END, start, start + MAX_MESSAGE_BYTES)
            if end < 0:
                break
            self._pass(data[done:start])
            self._on_message(data[start + len(self._opening) : end])
            done = end + 1
        if start < 0 or len(data) - start >= MAX_MESSAGE_BYTES:
            start = data.rfind(START, max(done, len(data) - len(self._opening)))
            if start < 0 or not self._opening.startswith(data[start:]):
                start = len(data)
        self._held = data[start:]
        self._pass(data[done:start])

    def _pass(self, data: bytes) -> None:
        if data:
            self._on_data(data)
