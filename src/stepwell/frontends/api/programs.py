"""A file that has been read, and can be run any number of times."""

import os
from pathlib import Path
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.frontends.api.errors import public_errors
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import Launch, Part
from stepwell.runtime.launch.planning import plan_code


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
        from stepwell.runbook.serial import to_json

        source = self._launch.source
        return to_json(self._launch.program or plan_code(Path(source.file), source.language, source.text))


Runnable = Program | str | os.PathLike[str]


def load(file: str | os.PathLike[str]) -> Program:
    """Read a runbook, a .neuro script, MOO code or a Program in .json. Nothing runs."""
    with public_errors():
        return Program(launching.from_file(Path(file)))


def launch_of(program: Runnable, directory: Path | None, part: Part) -> Launch:
    if not isinstance(program, Program):
        return launching.from_file(Path(program), directory, part)
    loaded = program._launch
    if loaded.program is not None:
        return launching.from_program(loaded.program, directory, part, Path(loaded.path))
    if part != launching.WHOLE:
        raise BadInput("only and start are for runbooks", loaded.source.file)
    return loaded._replace(directory=launching.from_text(loaded.source.language, "", directory).directory)
