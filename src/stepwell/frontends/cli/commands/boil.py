"""`stepwell boil`."""

import click


@click.command("boil", context_settings={"allow_interspersed_args": False})
@click.option("-n", "iterations", type=click.IntRange(1), metavar="N", help="Stop after N iterations.")
@click.option("--ref", metavar="REF", help="Restore from this commit.  [default: HEAD]")
@click.option("--fast", is_flag=True, help="Stop at the first repair that passes; do not trim it.")
@click.option(
    "--budget", type=click.IntRange(0), metavar="RUNS", help="Runs for trimming.  [default: 36, or 2 minutes]"
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=600,
    metavar="SECONDS",
    help="For each run.  [default: 600]",
)
@click.option("--dry-run", is_flag=True, help="Run the command once and show the plan; change nothing.")
@click.option("--confirm", is_flag=True, help="Ask before changing any file.")
@click.option("--check", is_flag=True, help="Show the state of the repair.")
@click.option("--abort", is_flag=True, help="Undo boil's own changes.")
@click.option("--finish", is_flag=True, help="Keep the repair, and remove boil's records.")
@click.argument("argv", nargs=-1, metavar="COMMAND...")
def command(
    iterations: int | None,
    ref: str | None,
    fast: bool,
    budget: int | None,
    timeout: float,
    dry_run: bool,
    confirm: bool,
    check: bool,
    abort: bool,
    finish: bool,
    argv: tuple[str, ...],
) -> None:
    """Restore from git only what a failing command needs.

    The command is run many times, in a scratch copy of the tree. Everything after its first word belongs to it.

    \b
    Example:
      rm src/legacy_*.py
      stepwell boil python -m pytest -q
      stepwell boil --finish
    """
    import shlex
    from pathlib import Path

    from stepwell import boil
    from stepwell.frontends.boil_display import Display

    if check + abort + finish + bool(argv) != 1:
        raise click.UsageError(
            "give either a command, as in 'stepwell boil make test', or one of --check, --abort and --finish"
        )
    if not argv and (dry_run or confirm):
        raise click.UsageError("--dry-run and --confirm go with a command")
    display = Display()
    try:
        if not argv:
            click.echo((boil.status if check else boil.abort if abort else boil.finish)(Path()), err=not check)
            return
        options = boil.Options(
            ref, iterations, fast, budget, dry_run, display.confirm if confirm else None, shlex.join(argv)
        )
        with display.running():
            runner = boil.CommandRunner(argv, timeout=timeout)
            account = boil.repair(Path(), runner, options, display.show, display.interrupted.is_set)
    except boil.BoilError as error:
        click.echo(f"Error: {boil.printable(str(error))}", err=True)
        raise SystemExit(2) from None
    is_plan = account.outcome is boil.Outcome.PLANNED
    click.echo(err=True)
    click.echo(account.text(), err=not is_plan)
    raise SystemExit(0 if account.ok or is_plan else 130 if display.interrupted.is_set() else 1)
