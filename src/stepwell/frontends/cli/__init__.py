"""The `stepwell` command."""

import gc
from importlib import import_module

import click

from stepwell.frontends.cli import commands

# At the usual 700, imports and a server's requests live long enough to bring on full collections, which find nothing.
YOUNG_OBJECTS = 20_000

GROUPS = {
    "Follow a runbook": "run resume debug find plan",
    "Afterwards": "report note suggest export import runs replay memory",
    "Keep runbooks true": "check",
    "With a team": "serve worker schedule user store",
    "Editors and assistants": "dap mcp completion",
    "Scripts, MOO and repair": "shell batch moo boil",
}


class Subcommands(click.Group):
    """Loads a subcommand only when it is named, since start-up time is paid at every run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from pkgutil import iter_modules

        return sorted(module.name for module in iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not cmd_name.isalpha():
            return None
        module = f"{commands.__name__}.{cmd_name}"
        try:
            command: click.Command = import_module(module).command
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            return None
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, self.list_commands(ctx)))
        for title, names in GROUPS.items():
            found = [(name, command) for name in names.split() if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(name.ljust(widest), each.get_short_help_str(200)) for name, each in found])


@click.group(cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="stepwell", prog_name="stepwell")
def main() -> None:
    """Run your runbooks like programs."""
    gc.set_threshold(YOUNG_OBJECTS)
