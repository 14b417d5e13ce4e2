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
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 64),
    default=1,
    metavar="N",
    help="Run N trials at once, each in its own copy. The command must allow that.",
)
@click.option("-v", "--verbose", is_flag=True, help="List every piece, with its reason.")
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
    jobs: int,
    verbose: bool,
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
    import sys
    from dataclasses import replace
    from pathlib import Path

    from stepwell.frontends.boil_display import Display
    from stepwell.service import repairs as boil

    if check + abort + finish + bool(argv) != 1:
        raise click.UsageError(
            "give either a command, as in 'stepwell boil make test', or one of --check, --abort and --finish"
        )
    if not argv and (dry_run or confirm):
        raise click.UsageError("--dry-run and --confirm go with a command")
    display = Display()
    try:
        if check:
            click.echo(boil.status(Path(), verbose=verbose))
            return
        if not argv:
            click.echo((boil.abort if abort else boil.finish)(Path()), err=True)
            return
        ask = display.confirm if confirm else None
        options = boil.Options(ref, iterations, fast, budget, dry_run, ask, shlex.join(argv), jobs)
        runner = boil.CommandRunner(argv, timeout=timeout)
        with display.running():
            while True:
                account = boil.repair(Path(), runner, options, display.show, display.interrupted.is_set)
                display.close_with(account, verbose=verbose)
                can_offer = account.suggested_ref and sys.stdin.isatty() and sys.stderr.isatty()
                if not (can_offer and display.confirm(f"\nboil can run with --ref {account.suggested_ref} now.")):
                    break
                options = replace(options, ref=account.suggested_ref)
    except boil.BoilError as error:
        click.echo(f"Error: {boil.printable(str(error))}", err=True)
        raise SystemExit(2) from None
    is_plan = account.outcome is boil.Outcome.PLANNED
    raise SystemExit(0 if account.ok or is_plan else 130 if display.interrupted.is_set() else 1)
