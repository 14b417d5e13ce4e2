"""What every request must pass before a route sees it. The server runs shell commands, so the default is no."""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepwell.frontends.web.replies import Rejected, refusal
from stepwell.frontends.web.site import Site, Visit
from stepwell.store import StoreError

LARGEST_BODY = 4 * 2**20
MOST_DROPPED = 128 * 2**20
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
    def __init__(self, app: ASGIApp, site: Site, hosts: Collection[str]) -> None:
        self._app = app
        self._site = site
        self._hosts = {*LOOPBACK, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        async def send_synced(message: Message) -> None:
            if message["type"] == "http.response.start":
                with suppress(StoreError):  # what was asked has been done; the run's next command will not start
                    await self._site.store.database.synced()
            await send_marked(message)

        try:
            receive = await self._admit(scope, receive)
        except (Rejected, StoreError) as error:
            await refusal(error)(scope, receive, send_marked)
        except ClientDisconnect:
            pass
        else:
            await self._app(scope, receive, send_synced if scope["method"] == "POST" else send_marked)

    async def _admit(self, scope: Scope, receive: Receive) -> Receive:
        headers = Headers(scope=scope)
        self._check_addresses(headers, scope["server"][0])
        if not scope["path"].startswith("/api/"):
            return receive
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        scope["user"] = Visit(self._site, self._site.holder(token), token)
        if scope["method"] != "POST":
            return receive
        # No form can carry the token, so the body's declared type guards nothing, and `curl -d` declares it wrongly.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        waiting: list[Message] = [{"type": "http.request", "body": await _body(Request(scope, receive))}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay

    def _check_addresses(self, headers: Headers, own_address: str) -> None:
        """Another site may point its name here, or have the browser send here. The port may be a tunnel's."""
        host = headers.get("host", "").lower()
        try:
            name = None if "@" in host else urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        if name not in self._hosts and name != own_address:
            raise Rejected(403, "this server does not go by that name; see --allow-host", "Host")
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Rejected(403, "requests from other sites are refused", "Origin")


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
        raise Rejected(413, f"it is over the limit of {LARGEST_BODY // 2**20} MB", "body")
    return b"".join(chunks)
