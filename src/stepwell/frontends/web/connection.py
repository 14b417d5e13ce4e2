"""HTTP through uvicorn's fast parser, which by itself would keep headers of any length."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LONGEST_HEADERS = 64 * 2**10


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

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)
