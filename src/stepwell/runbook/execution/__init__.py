"""A Program as stack entries.

The text of a runbook's Source is its Program as JSON. With no text, `file` is loaded when the entry runs. Options:

    path      the file's absolute path, which calls, `cwd` and the memory go by
    only      run just these sections or steps; `from` runs the rest from one on
    hosts     commands that each open a shell to run it in, with `parallel` and `max_failures`
    call      run it as a call from another language: this section, or all of it if that is empty
    jump      go on at this step of the runbook that the task is in; `reload` takes up this Program in its place
    detour    one of detours.DETOURS, with its `text` and `value`, taken while a question waits
    dry_run   go every way once, needing no real output
"""

from collections.abc import Callable, Mapping
from typing import Any

from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.stored import StoredTypes
from stepwell.runbook import program
from stepwell.runbook.execution.book import Library
from stepwell.runbook.execution.control import flow
from stepwell.runbook.execution.control.starting import Begin, CallFromOutside
from stepwell.runbook.execution.steering import detours, jumps
from stepwell.runbook.execution.steering.reloading import Reload
from stepwell.runbook.execution.steps import background, commands, console, dry_run, fences, files, models, sentences
from stepwell.runbook.execution.stored import stored_types

ENTRIES: Mapping[type, Callable[..., Entry]] = {
    program.CommandStep: console.command_entry,
    program.FileStep: files.FileEntry,
    program.ChoiceStep: sentences.ChoiceEntry,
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
    flow.Handler: flow.Handler,
}


class RunbookLanguage:
    def __init__(self, risks: Callable[[], Any] = lambda: None) -> None:
        self._library = Library(ENTRIES, risks)

    def stored_types(self) -> StoredTypes:
        return stored_types(self._library)

    def entry(self, source: Source) -> Entry:
        options = source.options
        if "jump" in options:
            return jumps.JumpTo(options["jump"])
        if "detour" in options:
            return detours.DETOURS[options["detour"]](options["text"], options.get("value"))
        if "reload" in options:
            return Reload(self._library, source)
        if "dry_run" in options:
            self._library.entries = {**ENTRIES, **dry_run.ENTRIES}
        return (CallFromOutside if "call" in source.options else Begin)(self._library, source)


class PromptLanguage:
    """What is typed in a paused run: an expression, or with the option `shell`, a command."""

    def stored_types(self) -> StoredTypes:
        return {}  # no checkpoint is made while typed code runs

    def entry(self, source: Source) -> Entry:
        from stepwell.runbook.execution.steering.typed_code import Evaluate, RunHere

        return RunHere(source.text) if source.options.get("shell") else Evaluate(source.text)
