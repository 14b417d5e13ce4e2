import os
from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors
from stepwell.frontends.cli.options import config_option, owner_options


@click.command("serve")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--port", type=click.IntRange(0, 65535), default=8400, metavar="N", help="Default: 8400. 0: a free one.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen here, and not on loopback alone.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A further name that the server goes by.")
@owner_options
@config_option
def command(
    folder: Path,
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    label: tuple[str, ...],
    max_runs: int,
    park_after: float,
    config: Path | None,
) -> None:
    """Open the web debugger and the REST API on the runbooks in a folder.

    Whoever has a token can run any command as you. Yours is STEPWELL_TOKEN, or else a new one in the printed link.

    \b
    stepwell serve runbooks/
    stepwell serve runbooks/ --port 9000
    """
    from stepwell.frontends.web import serving
    from stepwell.service import workers
    from stepwell.service.config import load
    from stepwell.service.errors import BadInput
    from stepwell.service.server.registry import Limits
    from stepwell.service.server.workspace import Workspace
    from stepwell.service.text import visible

    def announce() -> None:
        root = visible(str(workspace.folder.root))
        account = "each user's own account" if workspace.authority.separates_users else workspace.account
        owns_runs = workspace.registry.placement.owns_runs
        where = f"as {account}" if owns_runs else "on workers, which 'stepwell worker' starts"
        click.echo(f"Serving {root}. Commands run {where}. Ctrl-C stops.", err=True)
        for warning in workspace.authority.warnings() if owns_runs else ():
            click.echo(warning, err=True)
        if not serving.is_private(listener):
            click.echo("Other machines can connect, and tokens travel unencrypted: put TLS in front.", err=True)
        # A browser keeps what follows the # to itself, so the token reaches no log.
        token = "" if given or workspace.config.sign_in else f"#token={workspace.token}"
        click.echo(f"http://{serving.address_of(listener)}/{token}")

    with plain_errors():
        given = os.environ.pop("STEPWELL_TOKEN", "").strip()
        if not (given.isascii() and given.isprintable()):
            raise BadInput("STEPWELL_TOKEN travels in a header, so it may hold only printable ASCII")
        workspace = Workspace(folder, given, Limits(max_runs, park_after), load(config))
        if config is not None:
            workspace.rules.publish()
        workers.place_server(workspace, label)
        listener = serving.listen(host, port)
        workspace.announcer.address = workspace.config.public_url or f"http://{serving.address_of(listener)}"
        serving.serve(workspace, listener, [host, *allow_host], announce)
