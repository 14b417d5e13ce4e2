import re

import click

from stepwell.frontends.cli.errors import plain_errors

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


@click.group("runs", invoke_without_command=True)
@click.option("--limit", "-n", type=click.IntRange(1, 10**9), default=20, metavar="N", help="How many. Default: 20.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def command(context: click.Context, limit: int, as_json: bool) -> None:
    """List the latest runs, newest first.

    \b
    stepwell runs
    stepwell runs --json --limit 100
    """
    if context.invoked_subcommand is not None:
        return
    import json

    from stepwell.frontends.terminal.listing import show_runs
    from stepwell.service import history

    with plain_errors():
        runs = history.latest(limit + 1)
    if as_json:
        click.echo(json.dumps([run.view() for run in runs[:limit]], indent=2))
    elif runs:
        show_runs(runs[:limit])
    if not as_json and not 0 < len(runs) <= limit:
        click.echo("There are older ones: --limit N shows more." if runs else "There are no runs yet.", err=True)


def _seconds(context: click.Context, option: click.Parameter, age: str) -> float:
    if (found := re.fullmatch(r"0|(\d{1,9}(?:\.\d+)?) ?([smhdw])", age.strip().lower())) is None:
        raise click.BadParameter("write a number and a unit, such as 90m, 12h, 30d or 8w")
    return float(found[1]) * UNITS[found[2]] if found[1] else 0.0


@command.command()
@click.argument("run_ids", metavar="[RUN]...", nargs=-1)
@click.option("--older-than", "age", default="30d", metavar="AGE", callback=_seconds, help="Default: 30d.")
@click.option("--unfinished", is_flag=True, help="Also remove the runs that could be resumed.")
@click.option("--dry-run", is_flag=True, help="List them, and remove nothing.")
def prune(run_ids: tuple[str, ...], age: float, unfinished: bool, dry_run: bool) -> None:
    """Remove old runs, or the ones named. A live run is never removed, and memory is kept.

    \b
    stepwell runs prune
    stepwell runs prune --older-than 7d --unfinished --dry-run
    """
    from stepwell.frontends.terminal.listing import count_runs, show_runs
    from stepwell.service import history

    with plain_errors():
        chosen, removed, kept = history.prune(run_ids, age, unfinished, dry_run)
    if dry_run and chosen:
        show_runs(chosen)
    click.echo(f"{'Would remove' if dry_run else 'Removed'} {count_runs(removed)}.", err=True)
    if kept:
        click.echo(f"Kept {count_runs(kept)} that can be resumed; --unfinished removes those too.", err=True)
