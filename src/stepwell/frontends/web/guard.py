"""What every request must pass before a route sees it. The server runs shell commands, so the default is no."""

from base64 import urlsafe_b64decode
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Security
from fastapi.security import HTTPBearer
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepwell.frontends.web.replies import TooLarge, refusal
from stepwell.service.errors import Forbidden, NotFound, RequestError, StoreError
from stepwell.service.server.workspace import Caller, Workspace

LARGEST_BODY = 4 * 2**20
MOST_DROPPED = 128 * 2**20
WEBHOOK = "/hooks/alerts"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = (
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
)


class Guard:
    def __init__(self, app: ASGIApp, workspace: Workspace, hosts: Collection[str]) -> None:
        self._app = app
        self._workspace = workspace
        self._hosts = {
            *LOOPBACK,
            urlsplit(workspace.config.public_url).hostname or LOOPBACK[0],
            *(host.lower() for host in hosts),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        try:
            receive = await self._admit(scope, receive)
        except (RequestError, StoreError) as error:
            await refusal(error)(scope, receive, send_marked)
        except ClientDisconnect:
            pass
        else:
            await self._in_turn(scope, receive, send_marked)

    async def _in_turn(self, scope: Scope, receive: Receive, send: Send) -> None:
        admission = self._workspace.registry.pacer.admission
        if scope.get("method") == "POST":
            with admission.moving():
                await self._app(scope, receive, send)
        else:
            await admission.turn_to_read(may_hold=self._workspace.registry.placement.owns_runs)
            await self._app(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive) -> Receive:
        headers = Headers(scope=scope)
        self._check_addresses(headers, scope["server"][0])
        is_webhook = (scope["type"], scope["path"]) == ("http", WEBHOOK)
        if not is_webhook and not scope["path"].startswith("/api/"):
            if scope["type"] == "websocket":
                raise NotFound("there is no WebSocket here")
            return receive
        scope["user"] = (Caller.sending_alerts if is_webhook else Caller.holding)(
            self._workspace, _token(scope, headers)
        )
        if scope.get("method") != "POST":
            return receive
        # No form can carry the token, so the body's declared type guards nothing, and `curl -d` declares it wrongly.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        return replaying([{"type": "http.request", "body": await _body(Request(scope, receive))}], receive)

    def _check_addresses(self, headers: Headers, own_address: str) -> None:
        """Another site may point its name here, or have the browser send here. The port may be a tunnel's."""
        host = headers.get("host", "").lower()
        try:
            name = None if "@" in host else urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        if name not in self._hosts and name != own_address:
            raise Forbidden("this server does not go by that name; see --allow-host", "Host")
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Forbidden("requests from other sites are refused", "Origin")


class _Admitted(HTTPBearer):
    """The guard has checked the token. This hands on its finding, and puts the scheme in the OpenAPI description."""

    async def __call__(self, request: Request) -> Any:  # type: ignore[override]
        return request.user


Authenticated = Annotated[Caller, Security(_Admitted(scheme_name="token"))]


def replaying(heard: list[Message], receive: Receive) -> Receive:
    """Gives these again, and then what is still to come."""

    async def replay() -> Message:
        return heard.pop(0) if heard else await receive()

    return replay


def _token(scope: Scope, headers: Headers) -> str:
    """A browser's WebSocket can set no header but its subprotocols, and a URL ends up in logs."""
    for offer in scope.get("subprotocols", ()):
        if offer.startswith("bearer."):
            with suppress(ValueError):
                return urlsafe_b64decode(offer.removeprefix("bearer.") + "==").decode()
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def _body(request: Request) -> bytes:
    """One that is too large is read on and dropped, since a client that is cut off while it sends sees no reply."""
    chunks, size, declared = [], 0, int(request.headers.get("content-length", 0))
    if declared <= (LARGEST_BODY if "expect" in request.headers else MOST_DROPPED):
        async for chunk in request.stream():
            if (size := size + len(chunk)) <= LARGEST_BODY:
                chunks.append(chunk)
            elif size > MOST_DROPPED:
                break
    if max(size, declared) > LARGEST_BODY:
        raise TooLarge(f"it is over the limit of {LARGEST_BODY // 2**20} MB", "body")
    return b"".join(chunks)
