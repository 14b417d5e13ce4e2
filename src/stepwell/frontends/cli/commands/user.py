from typing import Any

import click

from stepwell.frontends.cli.errors import plain_errors

days_option = click.option(
    "--days", type=click.IntRange(1, 366), default=90, metavar="N", help="Until the token expires. Default: 90."
)


@click.group("user")
def command() -> None:
    """Manage the users of `stepwell serve`, and their tokens.

    Changes reach a running server at once.

    \b
    stepwell user add oncall --group sre
    stepwell user token oncall --days 30
    stepwell user remove oncall
    """


@command.command()
@click.argument("name")
@click.option("--group", "groups", multiple=True, metavar="NAME", help="A group that the server's roles name.")
@days_option
def add(name: str, groups: tuple[str, ...], days: int) -> None:
    """Add a user, and print their token."""
    from stepwell.service import users

    with plain_errors():
        _print_token(f"Added {name}", *users.add(name, groups, days))


@command.command()
@click.argument("name")
@click.option("--label", default="", metavar="TEXT", help="What it is for.")
@days_option
def token(name: str, label: str, days: int) -> None:
    """Print a further token for a user."""
    from stepwell.service import users

    with plain_errors():
        _print_token(f"A new token for {name}", *users.issue_token(name, label, days))


@command.command()
@click.argument("token_id", metavar="ID")
def revoke(token_id: str) -> None:
    """Revoke one token, by the id that `list` shows."""
    from stepwell.service import users

    with plain_errors():
        click.echo(f"Revoked {users.revoke_token(token_id)['user']}'s token {token_id}.", err=True)


@command.command("groups")
@click.argument("name")
@click.argument("groups", nargs=-1)
def set_groups(name: str, groups: tuple[str, ...]) -> None:
    """Put a user in these groups, and in no others."""
    from stepwell.service import users

    with plain_errors():
        users.set_groups(name, groups)
    click.echo(f"{name} is now in {', '.join(groups) or 'no group'}.", err=True)


@command.command("list")
def list_users() -> None:
    """List the users, with their groups and their personal tokens."""
    from stepwell.service import users
    from stepwell.service.text import visible

    with plain_errors():
        listed = users.listed()
    for user in listed:
        how = "signs in since" if user["signs_in"] else "added"
        click.echo(visible(f"{user['name']}  {how} {user['added'][:10]}  {', '.join(user['groups'])}".rstrip()))
        for each in user["tokens"]:
            when = f"{'expired' if each['expired'] else 'expires'} {each['expires'][:10]}"
            click.echo(f"  token {each['id']}  {when}  {each['label']}".rstrip())
    if not listed:
        click.echo("There are no users yet. Add one with 'stepwell user add NAME'.", err=True)


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Withdraw a user's tokens, and all that was shared with them. Their runs stay."""
    from stepwell.service import users

    with plain_errors():
        users.remove(name)
    click.echo(f"Removed {name}.", err=True)


def _print_token(opening: str, facts: dict[str, Any], text: str) -> None:
    expiry = f"The token expires on {facts['expires'][:10]}"
    click.echo(f"{opening}. {expiry}. Only its hash is kept, so it cannot be shown again:", err=True)
    click.echo(text)
