import click


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print the Program, which `stepwell run` accepts back.")
def command(file: str, as_json: bool) -> None:
    """Show what would run, and why. Nothing runs.

    \b
    Example:
      stepwell plan disk-full.md
    """
    import json
    import os
    from pathlib import Path

    from stepwell.frontends.cli.errors import plain_errors
    from stepwell.frontends.cli.garbage import long_lived
    from stepwell.frontends.plan_display import plan_lines
    from stepwell.service import programs
    from stepwell.service.text import visible

    with plain_errors(), long_lived():
        program = programs.plan_file(Path(file))
    if as_json:
        click.echo(json.dumps(programs.as_json(program), indent=2))
    else:
        click.echo("\n".join(plan_lines(program)), color=False if os.environ.get("NO_COLOR") else None)
    for line, message, severity in program.problems:
        click.echo(visible(f"{file}:{line}: {severity}: {message}"), err=True)
    if any(problem.severity == "error" for problem in program.problems):
        raise SystemExit(2)
