"""Breakpoints on a procedure, a step or a line."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any

from stepwell.engine.places import Place
from stepwell.engine.text import BadInput
from stepwell.runtime.launch.launching import Launch, from_file

BUNDLED = "stdlib/"
LINE = re.compile(r"(?:(.+):)?(\d{1,9})")
SCRIPT_OR_VERB = re.compile(r"\S+\.neuro|#\d+:(?!step_\d)\S+")
# Blank lines, .neuro comments, and the MOO lines that only divide or close a block.
NOTHING_TO_RUN = re.compile(r"|%%.*|else|finally|except\b.*|end(if|for|while|fork|try)", re.IGNORECASE)


@dataclass(frozen=True)
class Breakpoint:
    id: str = field(compare=False)  # as the state view lists it: `verify_dns`, `verify_dns:step_1`, `21`, `other.md:21`
    procedure: str = ""
    step: str = ""
    line: int = 0  # also known for a procedure or step of the main runbook, so that an editor can mark it
    file: str = field(default="", compare=False)
    condition: str = field(default="", compare=False)
    path: str = ""  # the file's real path, by which it is told from others of its name
    path_of: Callable[[str], str] = field(default=str, compare=False, repr=False)  # the same, of a step's file

    def view(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "path_of"}

    def is_in(self, file: str) -> bool:
        return self.path_of(file) == self.path_of(self.file)

    def hit(self, place: Place, entered: set[str]) -> bool:
        """`entered` names the procedures whose first step this is."""
        if self.line and not self.is_in(place.file):
            return False
        if self.step:
            return (place.procedure, place.step) == (self.procedure, self.step) and not place.inner
        return self.procedure in entered if self.procedure else place.line == self.line


def real_file(directory: Path, file: str) -> Path:
    """The file that a step of a run in this directory names, with its links followed."""
    from stepwell.commands import stdlib

    bundled = Path(stdlib.__file__).with_name(Path(file).name or "_")
    return Path(os.path.realpath(bundled if file == BUNDLED + bundled.name and bundled.exists() else directory / file))


def path_of(launch: Launch, file: str) -> str:
    """The real path of a step's file, or none for a program that came as text."""
    return launch.path if file == launch.source.file else str(real_file(launch.directory, file))


def parse(launch: Launch, spec: str, condition: str = "", within: Launch | None = None) -> Breakpoint:
    """Raises BadInput if the program has no such place, or the condition is no expression.

    `within` is the program that runs, if it is another one, which calls this.
    """
    if condition:
        from stepwell.runbook.expressions import parse as parse_expression

        try:
            parse_expression(condition)
        except ValueError as error:
            raise BadInput(f"the condition is not a valid expression: {error}") from None
    made = _place(launch, spec.strip())
    path = path_of(launch, made.file) if made.line else ""
    return replace(made, condition=condition, path=path, path_of=cache(partial(path_of, within or launch)))


def _place(launch: Launch, spec: str) -> Breakpoint:
    own = launch.source.file
    if found := LINE.fullmatch(spec):
        file, line = found[1] or own, int(found[2])
        if _is_own(launch, file):
            return _on_line(launch, line)
        return replace(_elsewhere(launch, file, line), id=spec)
    if launch.program is None or SCRIPT_OR_VERB.fullmatch(spec):  # what will be called is not known beforehand
        if not (named := re.fullmatch(r"(\S+?)(?::(step_\d+))?", spec)):
            raise BadInput(f"{spec!r} is neither a line nor the name of a script or verb")
        name = PurePath(spec).name if spec.endswith(".neuro") else named[1]
        return Breakpoint(spec, name, named[2] or "")
    from stepwell.runbook.analysis import locate

    procedure, step = locate(launch.program, spec.removesuffix(":start"))
    if step is None:
        return Breakpoint(procedure.id, procedure.id, line=procedure.line, file=own)
    return Breakpoint(f"{procedure.id}:{step.id}", procedure.id, step.id, step.line, own)


def require_step(launch: Launch, spec: str, current: Place | None) -> None:
    """A jump to a line within a runbook's step would land on its start, and so on lines that were not meant."""
    found = LINE.fullmatch(spec.strip())
    if found and _is_own(launch, found[1] or (current or launch.source).file):
        within = _on_line(launch, int(found[2]))
        if not within.procedure:
            raise BadInput(f"line {found[2]} is within a block, and a jump goes only to the start of one")


def _is_own(launch: Launch, file: str) -> bool:
    """`script:12` is a line's address, and `db/README.md` is not the README.md that calls it."""
    if file == launch.source.file or not PurePath(file).suffix:
        return True
    namesake = os.path.realpath(Path(launch.path).parent / file)
    is_another = os.path.exists(namesake) and namesake != os.path.realpath(launch.path)  # noqa: PTH110 - as below
    return PurePath(file).name == PurePath(launch.source.file).name and not is_another


def _elsewhere(launch: Launch, file: str, line: int) -> Breakpoint:
    """In a runbook or script that this one calls."""
    if file.startswith(BUNDLED):
        return Breakpoint(file, line=line, file=file)
    beside = Path(launch.path).parent / file
    path = beside if os.path.exists(beside) else launch.directory / file  # noqa: PTH110 - Path's raises for a long name
    return _on_line(from_file(path.absolute(), launch.directory), line)


def _on_line(launch: Launch, line: int) -> Breakpoint:
    """A line with nothing to run on it stands for the next one that has."""
    file = launch.source.file
    if launch.program is None:
        if line < 1 or (stop := _next_to_run(launch.source.text, 1, line)) is None:
            raise BadInput(f"there is nothing to run at line {line} or after it")
        return Breakpoint(str(line), line=stop, file=file)
    from stepwell.runbook.analysis import locate
    from stepwell.runbook.program import CodeStep, CommandStep

    procedure, step = locate(launch.program, str(line))
    if step is None:
        return Breakpoint(str(line), procedure.id, line=procedure.line, file=file)
    if isinstance(step, CodeStep) and step.line < line and (stop := _next_to_run(step.code, step.line, line)):
        return Breakpoint(str(line), line=stop, file=file)
    later_commands = step.commands[1:] if isinstance(step, CommandStep) else ()
    if starts := [command.line for command in later_commands if command.line <= line]:
        return Breakpoint(str(line), line=starts[-1], file=file)
    return Breakpoint(str(line), procedure.id, step.id, step.line, file)


def _next_to_run(code: str, first: int, line: int) -> int | None:
    numbered = enumerate(code.split("\n"), first)
    return next((n for n, text in numbered if n >= line and not NOTHING_TO_RUN.fullmatch(text.strip())), None)
