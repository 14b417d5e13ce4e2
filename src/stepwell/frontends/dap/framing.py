"""Messages to bytes and back. There is no I/O here."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

LONGEST_HEADER = 4 * 2**10
LONGEST_MESSAGE = 16 * 2**20
HEADER_END = re.compile(rb"\r?\n\r?\n")
LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,18})[ \t]*(?:\r?\n|\Z)", re.IGNORECASE)
SURROGATE = re.compile("[\ud800-\udfff]")


class Unreadable(NamedTuple):
    reason: str


def framed(message: dict[str, Any]) -> bytes:
    body = SURROGATE.sub("\ufffd", json.dumps(message, ensure_ascii=False)).encode()  # output need not be UTF-8
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Reader:
    """After bytes that are no message it goes on at the next header. JSON holds no blank line that could forge one."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None  # of the body that comes next

    def feed(self, data: bytes) -> Iterator[dict[str, Any] | Unreadable]:
        """No data means that the input has ended."""
        self._buffer += data
        while True:
            if self._length is not None:
                if len(self._buffer) < self._length:
                    break
                body, self._length = self._take(self._length), None
                yield _parsed(body)
            elif end := HEADER_END.search(self._buffer):
                if fault := self._read_header(self._take(end.end())):
                    yield fault
            else:
                del self._buffer[:-LONGEST_HEADER]
                break
        if not data and (self._length is not None or self._buffer.strip()):
            yield Unreadable("the input ended in the middle of a message")

    def _read_header(self, header: bytes) -> Unreadable | None:
        lengths = LENGTH.findall(header[-LONGEST_HEADER:])
        if not lengths:
            return Unreadable("a message needs a Content-Length header with a number") if header.strip() else None
        if int(lengths[-1]) > LONGEST_MESSAGE:
            return Unreadable(f"the message is over the limit of {LONGEST_MESSAGE // 2**20} MB")
        self._length = int(lengths[-1])
        return None

    def _take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken


def _parsed(body: bytes) -> dict[str, Any] | Unreadable:
    try:
        message = json.loads(body.decode())
    except (ValueError, RecursionError) as error:
        return Unreadable(f"the message is not valid JSON in UTF-8: {error}")
    return message if isinstance(message, dict) else Unreadable("a message must be a JSON object")
