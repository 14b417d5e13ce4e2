from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from stepwell.frontends.cli.errors import plain_errors

RUNBOOK = click.Path(path_type=Path, dir_okay=False, readable=False)


@click.group("memory", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Show, set and clear what runbooks remember from run to run.

    \b
    stepwell memory
    stepwell memory set disk-full.md limit 90
    """
    if context.invoked_subcommand is None:
        context.invoke(show)


@command.command()
@click.argument("file", type=RUNBOOK, required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def show(file: Path | None, as_json: bool) -> None:
    """Show one runbook's memory, or that of all.

    \b
    stepwell memory show disk-full.md
    """
    import json

    from stepwell.service import memory
    from stepwell.service.text import visible

    with plain_errors():
        memories = memory.recall(file)
    if as_json:
        click.echo(json.dumps(memories[str(file)] if file else memories, indent=2))
    elif not any(memories.values()):
        click.echo(visible(f"Nothing is remembered for {file}." if file else "Nothing is remembered."), err=True)
    else:
        for name, values in memories.items():
            click.echo(visible(_lines(values, "") if file else f"{name}\n{_lines(values, '  ')}"))


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False, exists=True))
@click.argument("name")
@click.argument("value")
@click.option("--json", "as_json", is_flag=True, help="VALUE is JSON: a number, a list or a map.")
def set_value(file: Path, name: str, value: str, as_json: bool) -> None:
    """Set what later runs of a runbook find in a variable.

    \b
    stepwell memory set disk-full.md volume /var
    stepwell memory set disk-full.md hosts --json '["db1", "db2"]'
    """
    from stepwell.service import memory

    with plain_errors():
        memory.remember(file, name, value, as_json)


@command.command()
@click.argument("file", type=RUNBOOK)
@click.argument("name", required=False)
def clear(file: Path, name: str | None) -> None:
    """Forget one value, or all of a runbook's.

    \b
    stepwell memory clear disk-full.md volume
    """
    from stepwell.service import memory
    from stepwell.service.text import visible

    with plain_errors():
        gone = memory.forget(file, name)
    nothing = f"Nothing {f'called {name} ' if name else ''}was remembered for {file}."
    click.echo(f"Forgot {gone} value{'s' * (gone > 1)}." if gone else visible(nothing), err=True)


def _lines(memory: Mapping[str, Any], indent: str) -> str:
    from stepwell.service.text import as_text

    lines = (f"{name} = " + as_text(value).replace("\n", f"\n{indent}  ") for name, value in memory.items())
    return "\n".join(indent + line for line in lines)
