import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes stepwell's commands and options in your shell.

    \b
    eval "$(stepwell completion bash)"
    stepwell completion fish > ~/.config/fish/completions/stepwell.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "stepwell", "_STEPWELL_COMPLETE").source())
