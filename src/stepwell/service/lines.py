"""The .neuro line language, as a prompt needs it for colours and completion."""

from pathlib import Path

from stepwell.commands import Command, LineLanguage
from stepwell.commands.expansion import REFERENCE
from stepwell.commands.parsing import option_span, parse
from stepwell.commands.registry import Registry
from stepwell.commands.scope import COMPUTED, SETTINGS
from stepwell.engine.text import decode
from stepwell.host.system import read_bytes
from stepwell.runtime.run import Run

__all__ = ["REFERENCE", "Command", "Registry", "option_span", "parse", "read_script", "registry_of", "variable_names"]


def registry_of(run: Run) -> Registry:
    language = run.machine.languages("neuro")
    assert isinstance(language, LineLanguage)
    return language.registry


def variable_names(run: Run) -> set[str]:
    main = run.machine.main
    return {*COMPUTED, *SETTINGS, *(main.frame.visible() if main else ())}


def read_script(path: Path) -> str:
    return decode(read_bytes(path, str(path)), str(path))
