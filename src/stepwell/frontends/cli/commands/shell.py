import sys
from typing import TYPE_CHECKING, Any

import click

from stepwell.frontends import run_options
from stepwell.frontends.cli.errors import plain_errors

if TYPE_CHECKING:
    from stepwell.service.runs import Launch


@click.command("shell")
@click.option("--rc-file", metavar="PATH", help="The start-up file. Default: ./.neurorc, or else ~/.neurorc.")
@click.option("--no-rc", is_flag=True, help="Run no start-up file.")
@click.option("--confirm-rc", is_flag=True, help="Show the start-up file and ask before running it.")
@run_options.conduct
def command(rc_file: str | None, no_rc: bool, confirm_rc: bool, **flags: Any) -> None:
    """Type .neuro commands at a prompt.

    \b
    stepwell shell
    stepwell shell --model anthropic:claude-sonnet-5-5
    """
    import asyncio

    from stepwell.frontends.shell.startup import Startup, StartupFile
    from stepwell.service import runs

    with plain_errors():
        launch = runs.from_text("neuro", "", flags["cwd"], "shell")._replace(variables=run_options.variables_of(flags))
        startup = Startup(launch.directory, runs.home() / "approved-rc", always_ask=confirm_rc)
        path, text = StartupFile() if no_rc else startup.find(rc_file)
        sys.exit(asyncio.run(_attend(runs.for_prompt(launch, path, text), flags)))


async def _attend(launch: "Launch", flags: dict[str, Any]) -> int:
    from stepwell.frontends.shell.session import ShellSession
    from stepwell.service import runs

    session = ShellSession()
    run = runs.start(launch, run_options.options_of(flags, runs.Options(), None), session.attendees)
    session.introduce(run)
    return await session.attend(run)
