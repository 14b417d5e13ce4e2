import sys
from pathlib import Path
from typing import Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.errors import plain_errors

NEW_RUNS_ONLY = ("cwd", "only", "start", "on", "hosts", "parallel", "max_failures")


@click.command("debug")
@click.argument("file", metavar="FILE", required=False, type=run_options.PATH)
@click.option("--resume", is_flag=True, help="Take up a stored run, named in place of FILE. Default: the latest.")
@run_options.part
@run_options.conduct
def command(file: Path | None, resume: bool, **flags: Any) -> None:
    """Step through a runbook, a .neuro script or MOO code, with the commands of pdb.

    \b
    stepwell debug disk-full.md --var host=db1
    stepwell debug --resume 3fa9
    """
    if file is None and not resume:
        raise click.UsageError("give a FILE, or --resume")
    if resume and any(flags[name] for name in NEW_RUNS_ONLY):
        raise click.UsageError("a run that is resumed keeps its directory, its part of the runbook and its hosts")
    import asyncio

    with plain_errors():
        work = _start(file, flags) if file and not resume else _resume(str(file) if file else None, flags)
        sys.exit(asyncio.run(work))


async def _start(file: Path, flags: dict[str, Any]) -> int:
    from stepwell.frontends.debug_prompt.session import DebugSession
    from stepwell.service import debugging, runs

    launch = run_options.launch_of(file, flags)
    options = run_options.options_of(flags, runs.Options(), launch.program)
    session = DebugSession()
    return await session.debug(debugging.start(launch, options, session.attendees), resumed=False)


async def _resume(run_id: str | None, flags: dict[str, Any]) -> int:
    from stepwell.frontends.debug_prompt.session import DebugSession
    from stepwell.service import debugging, runs

    stored, session = runs.StoredRun(run_id), DebugSession()
    options = run_options.options_of(flags, debugging.resume_options(stored), stored.launch.program)
    debugger = await debugging.resume(stored, options, session.attendees, run_options.variables_of(flags))
    return await session.debug(debugger, resumed=True)
