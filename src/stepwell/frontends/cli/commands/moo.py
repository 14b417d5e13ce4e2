"""`stepwell moo`."""

from pathlib import Path
from typing import Any

import click

from stepwell.frontends.cli.errors import plain_errors

FILE = click.Path(path_type=Path)


@click.command()
@click.argument("database", metavar="DB", type=FILE)
@click.argument("out", metavar="[OUT]", type=FILE, required=False)
@click.option("--new", is_flag=True, help="Write a starter world to DB, print its wizard's password, and stop.")
@click.option("--port", type=click.IntRange(0, 65535), default=7777, show_default=True, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--exec-dir", type=FILE, default="executables", show_default=True, help="The programs that exec() may run."
)
@click.option(
    "--file-dir", type=FILE, default="files", show_default=True, help="Where the file and SQLite builtins may work."
)
@click.option("--outbound", is_flag=True, help="Let wizards connect to other hosts.")
@click.option(
    "--checkpoint",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    help="Time between dumps.  [default: $server_options.dump_interval, or an hour]",
)
@click.option("--drop-suspended", is_flag=True, help="Overwrite DB even if it holds tasks that cannot be continued.")
def command(database: Path, out: Path | None, new: bool, **options: Any) -> None:
    """Serve the MOO world in DB, and save it to OUT.

    \b
    Example:
      stepwell moo --new world.db
      stepwell moo world.db world.db --port 7777
      telnet localhost 7777
    """
    from stepwell.service.moo import dumps, serving
    from stepwell.service.moo.settings import Settings

    if new == (out is not None):
        raise click.UsageError("--new takes one file" if new else "name the file OUT to save to; it may be DB itself")
    with plain_errors():
        if out is None:
            click.echo(f"connect wizard {dumps.create(database)}")
            advice = f"Serve it with: stepwell moo {database} {database}"
            click.echo(f"Wrote {database}. Keep the line above: it logs you in.\n{advice}", err=True)
        else:
            serving.serve(Settings(database, out, **options))
