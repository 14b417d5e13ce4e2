"""The names under which checkpoints store a runbook's state. They are a format: change none.

Every entry belongs here, and every record that is kept in a task's locals.
"""

from functools import partial
from typing import Any

from stepwell.engine.boundaries import frame_end
from stepwell.engine.stored import StoredType, StoredTypes, stored_mapping
from stepwell.runbook import program
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.book import Book, Library, LoadedBooks, Scope
from stepwell.runbook.execution.control import fleet, flow, starting
from stepwell.runbook.execution.control.selection import Selection
from stepwell.runbook.execution.control.tasks import Started, Unwaited
from stepwell.runbook.execution.steering import detours, jumps, reloading
from stepwell.runbook.execution.steps import (
    background,
    commands,
    console,
    fences,
    files,
    models,
    running,
    sentences,
    statements,
)
from stepwell.runbook.execution.values import origins, slots
from stepwell.runbook.serial import STEP_TYPES


def stored_types(library: Library) -> StoredTypes:
    return {
        "library": StoredType(Library, load=lambda: library),
        "book": StoredType(Book, save=_save_book, load=partial(_load_book, library)),
        "books": stored_mapping(LoadedBooks),
        "scope": StoredType(Scope, save=_save_scope, load=lambda book, procedure: book.scopes[procedure]),
        "begin": StoredType(starting.Begin, "library source"),
        "call_from_outside": StoredType(starting.CallFromOutside, "library source"),
        "whole": StoredType(starting.Whole, "book picked host"),
        "fleet": StoredType(fleet.Fleet, "runs parallel max_failures"),
        "reports": StoredType(fleet.Reports, "fleet"),
        "stops_here": StoredType(flow.StopsHere),
        "steps": _in_scope(flow.Steps, "block index picked"),
        "sections": _in_scope(flow.Sections, "index picked verdicts"),
        "body": _in_scope(flow.Body),
        "handler": _in_scope(flow.Handler, "step"),
        "cleanup": _in_scope(flow.Cleanup, "step"),
        "section_end": frame_end(flow.SectionEnd),
        "call_end": frame_end(flow.CallEnd, "save"),
        "commands": _in_scope(commands.CommandsEntry, "step start output"),
        "command": _in_scope(running.CommandEntry, "step index output agreed"),
        "on": _in_scope(commands.OnEntry, "step"),
        "visit": StoredType(targets.Visit, "target origin floor new_section"),
        "fence": _in_scope(fences.FenceEntry, "step"),
        "fence_guard": _in_scope(fences.FenceGuard, "step"),
        "fence_end": StoredType(fences.FenceEnd, "guard save"),
        "manual": _in_scope(sentences.ManualEntry, "step"),
        "set": _in_scope(sentences.SetEntry, "step"),
        "remember": _in_scope(sentences.RememberEntry, "step"),
        "if": _in_scope(sentences.IfEntry, "step"),
        "for_each": _in_scope(sentences.ForEachEntry, "step"),
        "rounds": _in_scope(sentences.Rounds, "step items done"),
        "call": _in_scope(sentences.CallEntry, "step"),
        "end": _in_scope(sentences.EndEntry, "step"),
        "always": _in_scope(sentences.AlwaysEntry, "step"),
        "expect": _in_scope(sentences.ExpectEntry, "step"),
        "talk": _in_scope(sentences.TalkEntry, "step"),
        "model": _in_scope(models.ModelEntry, "step"),
        "ask_each": StoredType(models.AskEach, "step names typed"),
        "start_task": _in_scope(background.StartEntry, "step"),
        "finish_task": _in_scope(background.FinishEntry, "step"),
        "jump": StoredType(jumps.JumpTo, "name"),
        "landing": _in_scope(jumps.Landing, "step asks"),
        "reload": StoredType(reloading.Reload, "library source"),
        "console": _in_scope(console.ConsoleEntry, "step start output"),
        "statement": _in_scope(statements.StatementEntry, "step index output agreed route dialect"),
        "console_end": StoredType(commands.ConsoleEnd, "route"),
        "console_state": StoredType(targets.Console),
        "file": _in_scope(files.FileEntry, "step"),
        "choice": _in_scope(sentences.ChoiceEntry, "step"),
        "prose": StoredType(flow.Prose, "passage"),
        "unwaited": StoredType(Unwaited),
        **{f"detour_{name}": StoredType(kind, "text value") for name, kind in detours.DETOURS.items()},
        "come_back": StoredType(detours.ComeBack, "entries"),
        "way_back": StoredType(detours.WayBack),
        "origin": StoredType(origins.Origin),
        "override": StoredType(slots.Override),
        "selection": StoredType(Selection),
        "started": StoredType(Started),
        "targets": StoredType(targets.Targets),
        # A step that was edited, or made from another, is stored whole.
        **{f"step_{name}": StoredType(kind) for name, kind in STEP_TYPES.items()},
        "shell_command": StoredType(program.Command),
        "slot": StoredType(program.Slot),
        "option": StoredType(program.Option),
    }


def _in_scope(kind: type, fields: str = "") -> StoredType:
    """An entry with a `scope`. Its `step` and its `block` are stored as positions in that procedure."""

    names = ["scope", *fields.split()]

    def save(entry: Any) -> dict[str, Any]:
        scope, saved = entry.scope, {name: getattr(entry, name) for name in names}
        if (step := saved.get("step")) and scope.book.steps.get((scope.procedure.id, step.id)) is step:
            saved["step"] = step.id
        if (block := saved.get("block")) and scope.book.blocks.get((scope.procedure.id, block[0].id)) is block:
            saved["block"] = block[0].id
        return saved

    def load(scope: Scope, **saved: Any) -> Any:
        for name, parts in (("step", scope.book.steps), ("block", scope.book.blocks)):
            if isinstance(saved.get(name), str):
                saved[name] = parts[scope.procedure.id, saved[name]]
        return kind(scope, **saved)

    return StoredType(kind, f"scope {fields}", save, load)


def _save_scope(scope: Scope) -> dict[str, Any]:
    return {"book": scope.book, "procedure": scope.procedure.id}


def _save_book(book: Book) -> dict[str, Any]:
    """What the steps that --only leaves out would have set are inputs too."""
    more = book.inputs.keys() - {each.name for each in book.program.inputs if each.kind in ("variable", "declared")}
    return {"text": book.text, "path": book.path, "more_inputs": tuple(sorted(more))}


def _load_book(library: Library, text: str, path: str, more_inputs: tuple[str, ...]) -> Book:
    book = library.read(text, path)
    book.inputs = {name: program.Input(name) for name in more_inputs} | book.inputs
    return book
