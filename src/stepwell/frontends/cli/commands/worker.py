from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors
from stepwell.frontends.cli.options import config_option, owner_options


@click.command("worker")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@owner_options
@click.option("--slots", type=click.IntRange(1, 10**6), default=500, metavar="N", help="Live runs. Default: 500.")
@click.option("--host", metavar="ADDRESS", help="Listen for servers here. Default: where it reaches the database from.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one.")
@click.option("--advertise", metavar="HOST:PORT", help="Where servers reach it, if that is not where it listens.")
@click.option(
    "--drain",
    type=click.FloatRange(min=0),
    default=600.0,
    metavar="SECONDS",
    help="How long commands may go on once it is told to stop. Default: 600.",
)
@config_option
def command(
    folder: Path,
    label: tuple[str, ...],
    max_runs: int,
    park_after: float,
    slots: int,
    host: str | None,
    port: int,
    advertise: str | None,
    drain: float,
    config: Path | None,
) -> None:
    """Own runs and run their commands, for the servers on the same PostgreSQL store.

    FOLDER has the same path and runbooks as theirs. SIGTERM or Ctrl-C lets commands end and hands the runs to other
    workers; a second one stops the commands.

    \b
    stepwell worker /srv/runbooks
    stepwell worker /srv/runbooks --label production
    """
    import logging
    import re

    from stepwell.frontends.web import serving
    from stepwell.service import workers
    from stepwell.service.config import load
    from stepwell.service.errors import BadInput
    from stepwell.service.server.registry import Limits
    from stepwell.service.server.workspace import Workspace
    from stepwell.service.text import visible

    def announce() -> None:
        account = "each user's own account" if workspace.authority.separates_users else own_account
        root, labels = visible(str(workspace.folder.root)), ", ".join(worker.labels)
        click.echo(f"Working on {root}, with the label {labels}. Commands run as {account}. Ctrl-C stops.", err=True)
        for warning in workspace.authority.warnings():
            click.echo(warning, err=True)
        click.echo(worker.address)

    logging.basicConfig(format="%(message)s")
    logging.getLogger("stepwell").setLevel(logging.INFO)
    with plain_errors():
        workers.require_shared_store()
        if advertise is not None and not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", advertise):
            raise BadInput("--advertise takes a host and a port, as in worker1.example.com:8401")
        workspace = Workspace(folder, "", Limits(max_runs, park_after), load(config))
        own_account = workspace.account
        worker = workers.place_worker(workspace, label, slots, drain)
        listener = serving.listen(host or worker.workers.local_address(), port)
        worker.address = advertise or serving.address_of(listener)
        serving.serve(workspace, listener, [], announce)
