import os
import sys
from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("find")
@click.argument("words", nargs=-1, required=True)
@click.option("--in", "folder", type=FOLDER, default=".", metavar="FOLDER", help="Default: the current one.")
@click.option("--limit", "-n", type=click.IntRange(1, 10**6), default=10, metavar="N", help="How many. Default: 10.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(words: tuple[str, ...], folder: Path, limit: int, as_json: bool) -> None:
    """Rank a folder's runbooks by title, alert name, text and commands.

    The status is 1 if none matches.

    \b
    stepwell find disk full
    stepwell find KubePodCrashLooping --in ~/runbooks
    """
    import json

    from stepwell.service.finding import Index, visible

    def shown(text: str) -> str:
        return visible(text).replace("\n", "\\n")

    with plain_errors(), Index(folder) as index:
        matches = [each._replace(file=str(folder / each.file)) for each in index.search(" ".join(words), limit)]
        count = len(index.files)
    if as_json:
        click.echo(json.dumps([each._asdict() for each in matches], indent=2))
    elif not matches:
        click.echo(f"None of the {count:,} pages in {shown(str(index.root))} matches.", err=True)
    colour = False if os.environ.get("NO_COLOR") else None
    for file, title, excerpt in () if as_json else matches:
        click.echo(f"{click.style(shown(file), bold=True)}\t{shown(title)}", color=colour)
        if excerpt and sys.stdout.isatty():
            click.secho(f"    {shown(excerpt)}", dim=True, color=colour)
    sys.exit(0 if matches else 1)
