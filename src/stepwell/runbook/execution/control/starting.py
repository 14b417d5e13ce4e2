"""The first entry of a runbook: in a run of its own, or called from another language."""

from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import Recall
from stepwell.engine.entries import Entry, Work
from stepwell.engine.frames import Variable
from stepwell.engine.places import Source
from stepwell.engine.services import Services
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.book import Book, Library
from stepwell.runbook.execution.control import flow, selection
from stepwell.runbook.execution.control.fleet import Fleet
from stepwell.runbook.execution.control.selection import Selection
from stepwell.runbook.execution.control.tasks import Unwaited
from stepwell.runbook.execution.values import inputs
from stepwell.runbook.program import Input


class Opening(Entry):
    def __init__(self, library: Library, source: Source) -> None:
        self.library = library
        self.source = source

    def open(self, services: Services) -> Work[Book]:
        source, library = self.source, self.library
        path = source.options.get("path", source.file)
        book = library.add(services, source.text, path) if source.text else (yield from library.load(services, path))
        for name, value in (yield from Recall(book.path)).items():
            services.variables.memory[name] = Variable(value, True, services.now)
        yield from inputs.take_declared(services, book)
        return book


class Begin(Opening):
    def run(self, services: Services) -> Work[None]:
        book, options = (yield from self.open(services)), self.source.options
        picked = selection.pick(book, options.get("only", ()), options.get("from"))
        if picked is not None:
            book.inputs = {name: Input(name) for name in picked.omitted_names(book)} | book.inputs
            for move in picked.omitted_moves(book):
                warning = f"Line {move.line} is left out, and would have changed the directory or context: {move.text}"
                services.output.remark(warning, "warning")
        hosts = options.get("hosts", ())
        if len(hosts) > 1:
            runs = {host: Whole(book, picked, host) for host in hosts}
            services.stack.push(Fleet(runs, options.get("parallel"), options.get("max_failures")))
        else:
            services.stack.push(Whole(book, picked, *hosts))


class Whole(Entry):
    """The runbook, here or on one host."""

    def __init__(self, book: Book, picked: Selection | None, host: str = "") -> None:
        self.book = book
        self.picked = picked
        self.host = host

    def run(self, services: Services) -> None:
        if self.book.starts_tasks:
            services.stack.push(Unwaited())
        if self.host:
            targets.visit(services, (ShellText.of(self.host),))
        flow.begin(self.book.main, services, self.picked)


class CallFromOutside(Opening):
    def run(self, services: Services) -> Work[None]:
        book, section = (yield from self.open(services)), self.source.options["call"]
        scope = book.locate(section)[0] if section else book.main
        services.stack.push(flow.StopsHere())
        flow.call(scope, services, {}, "")
