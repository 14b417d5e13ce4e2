"""A client's socket. Nothing here waits, so no client can hold up another."""

import asyncio
import time
from collections import deque

from stepwell.moo.builtins.network import MAX_UNSENT_BYTES
from stepwell.moo.server.connections import Connection, Ends
from stepwell.moo.server.realm import ServerRealm

BATCH_BYTES = 2**15  # of output, that are gathered before the running task has ended
READ_BYTES = 2**14  # at a time, so that a flood cannot take a long turn
LINGER_SECONDS = 10  # for a closed connection's last output


class Client(asyncio.BufferedProtocol):
    transport: asyncio.Transport
    connection: Connection
    ends: Ends

    def __init__(self, server: ServerRealm, most_connections: int) -> None:
        self._server = server
        self._most_connections = most_connections
        self._buffer = bytearray(READ_BYTES)
        self._output: deque[bytes] = deque()
        self._size = 0
        self._lost = 0  # lines
        self._stalled = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport
        here, there = (transport.get_extra_info(name) or ("", 0) for name in ("sockname", "peername"))
        self.ends = Ends(*here[:2], *there[:2])
        self.connection = self._server.connect(self, time.time(), self._most_connections)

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
        return self._size + self.transport.get_write_buffer_size()

    def listen(self, wanted: bool) -> None:
        if wanted:
            self.transport.resume_reading()
        else:
            self.transport.pause_reading()

    def close(self) -> None:
        self._stalled = False
        self._write()
        self.transport.close()
        if self.transport.get_write_buffer_size():
            asyncio.get_running_loop().call_later(LINGER_SECONDS, self.transport.abort)

    def _write(self) -> None:
        if self._stalled or not self._output:
            return
        if self._lost:
            self._output.appendleft(
                b">> Network buffer overflow: %d lines of output to you have been lost <<\r\n" % self._lost
            )
        data = b"".join(self._output)
        self._output.clear()
        self._size = self._lost = 0
        if not self.transport.is_closing():
            self.transport.write(data)
