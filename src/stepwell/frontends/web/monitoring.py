"""/healthz and /metrics, and the timing of every other request."""

import time

from fastapi import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepwell.frontends.web.replies import reply
from stepwell.service.monitoring import Metrics, trouble
from stepwell.service.server.workspace import Workspace


class Monitoring:
    """It stands outside the guard: a prober has no token, and knows the server by whatever address it found."""

    def __init__(self, app: ASGIApp, workspace: Workspace) -> None:
        self._app = app
        self._workspace = workspace
        self._metrics = Metrics(workspace)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (response := self._own_response(scope["path"])):
            await response(scope, receive, send)
            return
        began = time.monotonic()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.count_request(route, message["status"], time.monotonic() - began)
            await send(message)

        await self._app(scope, receive, send_timed)

    def _own_response(self, path: str) -> Response | None:
        if path == "/healthz":
            reason = trouble(self._workspace)
            return reply({"status": reason or "ok"}, 503 if reason else 200)
        return Response(self._metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4) if path == "/metrics" else None
