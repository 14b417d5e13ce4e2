from importlib.util import find_spec
from pathlib import Path

import click

from stepwell.frontends.cli.errors import plain_errors


@click.command("mcp")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--page", default="", metavar="URL", help="Where `stepwell serve` shows the same runs, for links.")
def command(folder: Path, page: str) -> None:
    """Serve an AI assistant: the Model Context Protocol, on stdin and stdout.

    It can find the runbooks in a folder, run their `read` steps and read their runs. All else needs a person.

    \b
    stepwell mcp runbooks/ --page http://127.0.0.1:8400
    """
    import asyncio

    from stepwell.service.errors import BadInput

    with plain_errors():
        if find_spec("mcp") is None:
            raise BadInput("this needs an extra that is not installed: pip install 'stepwell[mcp]'")
        from stepwell.frontends.mcp.server import serve

        asyncio.run(serve(folder, page))
