"""The line language as the engine sees it."""

from collections.abc import Iterable

from stepwell.commands.calls import Command
from stepwell.commands.jumping import JumpTo
from stepwell.commands.lines import Lines
from stepwell.commands.prompt import StartPrompt
from stepwell.commands.registry import Registry
from stepwell.commands.reloading import Reload
from stepwell.commands.scripts import Script, procedure_name
from stepwell.commands.stored import stored_types
from stepwell.engine.entries import Entry
from stepwell.engine.places import Place, Source
from stepwell.engine.stored import StoredTypes


class LineLanguage:
    """A Source is a script. With the option `fence` it is part of a runbook's step, and with `prompt` it is the
    start-up file of a prompt, which goes on asking for lines. With `jump` it is under way, and goes on there;
    with `reload` it takes the place of the one that is."""

    def __init__(self, builtins: Iterable[Command] = (), their_types: StoredTypes | None = None) -> None:
        self.registry = Registry(builtins)
        self._their_types = their_types or {}

    def stored_types(self) -> StoredTypes:
        return {**stored_types(self.registry), **self._their_types}

    def entry(self, source: Source) -> Entry:
        if source.options.get("prompt"):
            return StartPrompt(source, self.registry)
        if "jump" in source.options:
            start = Place(source.file, source.line, procedure_name(source.file))
            return JumpTo(source.options["jump"], Lines.of(source.text, self.registry, start))
        if "reload" in source.options:
            return Reload(source, self.registry)
        return Script(source, self.registry)
