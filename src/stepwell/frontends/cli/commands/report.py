from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("report")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "html", "json", "junit"]),
    help="Default: what the name of the --output file says, else md.",
)
@click.option("--output", "-o", type=click.Path(path_type=Path, dir_okay=False), help="Write it to this file.")
@click.option("--full", is_flag=True, help="The whole timeline, which the formats other than md always have.")
def command(run_id: str | None, form: str | None, output: Path | None, full: bool) -> None:
    """Write a run up, for a ticket or a post-mortem. Default: the latest.

    \b
    stepwell report
    stepwell report --full
    stepwell report 3fa9 --format html > incident.html
    """
    from stepwell.service import history

    with plain_errors():
        history.save_report(run_id, form, output, full=full)
