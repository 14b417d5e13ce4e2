"""A client's socket. Nothing here waits, so no client can hold up another."""

import asyncio
import socket
import time
from collections import deque

from stepwell.moo.runtime.connections import MAX_UNSENT_BYTES, Connection, Endpoints
from stepwell.moo.server.realm import ServerRealm

BATCH_BYTES = 2**15  # of output, that are gathered before the running task has ended
READ_BYTES = 2**14  # at a time, so that a flood cannot take a long turn
LINGER_SECONDS = 10  # for a closed connection's last output


class Client(asyncio.BufferedProtocol):
    """It can be written to at once, though asyncio takes a turn or two to take the socket over."""

    connection: Connection

    def __init__(self, server: ServerRealm, link: socket.socket) -> None:
        self._server = server
        self._transport: asyncio.Transport | None = None
        self._buffer = bytearray(READ_BYTES)
        self._output: deque[bytes] = deque()
        self._size = 0
        self._lost = 0  # lines
        self._stalled = self._closed = False
        try:
            self.endpoints = Endpoints(*link.getsockname()[:2], *link.getpeername()[:2])
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:  # it is gone already, as the first read will show
            self.endpoints = Endpoints("", 0, "", 0)
        self._adoption = asyncio.create_task(asyncio.get_running_loop().connect_accepted_socket(lambda: self, link))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport
        self._write()
        if self._closed:
            self.close()

    def get_buffer(self, sizehint: int) -> bytearray:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.connection.received(bytes(self._buffer[:nbytes]), time.time())

    def eof_received(self) -> bool:
        self.connection.ended()
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.disconnect(self.connection, "user_client_disconnected")

    def pause_writing(self) -> None:
        self._stalled = True

    def resume_writing(self) -> None:
        self._stalled = False
        self._write()

    def send(self, data: bytes, *, flush: bool = True) -> bool:
        while self._output and self._size + len(data) > MAX_UNSENT_BYTES and self._stalled:
            if not flush:
                return False
            self._size -= len(self._output.popleft())
            self._lost += 1
        if not self._output:
            asyncio.get_running_loop().call_soon(self._write)
        self._output.append(data)
        self._size += len(data)
        if self._size > BATCH_BYTES:
            self._write()
        return True

    def unsent(self) -> int:
        return self._size + (self._transport.get_write_buffer_size() if self._transport else 0)

    def set_reading(self, wanted: bool) -> None:
        if self._transport is not None:
            (self._transport.resume_reading if wanted else self._transport.pause_reading)()

    def close(self) -> None:
        self._stalled, self._closed = False, True
        if self._transport is not None:
            self._write()
            self._transport.close()
            if self._transport.get_write_buffer_size():
                asyncio.get_running_loop().call_later(LINGER_SECONDS, self._transport.abort)

    def _write(self) -> None:
        if self._stalled or not self._output or self._transport is None:
            return
        if self._lost:
            self._output.appendleft(
                b">> Network buffer overflow: %d lines of output to you have been lost <<\r\n" % self._lost
            )
        data = b"".join(self._output)
        self._output.clear()
        self._size = self._lost = 0
        if not self._transport.is_closing():
            self._transport.write(data)
