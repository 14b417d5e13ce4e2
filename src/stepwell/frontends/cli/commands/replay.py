import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("replay")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--to", "step", metavar="STEP", help="Stop after this step: its number, or SECTION:step_N, or a section.")
@click.option("--visit", type=click.IntRange(min=1), default=1, metavar="N", help="The Nth time that it was reached.")
def command(run_id: str | None, step: str | None, visit: int) -> None:
    """Show a run again, and its variables. Nothing is performed. Default: the latest, to its end.

    \b
    stepwell replay
    stepwell replay 3fa9 --to 4
    """
    if visit > 1 and step is None:
        raise click.UsageError("--visit needs --to STEP")
    from stepwell.frontends.terminal.replaying import show_replay
    from stepwell.service.replaying import Replay

    with plain_errors():
        show_replay(Replay(run_id, step, visit))
