"""Which start-up file the shell runs. One that came with a folder, as in a cloned project, needs approval first."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import click

from stepwell.frontends.terminal import keyboard
from stepwell.service.errors import BadInput
from stepwell.service.lines import read_script
from stepwell.service.text import visible

NAME = ".neurorc"


class StartupFile(NamedTuple):
    path: str = ""
    text: str = ""


class Startup(NamedTuple):
    directory: Path
    approvals: Path  # a folder with an empty file for each approved start-up file, named by its path and text
    always_ask: bool = False

    def find(self, named: str | None) -> StartupFile:
        if os.environ.get("NEURO_RC") == "0":
            return StartupFile()
        if named := named or os.environ.get("NEURO_RC_FILE"):
            return self._take(Path(named).expanduser(), trusted=True) or StartupFile()
        home = Path.home().resolve()
        for folder in dict.fromkeys((self.directory, home)):
            if os.path.lexists(folder / NAME) and (found := self._take(folder / NAME, trusted=folder == home)):
                return found
        return StartupFile()

    def _take(self, path: Path, *, trusted: bool) -> StartupFile | None:
        try:
            found = StartupFile(str(path.absolute()), read_script(path))
        except BadInput as error:
            _warn(f"the start-up file was not run: {error}")
            return None
        approval = self.approvals / hashlib.sha256(os.fsencode(found.path) + b"\0" + found.text.encode()).hexdigest()
        if (trusted or approval.exists()) and not self.always_ask:
            return found
        if not _approved(found):
            _warn(f"{found.path} was not run, since it was not approved")
            return None
        if not trusted:
            self.approvals.mkdir(exist_ok=True)
            approval.touch()
        return found


def _approved(found: StartupFile) -> bool:
    if not keyboard.present():
        return False
    click.echo(visible(f"{found.path} holds:\n\n{found.text.rstrip()}\n"), err=True)
    return click.confirm("Run it?", err=True)


def _warn(text: str) -> None:
    click.echo(f"stepwell: {visible(text)}", err=True)
