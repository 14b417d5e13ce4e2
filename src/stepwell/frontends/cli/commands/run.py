import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.errors import plain_errors
from stepwell.frontends.cli.garbage import long_lived


@click.command("run")
@click.argument("file", type=run_options.PATH, required=False)
@click.option("-c", "text", metavar="TEXT", help="Run this .neuro text in place of a file.")
@run_options.part
@run_options.conduct
@click.option("--dry-run", is_flag=True, help="Walk the whole page, every option too, and perform nothing.")
@run_options.as_json
@run_options.junit
def command(file: Path | None, text: str | None, **flags: Any) -> None:
    """Run a runbook, a .neuro script, MOO code or a Program.

    \b
    stepwell run disk-full.md
    stepwell run disk-full.md --read-only --var host=db1
    stepwell run clear-cache.md --dry-run --choose Staging
    """
    if (file is None) == (text is None):
        raise click.UsageError("give a FILE, or -c TEXT")
    if flags["dry_run"] and flags["junit"]:
        raise click.UsageError("a dry run has no results for --junit")
    import asyncio

    with plain_errors():
        sys.exit(asyncio.run(_run(file, text or "", flags)))


async def _run(file: Path | None, text: str, flags: dict[str, Any]) -> int:
    with long_lived():
        from stepwell.frontends.terminal.session import Session
        from stepwell.service import runs

        if file is None:
            launch = runs.from_text("neuro", text, flags["cwd"])._replace(variables=run_options.variables_of(flags))
        else:
            launch = run_options.launch_of(file, flags)
    # A script ends at its first uncaught error, like any other.
    options = run_options.options_of(flags, runs.Options(on_error=None if launch.program else "abort"), launch.program)
    run_options.check_junit(flags["junit"])
    session = Session(flags["as_json"], flags["dry_run"])
    with ExitStack() as stack:
        if flags["dry_run"]:
            run = stack.enter_context(runs.dry_run(launch, options, session.attendees, session.would_ask))
        else:
            run = runs.start(launch, options, session.attendees)
        session.introduce(run)
        for name in runs.unused(launch, flags["var"]):
            run.warn(f"--var {name} matches nothing in {launch.source.file}.")
        return run_options.write_junit(flags["junit"], run, await session.attend(run))
