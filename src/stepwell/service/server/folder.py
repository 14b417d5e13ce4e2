"""The served folder: the only place from which the server reads programs. None of this needs the loop."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from stepwell.engine.effects.people import APPROVAL_LEVELS
from stepwell.engine.text import BadInput, decode
from stepwell.host.system import read_bytes
from stepwell.runbook import serial
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.program import CallStep, Program
from stepwell.runbook.reader import read
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import BY_SUFFIX, Launch
from stepwell.runtime.launch.loading import load_runbook, user_risks
from stepwell.service.errors import Forbidden, Invalid, NotFound
from stepwell.service.finding.files import walk

LISTED = (".md", ".markdown", ".neuro", ".moo")
MOST_LISTED = 5000


def read_pasted(markdown: str) -> tuple[str, Program]:
    text = decode(markdown.encode(), "")
    return text, read(text, "", user_risks())


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefix = f"{self.root}/".replace("//", "/")

    def names(self) -> list[str]:
        return [name for name, _ in islice(walk(self.root, LISTED), MOST_LISTED)]

    def name_of(self, path: str) -> str:
        """Relative to the folder, if it is in it."""
        return path.removeprefix(self._prefix)

    def holds(self, name: str) -> bool:
        return self._inside(name) is not None

    def file(self, name: str) -> Path:
        path = self._inside(name)
        if path is None:
            raise Forbidden("it is outside the served folder", "file")
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
            raise NotFound(f"there is no file {name}", "file")
        if path.suffix.lower() not in (*LISTED, ".json"):
            raise Invalid(f"a program's name ends in {', '.join(LISTED)} or .json", "file")
        return path

    def open(self, name: str) -> tuple[str, Program | None]:
        """A file's own text, unless it is JSON, and its Program, unless it is a script."""
        path = self.file(name)
        name, suffix = self.name_of(str(path)), path.suffix.lower()
        if suffix == ".json":
            return "", load_runbook(path)._replace(file=name)
        text = decode(read_bytes(path, name), name)
        return text, None if suffix in BY_SUFFIX else read(text, name, user_risks())

    def launch_file(self, name: str) -> Launch:
        text, program = self.open(name)
        if program is None:
            return launching.from_file(self.file(name), self.root)
        directory = None if program.cwd else self.root
        return self._checked(launching.from_program(program, directory, path=self.file(name)), text)

    def launch_markdown(self, text: str) -> Launch:
        text, program = read_pasted(text)
        return self._launch_sent(program, text)

    def launch_program(self, data: Any) -> Launch:
        """If it was planned from a file here, it has that file's links, `cwd`, memory and demand for approval."""
        program = serial.from_json(data)
        path = self._inside(program.file)
        if path is None or not os.path.isfile(path):  # noqa: PTH113
            return self._launch_sent(program, "")
        with suppress(BadInput):
            demands = program.approval, load_runbook(path).approval
            program = program._replace(approval=max(demands, key=APPROVAL_LEVELS.index))
        return self._launch_sent(program, "", path)

    def file_of_place(self, launch: Launch, place: str) -> str:
        """The other file that `other.md:12` means, if any: beside the program, or else in the run's directory."""
        file = place.strip().rpartition(":")[0]
        if file in (launch.source.file, Path(launch.source.file).name) or not Path(file).suffix:
            return ""
        beside = Path(launch.path).parent / file
        meant = beside if os.path.exists(beside) else launch.directory / file  # noqa: PTH110
        if not self.holds(str(meant)):
            raise Forbidden("it is outside the served folder", "step_id")
        return str(meant)

    def _launch_sent(self, program: Program, text: str, path: Path | None = None) -> Launch:
        home = path.parent if path else self.root
        cwd = os.path.expanduser(program.cwd)  # noqa: PTH111 - Path's raises for an unknown user
        if self._inside(str(home / cwd)) is None:
            raise BadInput("its cwd is outside the served folder")
        if cwd.startswith("~"):
            raise BadInput("its cwd starts in the home of a user who does not exist")
        launch = launching.from_program(program, None if path and cwd else self.root, path=path)
        return self._checked(launch, text, sent=True)

    def _checked(self, launch: Launch, text: str, **more: bool) -> Launch:
        """The run keeps its Markdown, so that the page shows what runs and not what the file has since become."""
        self.called_by(launch)
        options = {**launch.source.options, "markdown": text, **more}
        return launch._replace(source=replace(launch.source, options=options))

    def called_by(self, launch: Launch) -> list[Path]:
        """The pages that it can call, however indirectly. Raises BadInput for one outside the folder."""
        assert launch.program is not None
        pending, seen = [(launch.program, launch.source.options["path"])], dict[str, Path]()
        while pending:
            program, path = pending.pop()
            for step in (step for _, step in steps_of(program) if isinstance(step, CallStep) and step.file):
                called = os.path.normpath(Path(path).parent / step.file)  # as the run will spell it
                if (real := self._inside(called)) is None:
                    message = f"the link to {step.file} leaves the served folder"
                    raise BadInput(message, program.file or program.name, step.line)
                if called not in seen and os.path.isfile(real):  # noqa: PTH113
                    seen[called] = real
                    try:
                        pending.append((load_runbook(real), called))
                    except BadInput:  # the step fails when it is reached, and can be mended then
                        continue
        return list(seen.values())

    def _inside(self, name: str) -> Path | None:
        """With its links followed."""
        try:
            path = Path(os.path.realpath(self.root / name))
        except ValueError:  # a NUL, or half a character
            return None
        return path if path.is_relative_to(self.root) else None
