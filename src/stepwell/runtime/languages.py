"""The engine's languages, each imported when a run first needs it."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from stepwell.engine.entries import Entry, Language
from stepwell.engine.machine import Machine
from stepwell.store.checkpoints import Catalog

if TYPE_CHECKING:
    from stepwell.runbook.execution.book import Book


class Languages:
    """One for each run, since a language keeps what the run has loaded."""

    def __init__(self) -> None:
        self.catalog = Catalog(self)
        self._made: dict[str, Language] = {}

    def __call__(self, name: str) -> Language:
        if name not in self._made:
            self._made[name] = _make(name)
            self.catalog.add(self._made[name].stored_types(), name)
        return self._made[name]

    def loaded_books(self, machine: Machine) -> list["Book"]:
        """The runbooks that the run has read."""
        if "runbook" not in self._made:
            return []
        from stepwell.runbook.execution.book import LoadedBooks

        return list(machine.shared(LoadedBooks).values())

    def called_scripts(self, entries: Iterable[Entry]) -> list[str]:
        """The text of each script that these entries are within."""
        if "neuro" not in self._made:
            return []
        from stepwell.commands.scripts import ScriptEnd

        return ["\n".join(entry.lines.texts()) for entry in entries if isinstance(entry, ScriptEnd)]


def _make(name: str) -> Language:
    if name == "neuro":
        from stepwell.commands import LineLanguage
        from stepwell.runtime.bridges import BRIDGE_TYPES, BRIDGES

        return LineLanguage(BRIDGES, BRIDGE_TYPES)
    if name == "moo":
        from stepwell.moo import MooLanguage

        return MooLanguage()
    from stepwell.runbook.execution import PromptLanguage, RunbookLanguage
    from stepwell.runtime.launch.loading import user_risks

    return RunbookLanguage(cache(user_risks)) if name == "runbook" else PromptLanguage()
