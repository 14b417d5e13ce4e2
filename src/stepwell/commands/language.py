"""The line language as the engine sees it."""

from collections.abc import Iterable

from stepwell.commands.calls import Command
from stepwell.commands.jumping import JumpTo
from stepwell.commands.lines import GiveOutput, Lines
from stepwell.commands.prompt import StartPrompt
from stepwell.commands.registry import Registry
from stepwell.commands.scripts import procedure_name
from stepwell.engine.entries import Entry
from stepwell.engine.places import Place, Source
from stepwell.engine.services import Services


class LineLanguage:
    """A Source is a script. With the option `fence` it is part of a runbook's step, and with `prompt` it is the
    start-up file of a prompt, which goes on asking for lines. With `jump` it is under way, and goes on there;
    with `reload` it takes the place of the one that is."""

    def __init__(self, builtins: Iterable[Command] = ()) -> None:
        self.registry = Registry(builtins)

    def entry(self, source: Source) -> Entry:
        if source.options.get("prompt"):
            return StartPrompt(source, self.registry)
        if "jump" in source.options:
            start = Place(source.file, source.line, procedure_name(source.file))
            return JumpTo(source.options["jump"], Lines.of(source.text, self.registry, start))
        if "reload" in source.options:
            from stepwell.commands.reloading import Reload

            return Reload(source, self.registry)
        return Script(source, self.registry)


class Script(Entry):
    def __init__(self, source: Source, registry: Registry) -> None:
        self._source = source
        self._registry = registry

    def run(self, services: Services) -> None:
        source, fence = self._source, bool(self._source.options.get("fence"))
        procedure = services.task.frame.procedure if fence else procedure_name(source.file)
        lines = Lines.of(source.text, self._registry, Place(source.file, source.line, procedure, inner=fence))
        services.stack.push(lines, *([GiveOutput()] if fence else []))
