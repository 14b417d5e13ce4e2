"""The engine's languages, each imported when a run first needs it."""

from functools import cache

from stepwell.engine.entries import Language

BY_SUFFIX = {".neuro": "neuro", ".neurorc": "neuro", ".moo": "moo"}  # any other file is a runbook


class Languages:
    """One for each run, since a language keeps what the run has loaded."""

    def __init__(self) -> None:
        self._made: dict[str, Language] = {}

    def __call__(self, name: str) -> Language:
        if name not in self._made:
            self._made[name] = _make(name)
        return self._made[name]


def _make(name: str) -> Language:
    if name == "neuro":
        from stepwell.commands import LineLanguage
        from stepwell.runtime.bridges import BRIDGES

        return LineLanguage(BRIDGES)
    if name == "moo":
        from stepwell.moo import MooLanguage

        return MooLanguage()
    from stepwell.runbook.execution import PromptLanguage, RunbookLanguage
    from stepwell.runtime.launch.loading import user_risks

    return RunbookLanguage(cache(user_risks)) if name == "runbook" else PromptLanguage()
