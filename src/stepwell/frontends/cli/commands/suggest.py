from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("suggest")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option(
    "--file", type=click.Path(path_type=Path, dir_okay=False), help="The runbook, if it is not where the run had it."
)
def command(run_id: str | None, file: Path | None) -> None:
    """Print a patch with the commands that were edited or added in a run. Default: the latest.

    No file is written. Placeholders stay placeholders.

    \b
    stepwell suggest
    stepwell suggest 3fa9 | git apply
    """
    import shlex
    import sys

    from stepwell.service import history
    from stepwell.service.text import visible

    with plain_errors():
        patch, root, left_out = history.suggest(run_id, file)
    for line in left_out:
        click.echo(visible(line), err=True)
    if not patch:
        click.echo("There is nothing to suggest.", err=True)
    elif root != Path.cwd().resolve():  # git passes in silence over what is outside the current folder
        click.echo(visible(f"Apply it with: git -C {shlex.quote(str(root))} apply"), err=True)
    click.echo(
        visible(patch.decode(errors="replace").replace("\r\n", "\n")) if sys.stdout.isatty() else patch, nl=False
    )
