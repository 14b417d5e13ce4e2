from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.group("store")
def command() -> None:
    """Look after the store of runs, memory and users."""


@command.command()
@click.argument("home", type=click.Path(path_type=Path), required=False)
def copy(home: Path | None) -> None:
    """Copy a SQLite store into the empty PostgreSQL database that STEPWELL_DATABASE_URL names.

    HOME is the store's folder, by default your own. It is left as it is. Stop its runs and its server first.

    \b
    STEPWELL_DATABASE_URL=postgresql://stepwell@db/stepwell stepwell store copy
    """
    from stepwell.service import history

    with plain_errors():
        rows = history.copy_store(home)
    click.echo(
        f"Copied {', '.join(f'{table}: {count:,}' for table, count in rows.items() if count) or 'nothing'}.", err=True
    )
