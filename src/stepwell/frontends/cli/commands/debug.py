import sys
from pathlib import Path
from typing import Any

import click

from stepwell.frontends.cli import run_options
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
    from stepwell.debugger import Debugger
    from stepwell.frontends.debug_prompt.session import DebugSession
    from stepwell.store import Store
    from stepwell.store.options import Options

    launch = run_options.launch_of(file, flags)
    options = run_options.options_of(flags, Options(confirm="destroy"), launch.program)
    session = DebugSession()
    return await session.debug(Debugger.start(Store(), launch, options, session.attendance), resumed=False)


async def _resume(run_id: str | None, flags: dict[str, Any]) -> int:
    from stepwell.debugger import Debugger
    from stepwell.frontends.debug_prompt.session import DebugSession
    from stepwell.runtime.resume import resuming
    from stepwell.store import Store

    store = Store()
    info = store.find(run_id)
    stored = resuming.stored_options(store, info)._replace(on_error=None)
    options = run_options.options_of(flags, stored, resuming.stored_launch(store, info).program)
    session = DebugSession()
    debugger = await Debugger.resume(store, info, session.attendance, run_options.variables_of(flags), options)
    return await session.debug(debugger, resumed=True)
