from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print the Program, which `stepwell run` accepts back.")
def command(file: Path, as_json: bool) -> None:
    """Show what would run, and why. Nothing runs.

    \b
    Example:
      stepwell plan disk-full.md
    """
    import json

    from stepwell.engine.text import BadInput, visible
    from stepwell.runbook.serial import to_json
    from stepwell.runs.loading import load_runbook

    try:
        program = load_runbook(file)
    except BadInput as error:
        click.echo(visible(str(error)), err=True)
        raise SystemExit(2) from None
    if as_json:
        click.echo(json.dumps(to_json(program), indent=2))
    for problem in program.problems:
        click.echo(visible(f"{file}:{problem.line}: {problem.severity}: {problem.message}"), err=True)
    if any(problem.severity == "error" for problem in program.problems):
        raise SystemExit(2)
