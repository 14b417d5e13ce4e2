"""The WebSocket of a command's terminal. Output and keys are binary messages, and the rest is JSON."""

import asyncio
from contextlib import suppress
from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Path, Query, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, NonNegativeInt, ValidationError

from stepwell.frontends.web.reading import LAST
from stepwell.frontends.web.replies import EXPECTED, refusal
from stepwell.service.errors import Invalid, RequestError
from stepwell.service.server import attaching
from stepwell.service.server.workspace import Caller

PROTOCOL = "stepwell.terminal"
WINDOW = 2**18  # bytes that may be on their way: a browser takes all that it is sent, however slowly it draws
ENDED, WITHDRAWN = 1000, 1008

router = APIRouter()


class _Message(BaseModel, extra="forbid", strict=True):
    size: tuple[int, int] | None = None
    drawn: NonNegativeInt = 0  # bytes of output that the client has dealt with, since it last said so


@router.websocket("/api/runs/{run_id}/terminal/{terminal_id}")
async def terminal(
    socket: WebSocket,
    run_id: str,
    terminal_id: Annotated[int, Path(ge=0, le=LAST)],
    offset: Annotated[int, Query(ge=0, le=LAST)] = 0,
) -> None:
    caller: Caller = socket.user
    try:
        caller.run(run_id)
    except EXPECTED as error:  # in place of the handshake, with its usual status
        await socket.send_denial_response(refusal(error))
        return
    await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
    attachment = _Attachment(socket, caller, run_id, terminal_id, offset)
    halves = [asyncio.create_task(attachment.send()), asyncio.create_task(attachment.receive())]
    try:
        with suppress(WebSocketDisconnect):
            await next(asyncio.as_completed(halves))
    finally:
        for half in halves:
            half.cancel()
        await asyncio.gather(*halves, return_exceptions=True)


class _Attachment:
    """One client's connection to one command's terminal."""

    def __init__(self, socket: WebSocket, caller: Caller, run_id: str, terminal_id: int, offset: int) -> None:
        self._socket = socket
        self._address = caller, run_id, terminal_id
        self._client = uuid4().hex
        self._offset = offset
        self._undrawn = 0
        self._progress = asyncio.Event()

    async def send(self) -> None:
        size = None
        try:
            while chunk := await attaching.read(*self._address, self._offset, size):
                if self._undrawn > WINDOW:
                    self._progress.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._progress.wait(), attaching.LONGEST_WAIT)
                    continue
                if (chunk.start, chunk.size) != (self._offset, size):
                    about = {"size": chunk.size, "answered": chunk.answered, "modes": chunk.modes}
                    await self._socket.send_json({"offset": chunk.start, **about})
                self._offset, size = chunk.start + len(chunk.data), chunk.size
                self._undrawn += len(chunk.data)
                if chunk.data:
                    await self._socket.send_bytes(chunk.data)
        except EXPECTED as error:
            await self._socket.close(WITHDRAWN, str(error).encode()[:120].decode(errors="ignore"))
        else:
            await self._socket.close(ENDED)

    async def receive(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            try:
                if (keys := message.get("bytes")) is not None:
                    attaching.type_keys(*self._address, self._client, keys)
                else:
                    self._obey(message["text"])
            except RequestError as error:
                await self._socket.send_json({"refused": str(error)})

    def _obey(self, text: str) -> None:
        try:
            message = _Message.model_validate_json(text)
        except ValidationError:
            raise Invalid('send keys as binary, or else {"size": [ROWS, COLUMNS]} or {"drawn": BYTES}') from None
        self._undrawn -= message.drawn
        self._progress.set()
        if message.size is not None:
            attaching.resize(*self._address, self._client, *message.size)
