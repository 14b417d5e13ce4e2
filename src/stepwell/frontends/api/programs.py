"""A file that has been read, and can be run any number of times."""

import os
from pathlib import Path
from typing import Any

from stepwell.frontends.api.errors import public_errors
from stepwell.service import programs, runs
from stepwell.service.runs import Launch, Part


class Program:
    """What `load` gives. It runs as it was read, whatever becomes of its file."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch

    def __repr__(self) -> str:
        return f"<stepwell.Program {self.name!r}>"

    @property
    def name(self) -> str:
        return self._launch.name

    @property
    def plan(self) -> dict[str, Any]:
        """What `stepwell plan --json` prints."""
        source = self._launch.source
        return programs.as_json(
            self._launch.program or programs.plan_code(Path(source.file), source.language, source.text)
        )


Runnable = Program | str | os.PathLike[str]


def load(file: str | os.PathLike[str]) -> Program:
    """Read a runbook, a .neuro script, MOO code or a Program in .json. Nothing runs."""
    with public_errors():
        return Program(runs.from_file(Path(file)))


def launch_of(program: Runnable, directory: Path | None, part: Part) -> Launch:
    if not isinstance(program, Program):
        return runs.from_file(Path(program), directory, part)
    return runs.relaunch(program._launch, directory, part)
