"""The HTTP client under each provider's SDK: what may leave with a request, and a record of the exchange."""

import json
import time
from typing import Any

import httpx2

from stepwell.host.models.choice import Endpoint

CONNECT_SECONDS = 10.0
CONVERSATION_FIELDS = ("messages", "input", "contents")


class Transport:
    """The connection of one call."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._url: httpx2.URL | None = None
        self._began = 0.0
        self.body: dict[str, Any] = {}  # of the request, once it is on its way
        self.status: int | None = None
        # The time between reads is what counts as silence, so that keep-alive events are heard.
        self.timeout = httpx2.Timeout(endpoint.timeout, connect=min(endpoint.timeout, CONNECT_SECONDS), pool=None)
        self.client = httpx2.AsyncClient(
            timeout=self.timeout,
            follow_redirects=False,  # a key in any header but Authorization would follow too
            event_hooks={"request": [self._on_request], "response": [self._on_response]},
        )

    def exchange(self) -> str:
        """The request and its outcome as JSON. It has no headers, which hold keys, and no copy of the conversation."""
        if self._url is None:
            return ""
        body = {key: f"({len(item)} items)" if key in CONVERSATION_FIELDS else item for key, item in self.body.items()}
        request = {"method": "POST", "url": str(self._url.copy_with(userinfo=b"", query=None)), "body": body}
        timing = {"duration_ms": round((time.monotonic() - self._began) * 1000)}
        return json.dumps({"http_request": request, "http_response": {"status_code": self.status}, "timing": timing})

    async def _on_request(self, request: httpx2.Request) -> None:
        request.extensions["timeout"] = self.timeout.as_dict()
        # Google's client passes its timeout on as a deadline for the whole reply.
        request.headers.pop("x-server-timeout", None)
        if not self._endpoint.hosted:
            request.headers = self._bare_headers(request)
        if request.method == "POST":
            self._url, self._began, self.body = request.url, time.monotonic(), json.loads(await request.aread())

    async def _on_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code

    def _bare_headers(self, request: httpx2.Request) -> httpx2.Headers:
        """The headers for a server that is not the provider's.

        Each SDK adds what the environment holds for its provider: organisation, project, custom headers. So the
        headers are built afresh, which also keeps out whatever a later SDK comes to read.
        """
        headers = httpx2.Headers({"host": request.url.netloc.decode(), "content-type": "application/json"})
        headers["user-agent"] = "stepwell"
        protocol = self._endpoint.provider.protocol
        kept = ["content-length", *["anthropic-version"] * (protocol == "anthropic")]
        if key := self._endpoint.key:
            if protocol != "google":
                headers["authorization"] = f"Bearer {key.value}"
            if name := {"anthropic": "x-api-key", "google": "x-goog-api-key"}.get(protocol):
                headers[name] = key.value
        if request.url.userinfo:  # the client has made a Basic header of it
            kept.append("authorization")
        headers.update({name: request.headers[name] for name in kept if name in request.headers})
        return headers
