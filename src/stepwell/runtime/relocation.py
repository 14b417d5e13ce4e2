"""The paths that an imported run remembers from other machines, and where those are on this one."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.programs import LoadRunbook
from stepwell.engine.effects.shell import RunShell, Shell
from stepwell.engine.effects.system import Remember
from stepwell.store import RunInfo
from stepwell.store.events import Imported


class Relocation:
    """Requests are changed as they are performed, so the journal and the checkpoints need not be."""

    def __init__(self, imports: Iterable[Imported], run: RunInfo) -> None:
        pairs = set()
        for each in imports:
            pairs.add((PurePosixPath(each.directory), PurePosixPath(run.directory)))
            if each.file and run.file:
                old, new = PurePosixPath(each.file), PurePosixPath(run.file)
                pairs |= {(old, new), (old.parent, new.parent)}
        # The innermost first. A path that is in its new place already stays there.
        places = {new: new for _, new in pairs} | {old: new for old, new in sorted(pairs) if old.name and old != new}
        self._places = sorted(places.items(), key=lambda pair: len(pair[0].parts), reverse=True)

    def applied(self, effect: Effect[Any]) -> Effect[Any]:
        match effect:
            case _ if not self._places:
                pass
            case LoadRunbook(path):
                return replace(effect, path=self._moved(path))
            case Remember(runbook):
                return replace(effect, runbook=self._moved(runbook))
            case RunShell(shell=shell, directory=directory):
                moved = directory and self._moved(directory) if shell.opener is None else directory
                return replace(effect, shell=self._local(shell), directory=moved)
        return effect

    def _local(self, shell: Shell) -> Shell:
        """Only the outermost shell is on this machine."""
        if shell.outer is not None:
            return shell._replace(outer=self._local(shell.outer))
        directory = shell.state.directory
        return shell._replace(state=shell.state._replace(directory=directory and self._moved(directory)))

    def _moved(self, path: str) -> str:
        pure = PurePosixPath(path)
        return next((str(new / pure.relative_to(old)) for old, new in self._places if pure.is_relative_to(old)), path)
