import sys
from typing import TYPE_CHECKING, Any

import click

from stepwell.frontends.cli import run_options
from stepwell.frontends.cli.errors import plain_errors

if TYPE_CHECKING:
    from stepwell.runtime.launch.launching import Launch
    from stepwell.store import Store


@click.command("shell")
@click.option("--rc-file", metavar="PATH", help="The start-up file. Default: ./.neurorc, or else ~/.neurorc.")
@click.option("--no-rc", is_flag=True, help="Run no start-up file.")
@click.option("--confirm-rc", is_flag=True, help="Show the start-up file and ask before running it.")
@run_options.conduct
def command(rc_file: str | None, no_rc: bool, confirm_rc: bool, **flags: Any) -> None:
    """Type .neuro commands at a prompt.

    \b
    stepwell shell
    stepwell shell --model anthropic:claude-sonnet-4-5
    """
    import asyncio

    from stepwell.engine.places import Source
    from stepwell.frontends.shell.startup import Startup, StartupFile
    from stepwell.runtime.launch import launching
    from stepwell.store import Store

    with plain_errors():
        launch, store = launching.from_text("neuro", "", flags["cwd"], "shell"), Store()
        startup = Startup(launch.directory, store.home / "approved-rc", always_ask=confirm_rc)
        path, text = StartupFile() if no_rc else startup.find(rc_file)
        source = Source("neuro", text, path, options={"prompt": True})
        launch = launch._replace(source=source, variables=run_options.variables_of(flags))
        sys.exit(asyncio.run(_attend(store, launch, flags)))


async def _attend(store: "Store", launch: "Launch", flags: dict[str, Any]) -> int:
    from stepwell.frontends.shell.session import ShellSession
    from stepwell.runtime.run import Run
    from stepwell.store.options import Options

    session = ShellSession()
    run = Run.start(store, launch, run_options.options_of(flags, Options(), None), session.attendance)
    session.introduce(run)
    return await session.attend(run)
