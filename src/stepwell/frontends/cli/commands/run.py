import sys
from pathlib import Path
from typing import Any

import click

from stepwell.frontends.cli import run_options
from stepwell.frontends.cli.errors import plain_errors


@click.command("run")
@click.argument("file", type=run_options.PATH, required=False)
@click.option("-c", "text", metavar="TEXT", help="Run this .neuro text in place of a file.")
@run_options.part
@run_options.conduct
@run_options.junit
def command(file: Path | None, text: str | None, **flags: Any) -> None:
    """Run a runbook, a .neuro script, MOO code or a Program.

    \b
    stepwell run disk-full.md
    stepwell run disk-full.md --read-only --var host=db1
    """
    if (file is None) == (text is None):
        raise click.UsageError("give a FILE, or -c TEXT")
    import asyncio

    with plain_errors():
        sys.exit(asyncio.run(_run(file, text or "", flags)))


async def _run(file: Path | None, text: str, flags: dict[str, Any]) -> int:
    from stepwell.frontends.terminal.session import Session
    from stepwell.runtime.launch import launching
    from stepwell.runtime.run import Run
    from stepwell.store import Store
    from stepwell.store.options import Options

    if file is None:
        launch = launching.from_text("neuro", text, flags["cwd"])._replace(variables=run_options.variables_of(flags))
    else:
        launch = run_options.launch_of(file, flags)
    # A script ends at its first uncaught error, like any other.
    options = run_options.options_of(flags, Options(on_error=None if launch.program else "abort"), launch.program)
    run_options.check_junit(flags["junit"])
    session = Session()
    run = Run.start(Store(), launch, options, session.attendance)
    session.introduce(run)
    for name in launching.unused(launch, flags["var"]):
        run.warn(f"--var {name} matches nothing in {launch.source.file}.")
    return run_options.write_junit(flags["junit"], run, await session.attend(run))
