"""The routes that lead to a run: the webhook and the search."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from stepwell.frontends.web.guard import WEBHOOK, Authenticated
from stepwell.frontends.web.replies import reply
from stepwell.frontends.web.shapes import Access, Shape
from stepwell.service.alerts.intake import Intake, Outcome
from stepwell.service.server import finding

router = APIRouter(tags=["Alerts and search"])


class Receipt(Shape):
    alert: str
    outcome: Outcome
    run: str | None
    reason: str = Field(description="Why it was ignored.")


class Receipts(Shape):
    alerts: list[Receipt]


class Match(Shape):
    file: str
    title: str
    excerpt: str


class Matches(Shape):
    matches: list[Match]


class LiveRun(Shape):
    id: str
    holder: str | None = Field(description="Who last moved it. Nobody has, if an alert started it.")
    text: str
    access: Access | None


class LiveRuns(Shape):
    runs: list[LiveRun]


class Alert(Shape):
    name: str
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str]
    heard: str


class Alerts(Shape):
    alerts: list[Alert] = Field(description="The first 200.")
    count: int
    firing: int


PAYLOAD: dict[str, Any] = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}


@router.post(WEBHOOK, response_model=Receipts, openapi_extra=PAYLOAD)
async def webhook(request: Request, caller: Authenticated) -> Response:
    """For Alertmanager and Grafana. It takes only the token under `[alerts]`, which no other route takes."""
    intake: Intake = request.app.state.intake
    return reply({"alerts": [each._asdict() for each in await intake.receive(caller, await request.body())]})


@router.get("/api/search", response_model=Matches)
async def search(words: str, caller: Authenticated, limit: Annotated[int, Query(ge=1, le=200)] = 20) -> Response:
    """The served folder's runbooks by title, alert name, text and commands, the best first."""
    return reply(await finding.search(caller, words, limit))


@router.get("/api/runbook/runs", response_model=LiveRuns)
async def runbook_runs(file: str, caller: Authenticated) -> Response:
    """Who has a live run of this runbook: the newest three."""
    return reply(finding.live_runs(caller, file))


@router.get("/api/runs/{run_id}/alerts", response_model=Alerts)
async def run_alerts(run_id: str, caller: Authenticated) -> Response:
    """The alert that started the run and those that joined it, each as it was last heard of."""
    return reply(await finding.alerts(caller, run_id))
