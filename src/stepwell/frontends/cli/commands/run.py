import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.errors import plain_errors
from stepwell.frontends.cli.garbage import long_lived
from stepwell.frontends.cli.options import config_option

if TYPE_CHECKING:
    from stepwell.service.events import Alerted
    from stepwell.service.runs import Launch, Options


@click.command("run")
@click.argument("file", metavar="[FILE|URL]", type=click.Path(readable=False), required=False)
@click.option("-c", "text", metavar="TEXT", help="Run this .neuro text in place of a file.")
@click.option(
    "--alert",
    type=click.Path(readable=False, allow_dash=True),
    metavar="FILE|-",
    help="An Alertmanager or Grafana payload. It finds the page, and its labels fill the inputs.",
)
@click.option("--trust", is_flag=True, help="Trust the URL's source from now on. Until then, every step asks.")
@run_options.part
@run_options.conduct
@click.option("--dry-run", is_flag=True, help="Walk the whole page, every option too, and perform nothing.")
@run_options.as_json
@run_options.junit
@config_option
def command(file: str | None, text: str | None, **flags: Any) -> None:
    """Run a runbook, a .neuro script, MOO code or a Program.

    \b
    stepwell run disk-full.md
    stepwell run disk-full.md --read-only --var host=db1
    stepwell run clear-cache.md --dry-run --choose Staging
    stepwell run https://github.com/example/runbooks/blob/main/disk-full.md#diagnosis
    stepwell run --alert payload.json
    """
    if (text is None) == (file is None and flags["alert"] is None):
        raise click.UsageError("give a FILE, or -c TEXT, or --alert FILE")
    if flags["dry_run"] and flags["junit"]:
        raise click.UsageError("a dry run has no results for --junit")
    if flags["trust"] and "://" not in (file or ""):  # an alert must not choose what is trusted
        raise click.UsageError("--trust needs the URL itself on the command line")
    import asyncio

    with plain_errors():
        with long_lived():
            import stepwell.frontends.terminal.session  # noqa: F401

            launch, options = _prepared(file, text, flags)
        sys.exit(asyncio.run(_run(launch, options, flags)))


def _prepared(file: str | None, text: str | None, flags: dict[str, Any]) -> "tuple[Launch, Options]":
    from stepwell.service import runs

    if flags["alert"] is not None:
        from stepwell.service.alerts import launching

        alerts = _alerts_on_stdin() if flags["alert"] == "-" else launching.read_file(Path(flags["alert"]))
    if text is not None:
        launch = runs.from_text("neuro", text, flags["cwd"])
    elif file is not None:
        launch = runs.from_address(file, flags["cwd"], run_options.part_of(flags), flags["trust"])
    else:
        launch = launching.launch_for(alerts, flags["cwd"], run_options.part_of(flags))
    launch = launch._replace(variables=run_options.variables_of(flags))
    # A script ends at its first uncaught error, like any other.
    options = run_options.options_of(flags, runs.Options(on_error=None if launch.program else "abort"), launch.program)
    return (launch, options) if flags["alert"] is None else launching.with_alerts(launch, options, alerts)


def _alerts_on_stdin() -> "list[Alerted]":
    """Afterwards stdin is the terminal, if there is one, so that the person can still answer."""
    from stepwell.service.alerts.launching import LARGEST_PAYLOAD, read_alerts

    if sys.stdin.isatty():
        click.echo("Paste the alert, and press Ctrl-D on a new line.", err=True)
    alerts = read_alerts(sys.stdin.buffer.read(LARGEST_PAYLOAD + 1), "stdin")
    if sys.stderr.isatty():
        with suppress(OSError):
            os.dup2(terminal := os.open("/dev/tty", os.O_RDWR), 0)
            os.close(terminal)
    return alerts


async def _run(launch: "Launch", options: "Options", flags: dict[str, Any]) -> int:
    from stepwell.frontends.terminal.session import Session
    from stepwell.service import runs

    run_options.check_junit(flags["junit"])
    announcing = run_options.announcer(None if flags["dry_run"] else flags["config"])
    session = Session(flags["as_json"], flags["dry_run"])
    with ExitStack() as stack:
        if flags["dry_run"]:
            run = stack.enter_context(runs.dry_run(launch, options, session.attendees, session.would_ask))
        else:
            run = runs.start(launch, options, session.attendees)
        stack.enter_context(announcing(run))
        session.introduce(run)
        for name in runs.unused(launch, flags["var"]):
            run.warn(f"--var {name} matches nothing in {launch.source.file}.")
        return run_options.write_junit(flags["junit"], run, await session.attend(run))
