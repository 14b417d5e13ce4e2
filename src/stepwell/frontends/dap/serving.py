"""The process around an adapter: its streams and signals."""

import asyncio
import logging
import os
import signal
import threading
from contextlib import suppress
from typing import BinaryIO

from stepwell.frontends.dap.adapter import Adapter
from stepwell.frontends.dap.client import Client
from stepwell.frontends.dap.dispatch import Dispatcher
from stepwell.frontends.dap.framing import Reader


def serve() -> None:
    logging.getLogger("asyncio").setLevel(logging.ERROR)  # it warns of a shell that was stopped while it started
    asyncio.run(_serve(*_take_streams()))


def _take_streams() -> tuple[int, BinaryIO]:
    """The protocol moves to descriptors that no child inherits. A stray read gets nothing; a stray print, stderr."""
    incoming, outgoing = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    os.set_blocking(incoming, True)
    os.set_blocking(outgoing, True)
    return incoming, os.fdopen(outgoing, "wb", buffering=0)


async def _serve(incoming: int, outgoing: BinaryIO) -> None:
    loop, chunks = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        """On a thread, since stdin may be a file, and must drain while a write to the editor waits."""
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                while chunk := os.read(incoming, 2**16):
                    loop.call_soon_threadsafe(chunks.put_nowait, chunk)
            loop.call_soon_threadsafe(chunks.put_nowait, b"")

    def write(data: bytes) -> None:
        try:
            while data:
                data = data[outgoing.write(data) :]
        except OSError:
            chunks.put_nowait(b"")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, chunks.put_nowait, b"")
    threading.Thread(target=read, daemon=True).start()
    client, reader = Client(write), Reader()
    dispatcher = Dispatcher(client, Adapter(client))
    try:
        while True:
            chunk = await chunks.get()
            for message in reader.feed(chunk):
                if not await dispatcher.take(message):
                    return
            if not chunk:
                return
    finally:
        await dispatcher.close()
