import click

from stepwell.frontends.cli.errors import plain_errors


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
    from stepwell.service import users

    with plain_errors():
        token = users.add(name)
    click.echo(f"Added {name}. Only a hash of this token is kept, so it cannot be shown again:", err=True)
    click.echo(token)


@command.command("list")
def list_users() -> None:
    """List the users, and when each was added."""
    from stepwell.service import users

    with plain_errors():
        added = users.added()
    for name, day in added.items():
        click.echo(f"{name:{max(map(len, added))}}  {day}")
    if not added:
        click.echo("There are no users yet. Add one with 'stepwell user add NAME'.", err=True)


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Withdraw a user's token, and all that was shared with them. Their runs stay."""
    from stepwell.service import users

    with plain_errors():
        users.remove(name)
    click.echo(f"Removed {name}.", err=True)
