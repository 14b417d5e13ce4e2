from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("import")
@click.argument("archive", metavar="FILE", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--cwd",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="The directory to go on in. Default: the run's own if it is here, else the current one.",
)
@click.option(
    "--file",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Where the runbook is here, for its links. Default: at the same place within the directory.",
)
def command(archive: Path, cwd: Path | None, file: Path | None) -> None:
    """Take in a run that 'stepwell export' wrote. Nothing runs until you resume it.

    \b
    stepwell import failover.run
    stepwell import failover.run --cwd ~/src/runbooks
    """
    from stepwell.service import handover
    from stepwell.service.text import visible

    with plain_errors():
        run = handover.import_run(archive, cwd, file)
    lines = [f"Imported {run.name}, run {run.id}: {run.status}" + f" at {run.step}" * run.resumable + "."]
    if run.resumable:
        lines.append(f"Its commands will run in {run.directory}.")
    if run.resumable and run.file and not Path(run.file).is_file():
        lines.append(
            f"There is no {run.file} here. The run has its own copy, but not the pages that it has yet to call."
        )
    lines.append(f"What happened so far: stepwell report {run.id}")
    lines += [f"To go on: stepwell resume {run.id}"] * run.resumable
    click.echo("\n".join(visible(line).replace("\n", " ") for line in lines), err=True)
