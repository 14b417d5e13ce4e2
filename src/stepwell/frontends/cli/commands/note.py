import re

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("note")
@click.argument("words", metavar="[RUN] TEXT", nargs=-1, required=True)
def command(words: tuple[str, ...]) -> None:
    """Add a note to the report of a run, live or over. Default: the latest.

    \b
    stepwell note "The lag began with the 02:40 deploy"
    stepwell note 3fa9 "Paged the database team"
    """
    from stepwell.service import notes

    if len(words) > 2:
        raise click.UsageError("put the note in quotes")
    if len(words) == 1 and re.fullmatch(r"(?=.*\d)[0-9a-f]{4,10}", words[0]):
        raise click.UsageError("that looks like a run's id; give the note after it")
    with plain_errors():
        run = notes.add_to(words[0] if words[1:] else None, words[-1])
    click.echo(f"Noted in run {run.id}.", err=True)
