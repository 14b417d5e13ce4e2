"""The text around a step. A person consents to what is listed, so a file that has changed since is never shown."""

from contextlib import suppress
from pathlib import Path

from stepwell.debugger.breakpoints import BUNDLED, real_file
from stepwell.engine.text import BadInput
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.program import CodeStep, CommandStep, Program
from stepwell.runtime.launch.loading import load_text
from stepwell.runtime.run import Run

Lines = dict[int, str]  # by number, and with gaps where the text is not known


class Sources:
    _known: dict[str, Lines]  # by file

    def __init__(self, run: Run, resumed: bool) -> None:
        self._load(run, resumed)

    def lines(self, file: str) -> Lines:
        if file not in self._known:
            ours = file.startswith(BUNDLED) and not (self._directory / file).exists()
            self._known[file] = self._read(real_file(self._directory, file), just_loaded=ours)
        return self._known[file]

    def risk(self, file: str, address: str) -> str:
        """That of a command in the run's own runbook."""
        launch = self._launch
        if launch.program is None or file != launch.source.file:
            return ""
        found = (step for procedure, step in steps_of(launch.program) if f"{procedure.id}:{step.id}" == address)
        return str(getattr(next(found, None), "risk", ""))

    def follow_reset(self, run: Run, reloaded: bool) -> None:
        """A fresh run keeps its program unless that was reloaded, and loads anew what it calls."""
        own = run.launch.source.file
        if reloaded:
            self._load(run, resumed=False)
        self._known, self._started = {own: self._known[own]}, run.info.started

    def _load(self, run: Run, resumed: bool) -> None:
        launch = self._launch = run.launch
        self._directory, self._started = launch.directory, run.info.started
        if launch.program is None:
            own = numbered(launch.source.text)
        else:
            own = self._read(Path(launch.path), just_loaded=not resumed) or _outline(launch.program)
        self._known = {launch.source.file: own}

    def _read(self, path: Path, just_loaded: bool = False) -> Lines:
        with suppress(OSError, BadInput):
            unchanged = just_loaded or path.stat().st_mtime <= self._started
            if unchanged and path.is_file() and path.suffix.lower() != ".json":
                return numbered(load_text(path))
        return {}


def numbered(text: str, first: int = 1) -> Lines:
    return dict(enumerate(text.rstrip("\n").split("\n"), first))


def _outline(program: Program) -> Lines:
    """The titles and steps alone."""
    lines = {each.line: f"# {each.title}" for each in program.procedures}
    for _, step in steps_of(program):
        if isinstance(step, CommandStep) and not step.text:
            for command in step.commands:
                lines |= numbered(command.text, command.line)
        else:
            text = step.code if isinstance(step, CodeStep) else " ".join(step.text.split("\n"))
            lines |= numbered(text, step.line) if text else {}
    return lines
