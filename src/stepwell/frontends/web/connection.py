"""HTTP through uvicorn's fast parser, which by itself would keep headers of any length, and reply in two packets."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LONGEST_HEADERS = 64 * 2**10


class _Reply:
    """The transport of one reply. If that has a known length, its headers go out with the start of its body."""

    def __init__(self, transport: asyncio.Transport, has_body: bool) -> None:
        self._transport = transport
        self._is_first = has_body
        self._headers = b""

    def write(self, data: bytes) -> None:
        is_first, self._is_first = self._is_first, False
        if is_first and b"\r\ncontent-length: " in data:
            self._headers = data
        else:
            data, self._headers = self._headers + data, b""
            self._transport.write(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    _held = 0  # bytes of headers, or of trailers, that have yet to end

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        super().data_received(data)
        if self._held > LONGEST_HEADERS and not self.transport.is_closing():
            self.send_400_response(f"The headers are over the limit of {LONGEST_HEADERS // 2**10} KB.")

    def on_headers_complete(self) -> None:
        self._held = 0
        super().on_headers_complete()
        if self.cycle is not None and self.cycle.scope is self.scope:  # an upgrade has none
            self.cycle.transport = cast(asyncio.Transport, _Reply(self.transport, self.scope["method"] != "HEAD"))

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)
