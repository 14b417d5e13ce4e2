"""Finding the command for a name: a builtin, a bundled script, a user's script, then another package's command."""

from collections.abc import Iterable
from functools import cached_property
from types import ModuleType

from stepwell.commands import stdlib
from stepwell.commands.builtins import editing, flow, inspection, system, tasks, text, variables
from stepwell.commands.calls import Command
from stepwell.commands.chats import catalogs, files, keys, messages, models, sending, sessions
from stepwell.commands.parsing import SCRIPT_SUFFIXES
from stepwell.commands.scripts import run_bundled_script, run_user_script
from stepwell.commands.sealing import has_data, plain
from stepwell.engine.signals import Failure

ENTRY_POINTS = "stepwell.commands"
MODULES = (
    *(text, variables, flow, system, tasks, inspection, editing),
    *(sessions, messages, files, models, catalogs, keys, sending),
)
USER_SCRIPT = Command("", run_user_script, any_options=True)


def commands_in(module: ModuleType) -> list[Command]:
    return [value for value in vars(module).values() if isinstance(value, Command)]


class Registry:
    def __init__(self, extra: Iterable[Command] = ()) -> None:
        builtins = [found for module in MODULES for found in commands_in(module)] + list(extra)
        bundled = [
            Command(name, run_bundled_script, help=summary, any_options=True)
            for name, summary in stdlib.SCRIPTS.items()
        ]
        self._commands = {found.name: found for found in (*bundled, *builtins)}

    def resolve(self, name: str) -> Command:
        if found := self._commands.get(name):
            return found
        if plain(name).endswith(SCRIPT_SUFFIXES):
            return USER_SCRIPT
        # Data may be part of a script's path, but it never chooses a command.
        if not has_data(name) and name in self._offered:
            return self._load(name)
        raise Failure(f"unknown command: {plain(name)}")

    def wraps(self, name: str) -> bool:
        return name in self._commands and self._commands[name].wraps

    def all(self) -> list[Command]:
        """By name. One from another package that cannot be loaded is left out; using it says why."""
        found = dict(self._commands)
        for name in self._offered.keys() - found.keys():
            try:
                found[name] = self._load(name)
            except Failure:
                continue
        return [found[name] for name in sorted(found)]

    @cached_property
    def _offered(self) -> dict[str, str]:
        # Looking through the installed packages is slow, so it waits for a name that we do not know.
        from importlib.metadata import entry_points

        return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}

    def _load(self, name: str) -> Command:
        from pkgutil import resolve_name

        try:
            found = resolve_name(self._offered[name])
        except Exception as error:
            raise Failure(f"the command {name} cannot be loaded from {self._offered[name]}: {error}") from None
        if not isinstance(found, Command):
            raise Failure(f"{self._offered[name]} is not a command")
        # One that declares no options may still read some.
        self._commands[name] = found._replace(name=name, any_options=found.any_options or not found.options)
        return self._commands[name]
