import sys
from typing import Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.errors import plain_errors
from stepwell.frontends.cli.garbage import long_lived
from stepwell.frontends.cli.options import config_option


@click.command("resume")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option(
    "--interrupted", type=click.Choice(["retry", "skip"]), help="What to do with a command that may have run."
)
@click.option("--reload", is_flag=True, help="Take up the edited file, from the current step on.")
@run_options.conduct
@run_options.as_json
@run_options.junit
@config_option
def command(run_id: str | None, reload: bool, **flags: Any) -> None:
    """Go on with a run that crashed, was interrupted, failed or is waiting. Default: the latest.

    It keeps the options that the run had; those given here are laid over them.

    \b
    stepwell resume
    stepwell resume 3fa9 --interrupted retry
    """
    import asyncio

    with plain_errors():
        sys.exit(asyncio.run(_resume(run_id, reload, flags)))


async def _resume(run_id: str | None, reload: bool, flags: dict[str, Any]) -> int:
    with long_lived():
        from stepwell.frontends.terminal.session import Session
        from stepwell.service.runs import StoredRun

    stored, variables = StoredRun(run_id), run_options.variables_of(flags)
    options = run_options.options_of(flags, stored.options, stored.launch.program)
    run_options.check_junit(flags["junit"])
    announcing = run_options.announcer(flags["config"])
    session = Session(flags["as_json"])
    run = await stored.resume(options, session.attendees, variables, flags["cwd"], reload)
    session.introduce(run, resumed=True)
    if not reload and stored.edited:
        run.warn("The file has changed since the run stopped. This goes on with it as it was; --reload takes it up.")
    with announcing(run):
        return run_options.write_junit(flags["junit"], run, await session.attend(run))
