from pathlib import Path
from typing import Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.errors import plain_errors


@click.group("schedule")
def command() -> None:
    """Run a runbook's read steps on a cron line, to learn that it has rotted before you need it.

    `stepwell serve` or a worker starts the runs, if the file is in its folder. Changes reach them at once.

    \b
    stepwell schedule add runbooks/failover.md '0 6 * * MON'
    stepwell schedule add runbooks/vacuum.md '30 3 * * *' --confirm destroy
    """


@command.command()
@click.argument("file", type=run_options.PATH)
@click.argument("cron")
@click.option("--timezone", default="UTC", metavar="ZONE", help="Of the cron line. Default: UTC.")
@click.option(
    "--confirm",
    type=click.Choice(["change", "destroy", "never"]),
    help="Run all of it: consent to the steps below this risk, in the page as it is now. Default: read steps only.",
)
@run_options.var
@run_options.answer
@run_options.choose
@run_options.target
@run_options.step_timeout
@click.option("--only", default="", metavar="SECTION", help="Run just this section or step.")
@click.option("--user", default="", metavar="NAME", help="The owner, whose roles apply. Default: the server's account.")
@click.option("--worker", default="", metavar="LABEL", help="Default: the runbook's.")
def add(file: Path, cron: str, timezone: str, only: str, user: str, **flags: Any) -> None:
    """Add a schedule, and print its id."""
    from stepwell.service.runs import Options
    from stepwell.service.schedules import defining

    with plain_errors():
        launch = defining.read_page(file, only)
        base = Options(on_error="abort") if flags["confirm"] else defining.READS_ONLY
        options = run_options.options_of(flags | dict.fromkeys(("yes", "assume", "judge")), base, launch.program)
        added = defining.add(launch, only, cron, timezone, user, flags["var"], options)
    click.echo(f"Added: {_consent(added)}, next at {added['next']}.", err=True)
    click.echo(added["id"])


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print them as JSON.")
def list_schedules(as_json: bool) -> None:
    """List the schedules, and how each last went."""
    import json

    from stepwell.service.schedules import defining
    from stepwell.service.text import visible

    with plain_errors():
        schedules = defining.listed()
    if as_json:
        click.echo(json.dumps(schedules, indent=2))
        return
    for each in schedules:
        page = "#".join(filter(None, (each["file"], each["section"])))
        last = f"last run {each['last_run']}, {each['last_status'] or 'pruned'}" if each["last_run"] else "no run yet"
        click.echo(visible(f"{each['id']}  {page}  {each['cron']} ({each['timezone']}), {_consent(each)}"))
        click.echo(f"          next at {each['next']}; {last}")
        if each["problem"]:
            click.echo(visible(f"          not started: {each['problem']}"))
    if not schedules:
        click.echo("There are no schedules yet. Add one with 'stepwell schedule add FILE CRON'.", err=True)


@command.command()
@click.argument("schedule_id", metavar="ID")
def remove(schedule_id: str) -> None:
    """Remove a schedule. Its runs stay."""
    from stepwell.service.schedules import defining

    with plain_errors():
        defining.remove(schedule_id)
    click.echo(f"Removed {schedule_id}.", err=True)


def _consent(schedule: dict[str, Any]) -> str:
    return f"with --confirm {schedule['confirm']}" if schedule["confirm"] else "read steps only"
