from pathlib import Path
from typing import Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.commands import run


@click.command("batch")
@click.argument("file", type=run_options.PATH)
@run_options.conduct
@click.pass_context
def command(context: click.Context, /, file: Path, **flags: Any) -> None:
    """Run a .neuro script, under NeuroShell's name for that.

    \b
    stepwell batch checks.neuro
    """
    if not file.name.lower().endswith((".neuro", ".neurorc")):
        raise click.UsageError("a script's name ends in .neuro; 'stepwell run' takes other files")
    context.invoke(run.command, file=str(file), **flags)
