"""The routes for approvals and tokens."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from stepwell.frontends.web import shapes
from stepwell.frontends.web.bodies import Body, Text
from stepwell.frontends.web.guard import Authenticated
from stepwell.frontends.web.replies import reply
from stepwell.service.access.tokens import LONGEST_LABEL, MOST_DAYS, USUAL_DAYS
from stepwell.service.server import driving, team

router = APIRouter(prefix="/api", tags=["The team"])


class Verdict(Body):
    approval: str = Field(description="Of the open question. It stands for the command, its values and its target.")
    verdict: Literal["approve", "refuse"]
    comment: Text = Field("", max_length=1000)


class NewToken(Body):
    label: Text = Field("", max_length=LONGEST_LABEL, description="What it is for.")
    days: float = Field(USUAL_DAYS, gt=0, le=MOST_DAYS)


class Approval(shapes.Shape):
    approval: str
    command: str
    where: str = Field(description="The commands that lead to its target. Empty for the server's own machine.")
    directory: str
    values: dict[str, str] = Field(description="The variables, functions and aliases that the command depends on.")
    requester: str
    may_decide: bool
    run: dict[str, Any]


class Approvals(shapes.Shape):
    approvals: list[Approval]


class Token(shapes.Shape):
    id: str
    user: str
    label: str
    session: bool = Field(description="It came of a sign-in.")
    created: str
    expires: str
    expired: bool


class Tokens(shapes.Shape):
    tokens: list[Token]


class IssuedToken(Token):
    token: str = Field(description="In this reply alone.")


@router.get("/approvals", response_model=Approvals)
async def approvals(caller: Authenticated) -> Response:
    """The commands that await a second person, in the runs that you may see."""
    return reply(team.approvals(caller))


@router.post("/runs/{run_id}/approval", response_model=shapes.Snapshot)
async def decide(run_id: str, body: Verdict, caller: Authenticated) -> Response:
    """Approve or refuse the command that a teammate's run is waiting with. An approved one starts at once."""
    return reply(await driving.decide(caller, run_id, body.approval, body.verdict == "approve", body.comment))


@router.get("/tokens", response_model=Tokens)
async def tokens(caller: Authenticated) -> Response:
    """Yours, or for an admin of the served folder everyone's."""
    return reply(team.list_tokens(caller))


@router.post("/tokens", response_model=IssuedToken)
async def issue_token(body: NewToken, caller: Authenticated) -> Response:
    """A personal token, for someone who has signed in."""
    return reply(team.issue_token(caller, body.label, body.days))


@router.delete("/tokens/{token_id}", response_model=Token)
async def revoke_token(token_id: str, caller: Authenticated) -> Response:
    """Revoke a token, or end a session."""
    return reply(team.revoke_token(caller, token_id))


@router.delete("/session", response_model=shapes.Shape)
async def sign_out(caller: Authenticated) -> Response:
    """End the session that this request's token belongs to."""
    return reply(team.sign_out(caller))
