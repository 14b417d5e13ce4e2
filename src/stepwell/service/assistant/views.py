"""Runbooks and runs as an assistant is told of them.

They have their own words for what a run waits on: a run's own message names the flag that would answer it.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from stepwell.history.report import wording
from stepwell.history.report.entries import Action, Choice, Entry, Note, Output, Part, Step
from stepwell.history.report.timeline import Report
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.program import CommandStep, Program
from stepwell.store import RunInfo, Store
from stepwell.store.events import Alerted, timestamp

# In characters.
LONGEST_TEXT = 60_000  # of a runbook, and of a page of a run's entries
OUTPUT_HEAD, OUTPUT_TAIL = 2000, 6000


def runbook(program: Program, markdown: str) -> dict[str, Any]:
    steps = [step for _, step in steps_of(program) if isinstance(step, CommandStep)]
    fields = ("name", "description", "default", "choices", "secret")
    return {
        "title": program.name,
        "sections": [each.title for each in program.procedures if each.id != "main"],
        "inputs": [{name: value for name in fields if (value := getattr(each, name))} for each in program.inputs],
        "risks": [{"line": step.line, "risk": step.risk} for step in steps],
        "markdown": _shortened(markdown, LONGEST_TEXT, 0),
    }


def summary(info: RunInfo, folder: Path) -> dict[str, Any]:
    file = str(Path(info.file).relative_to(folder))
    return {"run": info.id, "file": file, "status": info.status, "started": timestamp(info.started)}


def run(store: Store, info: RunInfo, skip: int, page: str) -> dict[str, Any]:
    report = Report(store, info)
    entries: list[dict[str, Any]] = []
    following, size, open_question = None, 0, None
    for position, entry in enumerate(report.entries()):
        open_question = _open_question(entry) or (None if isinstance(entry, Step) else open_question)
        if position >= skip and following is None and (view := _entry(report, entry)):
            entries.append(view)
            if (size := size + len(str(view))) > LONGEST_TEXT:
                following = position + 1
    alert = next((record.event for record in islice(store.records(info, kinds=[Alerted]), 1)), None)
    failed = report.closed and report.closed.status == "failed"
    view = {
        "run": info.id,
        "title": info.name,
        "status": info.status,
        "alert": alert and {name: getattr(alert, name) for name in ("name", "labels", "annotations")},
        "error": report.closed.message if report.closed and failed else None,
        "waits_for_a_person": open_question if info.status == "waiting" else None,
        "take_up": _handover(info, page) if info.resumable else None,
        "entries": entries,
        "next": following,
        "not_done": [each._asdict() for each in report.omissions] if info.status != "running" else None,
    }
    return {name: value for name, value in view.items() if value is not None}


def _handover(info: RunInfo, page: str) -> str:
    there = f"at {page}/#run={info.id}" if page else "on the page of `stepwell serve`"
    return (
        f"Only a person can go on from here. Tell them what you found, and that they can take the run up {there}, "
        f"or by typing `stepwell resume {info.id}` in their own terminal. Do not run its steps by other means."
    )


def _open_question(entry: Entry) -> dict[str, Any] | None:
    for part in entry.parts if isinstance(entry, Step) else [entry]:
        if isinstance(part, Choice) and not part.answer:
            return (_place(entry) if isinstance(entry, Step) else {}) | {"question": part.question}
    return None


def _place(step: Step) -> dict[str, Any]:
    return {"line": step.place.line, "step": _shortened(step.place.text, OUTPUT_HEAD, 0)}


def _entry(report: Report, entry: Entry) -> dict[str, Any] | None:
    if isinstance(entry, Step):
        details = [view for part in entry.parts for view in _part(report, part)]
        view = _place(entry) | {"result": entry.result, "error": entry.error, "details": details}
        return {name: value for name, value in view.items() if value}
    if isinstance(entry, Action | Choice | Note | Output):
        return next(_part(report, entry), None)
    return {"note": entry.text, "by": entry.by} if entry.action == "noted" else None


def _part(report: Report, part: Part) -> Iterator[dict[str, Any]]:
    match part:
        case Action() if not (part.internal and part.result == "success"):
            output = _output(report, part.output) if part.output else part.reply
            yield {
                "command": part.text,
                "where": part.where,
                "result": part.result,
                "status": part.status,
                "output": output,
            }
        case Output():
            yield {"output": _output(report, part)}
        case Note():
            yield {"remark": part.text}
        case Choice() if wording.is_person(part.by):
            yield {"question": part.question, "answer": part.answer, "by": part.by}
        case Choice(answer="skip"):
            yield {"question": part.question, "answer": "left out, with nobody to ask"}


def _output(report: Report, output: Output) -> str:
    return _shortened(wording.plain(report.excerpt(output)), OUTPUT_HEAD, OUTPUT_TAIL)


def _shortened(text: str, head: int, tail: int) -> str:
    """At the ends of lines, where there are any, so that half a secret does not escape its mask."""
    if len(text) <= head + tail:
        return text
    start, end = text[:head], text[len(text) - tail :]
    return f"{start.rpartition(chr(10))[0] or start}\n[left out]\n{end.partition(chr(10))[2] or end}"
