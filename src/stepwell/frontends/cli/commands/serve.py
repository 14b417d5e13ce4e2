import os
from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("serve")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--port", type=click.IntRange(0, 65535), default=8400, metavar="N", help="Default: 8400. 0: a free one.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen here, and not on loopback alone.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A further name that the server goes by.")
@click.option(
    "--max-runs", type=click.IntRange(min=1), default=250, metavar="N", help="Live runs per user. Default: 250."
)
def command(folder: Path, port: int, host: str, allow_host: tuple[str, ...], max_runs: int) -> None:
    """Open the web debugger and the REST API on the runbooks in a folder.

    Whoever has a token can run any command as you. Yours is STEPWELL_TOKEN, or else a new one in the printed link.

    \b
    stepwell serve runbooks/
    stepwell serve runbooks/ --port 9000
    """
    from stepwell.engine.text import BadInput, visible
    from stepwell.frontends.web import serving
    from stepwell.frontends.web.folder import Folder
    from stepwell.frontends.web.site import Site
    from stepwell.store.accounts import new_token
    from stepwell.store.syncing import BusyStore

    def announce() -> None:
        click.echo(f"Serving {visible(str(site.folder.root))}. Commands run as {site.account}. Ctrl-C stops.", err=True)
        if not serving.is_private(listener):
            click.echo("Other machines can connect, and tokens travel unencrypted: put TLS in front.", err=True)
        # A browser keeps what follows the # to itself, so the token reaches no log.
        click.echo(serving.address_of(listener) + ("" if given else f"#token={token}"))

    with plain_errors():
        given = os.environ.pop("STEPWELL_TOKEN", "").strip()
        if not (given.isascii() and given.isprintable()):
            raise BadInput("STEPWELL_TOKEN travels in a header, so it may hold only printable ASCII")
        token = given or new_token()
        site = Site(BusyStore(), Folder(folder), token, max_runs)
        listener = serving.listen(host, port)
        serving.serve(site, listener, [host, *allow_host], announce)
