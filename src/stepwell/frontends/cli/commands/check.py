import click


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False))
def command(files: tuple[str, ...]) -> None:
    """Report problems as file:line: message. Nothing runs.

    The status is 1 if there are any, and 2 if a file cannot be read.

    \b
    Example:
      stepwell check runbooks/*.md
    """
    from pathlib import Path

    from stepwell.service.errors import BadInput
    from stepwell.service.programs import check_file
    from stepwell.service.text import visible

    status = 0
    for file in files:
        try:
            problems = check_file(Path(file))
        except BadInput as error:
            click.echo(f"stepwell: {visible(str(error))}", err=True)
            status = 2
            continue
        for line, message, _ in problems:
            click.echo(visible(f"{file}:{line}: {message}").replace("\n", "\\n"))
            status = status or 1
    raise SystemExit(status)
