"""The routes and the page, put together behind the guard."""

from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware import Middleware
from starlette.types import ASGIApp

from stepwell.frontends.web import alerts, executing, reading, sign_in, team, terminal
from stepwell.frontends.web.guard import Guard
from stepwell.frontends.web.monitoring import Monitoring
from stepwell.frontends.web.replies import EXPECTED, refusal
from stepwell.frontends.web.routing import Shortcut
from stepwell.service.alerts.intake import Intake
from stepwell.service.server.workspace import Workspace

STATIC = Path(__file__).with_name("static")


def create_app(workspace: Workspace, hosts: Collection[str], middleware: Sequence[Middleware] = ()) -> ASGIApp:
    app = FastAPI(
        title="stepwell",
        summary="Start runbooks and scripts, and step through them.",
        version=version("stepwell"),
        docs_url=None,  # both of its viewers load from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # or each request looks for an exporter
        middleware=[*middleware, Middleware(Shortcut, router=executing.router)],
        exception_handlers=dict.fromkeys(EXPECTED, _refuse),
    )
    # A router that is included is searched three times for each request, and the busiest are to be found first.
    routers = executing.router, reading.router, terminal.router, team.router, alerts.router, sign_in.routes(workspace)
    app.router.routes[:0] = (route for router in routers for route in router.routes)
    app.state.intake = Intake(workspace)
    app.add_api_route("/", _page, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    return Monitoring(Guard(app, workspace, hosts), workspace)


async def _page() -> Response:
    return FileResponse(STATIC / "index.html")


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal(error)
