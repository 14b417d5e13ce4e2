"""A Program as stack entries.

The text of a runbook's Source is its Program as JSON. With no text, `file` is loaded when the entry runs. Options:

    path      the file's absolute path, which calls, `cwd` and the memory go by
    only      run just these sections or steps; `from` runs the rest from one on
    hosts     commands that each open a shell to run it in, with `parallel` and `max_failures`
    call      run it as a call from another language: this section, or all of it if that is empty
    jump      go on at this step of the runbook that the task is in; `reload` takes up this Program in its place
"""

from collections.abc import Callable, Mapping
from typing import Any

from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.stored import StoredTypes
from stepwell.runbook import program
from stepwell.runbook.execution import background, commands, fences, models, sentences
from stepwell.runbook.execution.book import Library
from stepwell.runbook.execution.starting import Begin, CallFromOutside
from stepwell.runbook.execution.steering import JumpTo, Reload
from stepwell.runbook.execution.stored import stored_types

ENTRIES: Mapping[type, Callable[..., Entry]] = {
    program.CommandStep: commands.CommandsEntry,
    program.CodeStep: fences.FenceEntry,
    program.ManualStep: sentences.ManualEntry,
    program.SetStep: sentences.SetEntry,
    program.RememberStep: sentences.RememberEntry,
    program.IfStep: sentences.IfEntry,
    program.ForEachStep: sentences.ForEachEntry,
    program.CallStep: sentences.CallEntry,
    program.EndStep: sentences.EndEntry,
    program.AlwaysStep: sentences.AlwaysEntry,
    program.ExpectStep: sentences.ExpectEntry,
    program.TalkStep: sentences.TalkEntry,
    program.ModelStep: models.ModelEntry,
    program.OnStep: commands.OnEntry,
    program.TaskStep: background.task_entry,
}


class RunbookLanguage:
    def __init__(self, risks: Callable[[], Any] = lambda: None) -> None:
        self._library = Library(ENTRIES, risks)

    def stored_types(self) -> StoredTypes:
        return stored_types(self._library)

    def entry(self, source: Source) -> Entry:
        if "jump" in source.options or "reload" in source.options:
            return JumpTo(source.options["jump"]) if "jump" in source.options else Reload(self._library, source)
        return (CallFromOutside if "call" in source.options else Begin)(self._library, source)


class PromptLanguage:
    """What is typed in a paused run: an expression, or with the option `shell`, a command."""

    def stored_types(self) -> StoredTypes:
        return {}  # no checkpoint is made while typed code runs

    def entry(self, source: Source) -> Entry:
        from stepwell.runbook.execution.prompt import Evaluate, RunHere

        return RunHere(source.text) if source.options.get("shell") else Evaluate(source.text)
