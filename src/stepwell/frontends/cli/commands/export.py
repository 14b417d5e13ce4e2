from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("export")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option(
    "--output", "-o", type=click.Path(path_type=Path, dir_okay=False), help="The file. Default: stepwell-RUN.run."
)
def command(run_id: str | None, output: Path | None) -> None:
    """Hand a run over, as one file for 'stepwell import'. Default: the latest.

    The file holds no secrets. The run can then no longer be resumed here.

    \b
    stepwell export 3fa9 -o failover.run
    """
    import shlex

    from stepwell.service import handover
    from stepwell.service.text import visible

    with plain_errors():
        run, path = handover.export_run(run_id, output)
    said = (
        "is handed over. To go on with it, there or back here" if run.resumable else "is copied. To read it elsewhere"
    )
    click.echo(visible(f"Run {run.id} {said}: stepwell import {shlex.quote(str(path))}"), err=True)
