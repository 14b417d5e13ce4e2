"""A debugger's jump to another line of a script that is under way."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from stepwell.commands.lines import Lines
from stepwell.commands.scripts import ScriptEnd
from stepwell.engine.boundaries import Resignal
from stepwell.engine.entries import Entry
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Jump, Signal


class Landing(Entry):
    """Slipped under what is left of the script. The blocks and calls above it are closed on the way down."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines

    def land(self, at: Entry, services: Services) -> bool:
        """Asked by a runbook that the script has called, in which the jump does not end."""
        return False

    def unwind(self, services: Services, signal: Signal) -> bool:
        if not (isinstance(signal, Jump) and signal.target is self):
            return False
        services.stack.push(self.lines)
        return True


class JumpTo(Entry):
    """The place is `LINE`, in the innermost script, or `SCRIPT:LINE`."""

    def __init__(self, target: str, outermost: Lines) -> None:
        self.target = target
        self.outermost = outermost

    def rehearse(self, stack: Iterable[Entry]) -> None:
        self._find(list(stack))

    def run(self, services: Services) -> None:
        height, lines = self._find(list(services.stack))
        services.stack.tuck(height, landing := Landing(lines))
        raise Jump(landing)

    def _find(self, stack: list[Entry]) -> tuple[int, Lines]:
        """How many entries lie under the script's own, and its lines from the place on."""
        name, _, line = self.target.strip().rpartition(":")
        if not (line.isascii() and line.isdigit() and len(line) < 10 and int(line)):
            raise Failure(f"a jump in a script goes to a line, and {self.target!r} is not a line's number")
        if any(isinstance(entry, Resignal) for entry in stack):
            raise Failure("there is no jumping from here")
        scripts = [(len(stack) - n, entry.lines) for n, entry in enumerate(stack) if isinstance(entry, ScriptEnd)]
        for height, lines in (*scripts, (0, self.outermost)):
            if not name or PurePosixPath(name).name == lines.start.procedure:
                if not (rest := lines.from_line(int(line))).texts():
                    raise Failure(f"there is nothing to run at line {line} or after it")
                return height, rest
        raise Failure(f"{name} is not a script that is under way")
