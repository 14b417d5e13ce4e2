"""Breakpoints on a procedure, a step or a line."""

import re
from pathlib import PurePath
from typing import NamedTuple

from stepwell.engine.places import Place
from stepwell.engine.text import BadInput
from stepwell.runs.launching import Launch


class Breakpoint(NamedTuple):
    id: str  # as the state view lists it: `verify_dns`, `verify_dns:step_1`, `21` or `other.md:21`
    procedure: str = ""
    step: str = ""
    line: int = 0  # also known for a procedure or step of the main runbook, so that an editor can mark it
    file: str = ""
    condition: str = ""

    def hit(self, place: Place, entered: set[str]) -> bool:
        """`entered` names the procedures whose first step this is."""
        if self.step:
            return (place.procedure, place.step) == (self.procedure, self.step) and not place.inner
        if self.procedure:
            return self.procedure in entered
        return place.line == self.line and PurePath(place.file).name == PurePath(self.file).name


def parse(launch: Launch, spec: str, condition: str = "") -> Breakpoint:
    """Raises BadInput if the program has no such place, or the condition is no expression."""
    if condition:
        from stepwell.runbook.expressions import parse as parse_expression

        try:
            parse_expression(condition)
        except ValueError as error:
            raise BadInput(f"the condition is not a valid expression: {error}") from None
    spec, own = spec.strip(), launch.source.file
    if found := re.fullmatch(r"(?:(.+):)?(\d{1,9})", spec):
        file, line = found[1] or own, int(found[2])
        if PurePath(file).name == PurePath(own).name or not PurePath(file).suffix:  # `script:12` is a line's address
            return _on_line(launch, line)._replace(condition=condition)
        return Breakpoint(spec, line=line, file=file, condition=condition)
    if launch.program is None:
        if not re.fullmatch(r"[^\s]+", spec):
            raise BadInput(f"{spec!r} is neither a line nor the name of a script or verb")
        return Breakpoint(spec, spec, condition=condition)
    from stepwell.runbook.analysis import locate

    procedure, step = locate(launch.program, spec.removesuffix(":start"))
    if step is None:
        return Breakpoint(procedure.id, procedure.id, line=procedure.line, file=own, condition=condition)
    return Breakpoint(f"{procedure.id}:{step.id}", procedure.id, step.id, step.line, own, condition)


def _on_line(launch: Launch, line: int) -> Breakpoint:
    """A line with nothing to run on it stands for the next one that has."""
    file = launch.source.file
    if launch.program is None:
        lines = launch.source.text.split("\n")
        later = (
            n for n, text in enumerate(lines, 1) if n >= line and text.strip() and not text.lstrip().startswith("%%")
        )
        if line < 1 or (stop := next(later, None)) is None:
            raise BadInput(f"there is nothing to run at line {line} or after it")
        return Breakpoint(str(line), line=stop, file=file)
    from stepwell.runbook.analysis import locate
    from stepwell.runbook.program import CodeStep, CommandStep

    procedure, step = locate(launch.program, str(line))
    if step is None:
        return Breakpoint(str(line), procedure.id, line=procedure.line, file=file)
    if isinstance(step, CodeStep) and step.line < line <= step.end_line:
        return Breakpoint(str(line), line=line, file=file)
    later_commands = step.commands[1:] if isinstance(step, CommandStep) else ()
    if starts := [command.line for command in later_commands if command.line <= line]:
        return Breakpoint(str(line), line=starts[-1], file=file)
    return Breakpoint(str(line), procedure.id, step.id, step.line, file)
