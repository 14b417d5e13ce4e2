"""What a user sees of the team on a server: the commands that await approval, and tokens."""

from typing import Any

from stepwell.debugger.questions import approval_view
from stepwell.engine.text import visible
from stepwell.runtime.secrets.vault import map_text
from stepwell.service.access import tokens
from stepwell.service.errors import Forbidden, NotFound, blaming
from stepwell.service.server.workspace import Caller
from stepwell.store.events import timestamp
from stepwell.store.users import Token


def approvals(caller: Caller) -> dict[str, Any]:
    """Those of the runs that they may see, oldest first."""
    found = []
    for run_id, since, asked in caller.workspace.approvals.all():
        if (info := caller.workspace.registry.find(run_id)) and caller.access(info):
            facts = {"since": timestamp(since), "may_decide": caller.may_decide(info, asked.involved)}
            found.append(map_text(approval_view(asked), visible, visible) | facts | {"run": caller.summary(info)})
    return {"approvals": found}


def list_tokens(caller: Caller) -> dict[str, Any]:
    return {"tokens": [tokens.view(token) for token in _managed(caller)]}


def issue_token(caller: Caller, label: str, days: float) -> dict[str, Any]:
    """Only after a sign-in: a token that could make another would never expire."""
    if not caller.signed_in:
        raise Forbidden("a token cannot make another: sign in, or ask for 'stepwell user token'", "Authorization")
    with blaming("body"):
        token, text = tokens.issue(caller.workspace.users, caller.user, label, days)
    return tokens.view(token) | {"token": text}


def revoke_token(caller: Caller, token_id: str) -> dict[str, Any]:
    if (token := next((each for each in _managed(caller) if each.id == token_id), None)) is None:
        raise NotFound("there is no such token", "id")
    caller.workspace.users.revoke(token)
    return tokens.view(token)


def sign_out(caller: Caller) -> dict[str, Any]:
    """Ends a session. A personal token stays good."""
    if caller.signed_in and (held := caller.workspace.users.holding(caller.token)):
        caller.workspace.users.revoke(held[0])
    return {}


def _managed(caller: Caller) -> list[Token]:
    """Their own, or for an admin of the served folder everyone's."""
    is_admin = caller.may("admin", "")
    return [token for token in caller.workspace.users.tokens() if is_admin or token.holder == caller.user]
