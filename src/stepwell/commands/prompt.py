"""The main task of `stepwell shell`: ask for a line, run it, and ask again whatever became of it."""

import re

from stepwell.commands.lines import Lines
from stepwell.commands.registry import Registry
from stepwell.commands.scope import Scope
from stepwell.commands.scripts import procedure_name
from stepwell.engine.boundaries import Try
from stepwell.engine.effects.people import AskText
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place, Source
from stepwell.engine.services import Services
from stepwell.engine.signals import Abort, Failure, Return, Signal, Skip, Stop

MOO_SHORTHAND = re.compile(r"^[ \t]*;", re.MULTILINE)


class StartPrompt(Entry):
    def __init__(self, startup: Source, registry: Registry) -> None:
        self.startup = startup
        self.registry = registry

    def run(self, services: Services) -> None:
        file = self.startup.file
        if file:
            Scope(services).describe("#neurorc_", path=file, executed="true")
        lines = Lines.of(self.startup.text, self.registry, Place(file, 1, procedure_name(file)))
        services.stack.push(lines, Prompt(self.registry, 1))


class Prompt(Try):
    """Lies under each line, so that a failure discards all that the line left pending and no more."""

    nests = False

    def __init__(self, registry: Registry, number: int) -> None:
        super().__init__()
        self.registry = registry
        self.number = number

    def run(self, services: Services) -> Work[None]:  # type: ignore[override]
        try:
            reply = yield from AskText(None, "stepwell> ", kind="line")
        except Failure as failure:
            if not failure.interrupted:
                raise
            services.stack.push(self)
            return
        if reply.action == "quit":
            raise Stop
        text = MOO_SHORTHAND.sub(r"\\moo ", reply.text)
        lines = Lines.of(text, self.registry, Place("", self.number, "shell"))
        services.stack.push(lines, Prompt(self.registry, self.number + len(lines.texts())))

    def catches(self, failure: Failure) -> bool:
        return True

    def caught(self, services: Services, failure: Failure) -> None:
        Scope(services).set_error(failure.message)
        place = services.task.place
        where = f"{place.location}: " if place is not None and place.file else ""
        services.output.remark(where + failure.message, "error")
        services.stack.push(self)

    def unwind(self, services: Services, signal: Signal) -> bool:
        if isinstance(signal, Return | Skip):  # from a runbook that the line called
            services.stack.push(self)
            return True
        return super().unwind(services, signal.failure if isinstance(signal, Abort) else signal)
