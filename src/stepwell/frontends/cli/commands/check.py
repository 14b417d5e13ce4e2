import click

from stepwell.frontends.cli.errors import plain_errors


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--rules",
    multiple=True,
    type=click.Path(readable=False),
    help="Prometheus rules, or a folder of them: list the alerts that lead to no page.",
)
@click.option("--format", "form", type=click.Choice(["text", "github", "sarif"]), default="text", help="Default: text.")
@click.option("--ignore", multiple=True, metavar="RULE", help="Pass over this kind of finding, such as dead-anchor.")
@click.option("--enable", multiple=True, metavar="RULE", help="Also report this kind: missing-tool or not-a-command.")
@click.option("--jobs", "-j", type=click.IntRange(1, 256), metavar="N", help="Processes. Default: one for each core.")
def command(
    paths: tuple[str, ...],
    rules: tuple[str, ...],
    form: str,
    ignore: tuple[str, ...],
    enable: tuple[str, ...],
    jobs: int | None,
) -> None:
    """Find faults in runbooks, or in folders of them. Default: this folder. Nothing runs.

    The status is 1 if there are any, and 2 if a file cannot be read.

    \b
    stepwell check runbooks/
    stepwell check runbooks/ --rules alerts.yml --format github
    """
    from stepwell.service import checking

    found = []
    with plain_errors():
        for file, finding in checking.check_paths(paths or (".",), rules, enable, ignore, jobs):
            found.append((file, finding))
            if form == "github":
                click.echo(checking.as_annotation(file, finding))
            elif finding.rule == "unreadable":
                click.echo(f"stepwell: {checking.as_text(file, finding)}", err=True)
            elif form == "text":
                click.echo(checking.as_text(file, finding))
    if form == "sarif":
        click.echo(checking.as_sarif(found))
    raise SystemExit(max((2 if finding.rule == "unreadable" else 1 for _, finding in found), default=0))
