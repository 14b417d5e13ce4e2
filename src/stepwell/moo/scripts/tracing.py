"""Shows an activation to the engine: as a frame with variables, and a step for each line."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from stepwell.engine.entries import Work
from stepwell.engine.frames import Variable
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure, Killed, Signal
from stepwell.engine.traps import Reached
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.frames import CONSTANTS, variables_in
from stepwell.moo.scripts.sharing import Exchange, typed_in
from stepwell.moo.values import Raised, Value, size_of

# The history keeps only the size of a larger value, or building a long list would store every length of it.
LARGEST_RECORDED = 2**14


class Listing(NamedTuple):
    """A program as the debugger sees it."""

    procedure: str
    file: str
    lines: list[str]
    spellings: Mapping[str, str]
    first_line: int = 1
    inner: bool = False  # is part of a runbook's step
    stops: bool = True

    def place(self, line: int) -> Place:
        text = self.lines[line - 1].strip()
        return Place(self.file, self.first_line + line - 1, self.procedure, text=text, kind="moo", inner=self.inner)


class Trace:
    def __init__(self, act: Activation, listing: Listing, exchange: Exchange, *, forked: bool) -> None:
        self.variables: dict[str, Value] = {}  # as they were at the end
        self._services = services = act.task.services
        self._listing = listing if act.task.may_wait else listing._replace(stops=False)
        self._exchange = exchange
        self._shown: dict[str, tuple[Value, Variable]] = {}
        self._step: Place | None = None
        self._outer = self._frame = services.task.frame  # a fork's task has a frame already
        if self._listing.stops and not forked:
            self._frame = services.open_frame(listing.procedure, called=act.depth > 1, sealed=True)

    def reach(self, line: int, python_locals: Mapping[str, Any]) -> Work[dict[str, Value]]:
        """A line is about to run. Gives the variables that a person has edited."""
        if not self._listing.stops:
            return {}
        self._show(variables_in(python_locals))
        self._end_step(None)
        place = self._listing.place(line)
        yield Reached(place)
        self._step = place
        return self._edits()

    def leave(self, python_locals: Mapping[str, Any]) -> None:
        """Called however the activation ends."""
        self.variables = variables_in(python_locals)
        match error := sys.exception():
            case None:
                if self._listing.stops:
                    self._show(self.variables)
                self._end_step(None)
            case Raised():
                self._end_step(Failure(error.message))
            case _:
                self._end_step(error if isinstance(error, Signal) else Killed())
        self._services.task.frame = self._outer

    def _end_step(self, signal: Signal | None) -> None:
        if self._step is not None:
            self._services.end_step(self._step, signal)
            self._step = None

    def _show(self, variables: dict[str, Value]) -> None:
        """Holding each value that was shown also keeps it from being changed in place, so identity tells all."""
        for name, value in variables.items():
            before, shown = self._shown.get(name, (CONSTANTS.get(name), None))
            if value is before:
                continue
            spelling = self._listing.spellings[name]
            variable = recorded = self._exchange.variable(value, self._services.now)
            if (size := size_of(value)) > LARGEST_RECORDED:
                recorded = Variable(f"({size} bytes, not recorded)", True, variable.at)
            if shown is not None:
                self._exchange.forget(shown)
            self._services.variables.put(spelling, recorded, self._frame)
            self._frame.variables[spelling] = variable
            self._shown[name] = value, variable

    def _edits(self) -> dict[str, Value]:
        edits = {}
        for spelling, variable in self._frame.variables.items():
            name = spelling.lower()
            before, shown = self._shown.get(name, ("", None))
            if variable is shown or name not in self._listing.spellings:
                continue
            # To type `#5` over a value that was no string means the object.
            as_literal = type(before) is not str and isinstance(variable.value, str) and not variable.type
            edits[name] = typed_in(variable.value) if as_literal else self._exchange.value(variable)
            self._shown[name] = edits[name], variable
        return edits
