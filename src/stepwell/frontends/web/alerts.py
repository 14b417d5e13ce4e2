"""The routes that lead to a run: the webhook and the search."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from stepwell.frontends.web import shapes
from stepwell.frontends.web.guard import WEBHOOK, Authenticated
from stepwell.frontends.web.replies import reply
from stepwell.frontends.web.routing import documented
from stepwell.service.alerts.intake import Intake
from stepwell.service.server import finding

router = documented("Alerts and search")

PAYLOAD: dict[str, Any] = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}


@router.post(WEBHOOK, response_model=shapes.Receipts, openapi_extra=PAYLOAD)
async def webhook(request: Request, caller: Authenticated) -> Response:
    """For Alertmanager and Grafana. It takes only the token under `[alerts]`, which no other route takes."""
    intake: Intake = request.app.state.intake
    return reply({"alerts": [each._asdict() for each in await intake.receive(caller, await request.body())]})


@router.get("/api/search", response_model=shapes.Matches)
async def search(words: str, caller: Authenticated, limit: Annotated[int, Query(ge=1, le=200)] = 20) -> Response:
    """The served folder's runbooks by title, alert name, text and commands, the best first."""
    return reply(await finding.search(caller, words, limit))


@router.get("/api/runbook/runs", response_model=shapes.LiveRuns)
async def runbook_runs(file: str, caller: Authenticated) -> Response:
    """Who has a live run of this runbook: the newest three."""
    return reply(finding.live_runs(caller, file))


@router.get("/api/runs/{run_id}/alerts", response_model=shapes.Alerts)
async def run_alerts(run_id: str, caller: Authenticated) -> Response:
    """The alert that started the run and those that joined it, each as it was last heard of."""
    return reply(await finding.alerts(caller, run_id))
