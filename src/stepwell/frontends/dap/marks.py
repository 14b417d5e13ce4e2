"""The editor's breakpoints. They may come before there is a run, and they outlast a restart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from pathlib import Path

from stepwell.frontends.dap.arguments import Arguments
from stepwell.frontends.dap.client import Body, Client
from stepwell.frontends.dap.sources import Sources, existing_file
from stepwell.service.debugging import Breakpoint, Debugger, parse_breakpoint
from stepwell.service.errors import BadInput
from stepwell.service.events import Place
from stepwell.service.runs import Launch, from_file


@dataclass
class Mark:
    id: int
    spec: str
    condition: str
    file: Path | None  # none for a procedure
    made: Breakpoint | None = None
    problem: str = ""


class Marks:
    def __init__(self, client: Client, sources: Sources) -> None:
        self._client = client
        self._sources = sources
        self._marks: dict[Path | None, list[Mark]] = {}
        self._ids = count(1)
        self._debugger: Debugger | None = None
        self._heeded = True

    def on_lines(self, arguments: Arguments) -> Body:
        file = self._sources.file_of(arguments.within("source"))
        wanted = arguments.items("breakpoints", dict)
        if "breakpoints" not in arguments:
            wanted = [{"line": line} for line in arguments.items("lines", int)]
        return self._replace(file, wanted, lambda each: str(max(self._sources.line_in(each.need("line", int)), 0)))

    def on_procedures(self, arguments: Arguments) -> Body:
        return self._replace(None, arguments.items("breakpoints", dict), lambda each: each.need("name", str))

    def attach(self, debugger: Debugger, heeded: bool) -> None:
        self._debugger, self._heeded = debugger, heeded
        for file, marks in self._marks.items():
            before = list(map(self._view, marks))
            self._place(file, marks)
            for view in map(self._view, marks):
                if view not in before:
                    self._client.event("breakpoint", reason="changed", breakpoint=view)
        self._install()

    def at(self, place: Place, entered: set[str]) -> list[Mark]:
        """Those that a stop here is owed to. One on a procedure counts only if none is on the step itself."""
        exact = [mark for mark in self._all() if mark.made and mark.made.hit(place, set())]
        return exact or [mark for mark in self._all() if mark.made and mark.made.hit(place, entered)]

    def _all(self) -> Iterator[Mark]:
        return chain.from_iterable(self._marks.values())

    def _replace(self, file: Path | None, wanted: list[Body], spec: Callable[[Arguments], str]) -> Body:
        marks = [Mark(next(self._ids), spec(each), each.get("condition", ""), file) for each in map(Arguments, wanted)]
        self._place(file, marks)
        self._marks[file] = marks
        self._install()
        return {"breakpoints": list(map(self._view, marks))}

    def _place(self, file: Path | None, marks: list[Mark]) -> None:
        launch = cache(lambda: self._launch(file))
        running = self._debugger.run.launch if self._debugger else None
        for mark in marks:
            mark.made, mark.problem = None, ""
            try:
                if (found := launch()) is not None:
                    mark.made = parse_breakpoint(found, mark.spec, mark.condition.strip(), running)
            except BadInput as error:
                mark.problem = str(error)

    def _launch(self, file: Path | None) -> Launch | None:
        """The program as it runs, whatever has become of its file; any other file as it is now."""
        if not self._heeded:
            raise BadInput("this run was started without debugging")
        running = self._debugger.run.launch if self._debugger else None
        if file is None or (running and running.path == str(file)):
            return running
        return from_file(existing_file(file), file.parent)

    def _install(self) -> None:
        if self._debugger is not None:
            self._debugger.breakpoints = {str(mark.id): mark.made for mark in self._all() if mark.made}

    def _view(self, mark: Mark) -> Body:
        if mark.made is None:
            reason, message = ("failed", mark.problem) if mark.problem else ("pending", "nothing is launched yet")
            return {"id": mark.id, "verified": False, "reason": reason, "message": message}
        view: Body = {"id": mark.id, "verified": True}
        if mark.made.line and (source := self._sources.source(mark.made.file)):
            view |= {"source": source, "line": self._sources.line_out(mark.made.line)}
        return view
