"""Teammates, who have tokens of their own for the server."""

from stepwell.store import Store
from stepwell.store.accounts import Accounts
from stepwell.store.events import timestamp


def add(name: str) -> str:
    """Returns their token, of which only a hash is kept."""
    return Accounts(Store()).add(name)


def remove(name: str) -> None:
    Accounts(Store()).remove(name)


def added() -> dict[str, str]:
    """The day on which each was added, by name."""
    return {user.name: timestamp(user.added)[:10] for user in Accounts(Store()).users()}
