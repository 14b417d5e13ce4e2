"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="STEPWELL_CONFIG",
    metavar="FILE",
    help="The team's configuration, in TOML. Default: STEPWELL_CONFIG.",
)


def owner_options(command: Callable[..., None]) -> Callable[..., None]:
    """Those of a process that owns runs."""
    for option in (
        click.option(
            "--park-after",
            type=click.FloatRange(min=0.1),
            default=300.0,
            metavar="SECONDS",
            help="Then a run that waits for a person is no longer live, until it is driven. Default: 300.",
        ),
        click.option(
            "--max-runs", type=click.IntRange(min=1), default=250, metavar="N", help="Live runs per user. Default: 250."
        ),
        click.option("--label", multiple=True, metavar="NAME", help="Take the runs that ask for this worker."),
    ):
        command = option(command)
    return command
