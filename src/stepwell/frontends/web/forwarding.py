"""How a request reaches the worker that owns its run, whatever its route.

A server sends a request that names a run to that run's worker. Any other it serves itself, until the service raises
`Elsewhere`, and then it sends the whole request on. A worker that raises it replies 421, and the server tries again.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import aiohttp
import msgspec
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect
from yarl import URL

from stepwell.frontends.web.guard import HEADERS, replaying
from stepwell.frontends.web.replies import refusal
from stepwell.service.errors import NoWorker, StoreError
from stepwell.service.server.placement import Elsewhere
from stepwell.service.workers.front import Front, WorkerInfo
from stepwell.service.workers.links import BEAT_HEADER, GUESS_HEADER
from stepwell.service.workers.worker import Worker

# A stream of events stays here, so that it outlasts its run's moves from worker to worker.
RUN_IN_PATH = re.compile(r"/api/(?:execute/state|runs)/([0-9a-f]+)(?!/events$)(?:/|$)")
RUN_ID = re.compile(r"[0-9a-f]{1,64}")
MISDIRECTED = 421
MOST_HOPS = 40
HOP_SECONDS = 0.05  # before a worker is asked again for a run that it is just taking up, or letting go
NOT_PASSED = frozenset(
    {"connection", "content-length", "date", "expect", "host", "origin", "transfer-encoding", "upgrade", BEAT_HEADER}
    | {f"sec-websocket-{name}" for name in ("key", "version", "extensions", "protocol")}
    | {name.decode() for name, _ in HEADERS}
)
NO_ANSWER = "the worker that has this run does not answer, so nothing was done. Another will take it over shortly"
CUT_OFF = "the worker went away before it replied, so this may or may not have been done; look at the run's state"


class _Undelivered(Exception):
    """The worker did nothing for the request."""


class _Addressed(msgspec.Struct):
    execution_id: str


class Forwarding:
    """A server's middleware."""

    def __init__(self, app: ASGIApp, front: Front) -> None:
        self._app = app
        self._front = front

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        heard: list[Message] = []

        async def hear() -> Message:
            if (message := await receive())["type"] in ("http.request", "websocket.connect"):
                heard.append(message)
            return message

        def from_start() -> Receive:
            return replaying(list(heard), hear)

        try:
            run_id = await _named_run(scope, from_start())
            if (guess := self._front.last_owner(run_id)) is not None:
                with suppress(Elsewhere, _Undelivered):
                    return await self._relay(guess, scope, from_start(), send, guessed=run_id)
            await self._route(Elsewhere(run_id=run_id), scope, from_start, send)
        except (NoWorker, StoreError) as error:
            await refusal(error)(scope, receive, send)

    async def _route(self, wanted: Elsewhere, scope: Scope, from_start: Callable[[], Receive], send: Send) -> None:
        named, passed_over = wanted.run_id, defaultdict[str, set[str]](set)  # by label
        for _ in range(MOST_HOPS):
            if wanted.label:
                worker: WorkerInfo | None = self._front.choose(wanted.label, passed_over[wanted.label], named)
            else:
                worker = self._front.owner(wanted.run_id) if wanted.run_id else None
            try:
                if worker is None:
                    return await self._app(scope, from_start(), send)
                return await self._relay(worker, scope, from_start(), send)
            except Elsewhere as elsewhere:
                if worker and elsewhere.label:
                    passed_over[elsewhere.label].add(worker.id)
                elif elsewhere.run_id == wanted.run_id != "":
                    await asyncio.sleep(HOP_SECONDS)
                wanted = elsewhere
            except _Undelivered:
                if worker and wanted.label:
                    passed_over[wanted.label].add(worker.id)
                elif scope.get("method") == "GET":  # the store has all but the open question
                    wanted = Elsewhere()
                else:
                    break
        raise NoWorker(NO_ANSWER)

    async def _relay(self, worker: WorkerInfo, scope: Scope, receive: Receive, send: Send, guessed: str = "") -> None:
        session, caller = self._front.links.to(worker), scope.get("user")
        headers = {name: value for name, value in Headers(scope=scope).items() if name not in NOT_PASSED}
        headers |= self._front.headers(worker, caller and caller.token) | {GUESS_HEADER: guessed}
        path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
        url = URL.build(path=path, query_string=query, encoded=True)
        try:
            if scope["type"] == "websocket":
                return await _relay_socket(session, url, headers, WebSocket(scope, receive, send))
            body = await Request(scope, receive).body()
            response = await session.request(
                scope["method"], url, headers=headers, data=body or None, allow_redirects=False
            )
            async with response:
                return await (await _reply_from(response))(scope, receive, send)
        except (aiohttp.ClientConnectorError, aiohttp.ServerFingerprintMismatch, aiohttp.ConnectionTimeoutError):
            raise _Undelivered from None
        except aiohttp.ClientError:
            raise (_Undelivered() if scope.get("method", "GET") == "GET" else NoWorker(CUT_OFF)) from None


class Receiving:
    """A worker's middleware."""

    def __init__(self, app: ASGIApp, worker: Worker) -> None:
        self._app = app
        self._worker = worker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        beat, guessed = map(Headers(scope=scope).get, (BEAT_HEADER, GUESS_HEADER))
        try:
            if (beat and not self._worker.is_recent(beat)) or (guessed and not self._worker.has(guessed)):
                raise Elsewhere
            await self._app(scope, receive, send)
        except Elsewhere as elsewhere:
            await Response(msgspec.json.encode([elsewhere.label, elsewhere.run_id]), MISDIRECTED)(scope, receive, send)


async def _named_run(scope: Scope, receive: Receive) -> str:
    if "user" not in scope:  # the guard has then not bounded its body
        return ""
    if found := RUN_IN_PATH.match(scope["path"]):
        return found[1]
    if scope.get("method") == "POST":
        with suppress(ValueError, RecursionError, msgspec.MsgspecError):
            named = msgspec.json.decode(await Request(scope, receive).body(), type=_Addressed).execution_id
            return named if RUN_ID.fullmatch(named) else ""
    return ""


async def _reply_from(response: aiohttp.ClientResponse) -> Response:
    if response.status == MISDIRECTED:
        label, run_id = msgspec.json.decode(await response.read())
        raise Elsewhere(label, run_id) if label or run_id else _Undelivered
    headers = {name: value for name, value in response.headers.items() if name.lower() not in NOT_PASSED}
    if response.content_length is not None:
        return Response(await response.read(), response.status, headers)

    async def chunks() -> AsyncIterator[bytes]:
        try:
            async for chunk in response.content.iter_any():
                yield chunk
        except aiohttp.ClientError as error:  # too late for another reply, and a part must not pass for the whole
            raise ConnectionAbortedError(CUT_OFF) from error

    return StreamingResponse(chunks(), response.status, headers)


async def _relay_socket(session: aiohttp.ClientSession, url: URL, headers: dict[str, str], near: WebSocket) -> None:
    protocols = [each for each in near.scope["subprotocols"] if not each.startswith("bearer.")]
    try:
        far = await session.ws_connect(url, headers=headers, protocols=protocols)
    except aiohttp.WSServerHandshakeError as error:
        if error.status == MISDIRECTED:
            raise _Undelivered from None
        return await near.send_denial_response(Response(status_code=error.status))

    async def outward() -> None:
        while (message := await near.receive())["type"] == "websocket.receive":
            data = message.get("bytes")
            await (far.send_str(message["text"]) if data is None else far.send_bytes(data))

    async def inward() -> None:
        while (message := await far.receive()).type in (aiohttp.WSMsgType.BINARY, aiohttp.WSMsgType.TEXT):
            await (near.send_bytes if message.type == aiohttp.WSMsgType.BINARY else near.send_text)(message.data)
        closed = message.type == aiohttp.WSMsgType.CLOSE and message.data
        await (near.close(message.data, message.extra) if closed else near.close(aiohttp.WSCloseCode.SERVICE_RESTART))

    async with far:
        await near.accept(far.protocol)
        halves = [asyncio.create_task(outward()), asyncio.create_task(inward())]
        try:
            with suppress(WebSocketDisconnect, aiohttp.ClientError):
                await next(asyncio.as_completed(halves))
        finally:
            for half in halves:
                half.cancel()
            await asyncio.gather(*halves, return_exceptions=True)
