"""The routes for approvals and tokens."""

from fastapi import Response

from stepwell.frontends.web import bodies, shapes
from stepwell.frontends.web.guard import Authenticated
from stepwell.frontends.web.replies import reply
from stepwell.frontends.web.routing import documented
from stepwell.service.server import driving, team

router = documented("The team", "/api")


@router.get("/approvals", response_model=shapes.Approvals)
async def approvals(caller: Authenticated) -> Response:
    """The commands that await a second person, in the runs that you may see."""
    return reply(team.approvals(caller))


@router.post("/runs/{run_id}/approval", response_model=shapes.Snapshot)
async def decide(run_id: str, body: bodies.Verdict, caller: Authenticated) -> Response:
    """Approve or refuse the command that a teammate's run is waiting with. An approved one starts at once."""
    return reply(await driving.decide(caller, run_id, body.approval, body.verdict == "approve", body.comment))


@router.get("/tokens", response_model=shapes.Tokens)
async def tokens(caller: Authenticated) -> Response:
    """Yours, or for an admin of the served folder everyone's."""
    return reply(team.list_tokens(caller))


@router.post("/tokens", response_model=shapes.IssuedToken)
async def issue_token(body: bodies.NewToken, caller: Authenticated) -> Response:
    """A personal token, for someone who has signed in."""
    return reply(team.issue_token(caller, body.label, body.days))


@router.delete("/tokens/{token_id}", response_model=shapes.Token)
async def revoke_token(token_id: str, caller: Authenticated) -> Response:
    """Revoke a token, or end a session."""
    return reply(team.revoke_token(caller, token_id))


@router.delete("/session", response_model=shapes.Shape)
async def sign_out(caller: Authenticated) -> Response:
    """End the session that this request's token belongs to."""
    return reply(team.sign_out(caller))
