"""Options that several commands share."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="STEPWELL_CONFIG",
    metavar="FILE",
    help="The team's configuration, in TOML. Default: STEPWELL_CONFIG.",
)
