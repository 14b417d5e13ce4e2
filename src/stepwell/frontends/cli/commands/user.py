from typing import TYPE_CHECKING

import click

from stepwell.frontends.cli.errors import plain_errors

if TYPE_CHECKING:
    from stepwell.store.accounts import Accounts


@click.group("user")
def command() -> None:
    """Give teammates their own tokens for `stepwell serve`.

    Whoever has a token can run any command as the server's account. Changes reach a running server at once.

    \b
    stepwell user add oncall
    stepwell user remove oncall
    """


@command.command()
@click.argument("name")
def add(name: str) -> None:
    """Add a user, and print their token."""
    with plain_errors():
        token = _accounts().add(name)
    click.echo(f"Added {name}. Only a hash of this token is kept, so it cannot be shown again:", err=True)
    click.echo(token)


@command.command("list")
def list_users() -> None:
    """List the users, and when each was added."""
    from stepwell.store.events import timestamp

    with plain_errors():
        users = _accounts().users()
    for user in users:
        click.echo(f"{user.name:{max(len(each.name) for each in users)}}  {timestamp(user.added)[:10]}")
    if not users:
        click.echo("There are no users yet. Add one with 'stepwell user add NAME'.", err=True)


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Withdraw a user's token, and all that was shared with them. Their runs stay."""
    with plain_errors():
        _accounts().remove(name)
    click.echo(f"Removed {name}.", err=True)


def _accounts() -> "Accounts":
    from stepwell.store import Store
    from stepwell.store.accounts import Accounts

    return Accounts(Store())
