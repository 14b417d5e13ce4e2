"""Managing a server's users and their tokens, for whoever can open its store."""

from collections.abc import Sequence
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.service.access import tokens
from stepwell.service.access.names import check_name
from stepwell.store import Store
from stepwell.store.events import timestamp
from stepwell.store.users import User, Users


def add(name: str, groups: Sequence[str], days: float) -> tuple[dict[str, Any], str]:
    """Their first token, and its text."""
    check_name(name)
    if not (users := Users(Store())).add(name, groups):
        raise BadInput(f"there already is a user {name}; 'stepwell user token {name}' makes them a new token")
    token, text = tokens.issue(users, name, days=days)
    return tokens.view(token), text


def issue_token(name: str, label: str, days: float) -> tuple[dict[str, Any], str]:
    users = Users(Store())
    token, text = tokens.issue(users, _user(users, name).name, label, days)
    return tokens.view(token), text


def revoke_token(token_id: str) -> dict[str, Any]:
    users = Users(Store())
    if (token := next((each for each in users.tokens() if each.id == token_id), None)) is None:
        raise BadInput(f"there is no token {token_id}; 'stepwell user list' lists them")
    users.revoke(token)
    return tokens.view(token)


def set_groups(name: str, groups: Sequence[str]) -> None:
    users = Users(Store())
    if _user(users, name).subject:
        raise BadInput(f"{name} signs in, so their groups are the provider's to say")
    users.set_groups(name, groups)


def remove(name: str) -> None:
    users = Users(Store())
    users.remove(_user(users, name).name)


def listed() -> list[dict[str, Any]]:
    """Each with their personal tokens."""
    users = Users(Store())
    personal = [tokens.view(token) for token in users.tokens() if not token.is_session]
    return [
        {"name": name, "added": timestamp(added), "groups": groups, "signs_in": bool(subject)}
        | {"tokens": [token for token in personal if token["user"] == name]}
        for name, added, groups, subject in users.all()
    ]


def _user(users: Users, name: str) -> User:
    if (user := users.named(name)) is None:
        raise BadInput(f"there is no user {name}; 'stepwell user list' lists them")
    return user
