"""A program as the page shows it: rows of text, each with the step that it belongs to."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from stepwell.engine.text import visible
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.program import CodeStep, CommandStep, Program, Step
from stepwell.runbook.reader.markup import front_matter
from stepwell.service.listing.markdown import Row, code_rows, markdown_rows, new_row


def listing(file: str, text: str, program: Program | None) -> dict[str, Any]:
    """Without its text, a runbook is shown by what its Program holds."""
    if program is None:
        name, rows = PurePath(file).name, _script(text, "moo" if file.lower().endswith(".moo") else "neuro")
    else:
        name, rows = program.name, _runbook(text, program) if text else list(_outline(program))
    return {
        "file": file,
        "name": name,
        "script": program is None,
        "inputs": [each._asdict() for each in program.inputs] if program else [],
        "problems": [each._asdict() for each in program.problems] if program else [],
        "rows": rows,
    }


def _script(text: str, language: str) -> list[Row]:
    rows = code_rows(text, 1, language)
    for row in rows:
        if any(piece.strip() and style != "comment" for piece, style in row["spans"]):
            row["place"] = str(row["line"])
    return rows


def _runbook(text: str, program: Program) -> list[Row]:
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    body = front_matter.split(text, program.file)[1]
    front = "\n".join(text.split("\n")[: len(body) - len(body.lstrip("\n"))]).rstrip()
    steps = list(steps_of(program))
    rows = code_rows(front, 1, "yaml") if front else []
    rows += markdown_rows(body, {step.line for _, step in steps})
    lines = [row["line"] for row in rows]
    headings = {procedure.line: procedure.id for procedure in program.procedures}
    for row in rows:
        if row["kind"] == "heading" and row["line"] in headings:
            row["place"] = headings[row["line"]]
    for procedure, step in steps if rows else ():
        first = max(bisect_right(lines, step.line) - 1, 0)
        _attach(rows[first : max(bisect_right(lines, step.end_line), first + 1)], procedure.id, step)
    return rows


def _outline(program: Program) -> Iterator[Row]:
    for procedure in program.procedures:
        title = [[visible(procedure.title or procedure.id), ""]]
        yield new_row("heading", procedure.line, title, level=1 if procedure.id == "main" else 2, place=procedure.id)
        yield from _outlined(procedure.id, procedure.steps, 0)


def _outlined(procedure: str, steps: Sequence[Step], depth: int) -> Iterator[Row]:
    for step in steps:
        if isinstance(step, CommandStep):
            rows = code_rows(step.command, step.line, "bash")
        elif isinstance(step, CodeStep):
            rows = code_rows(step.code, step.line, step.language)
        else:
            rows = [new_row("text", step.line, [[visible(step.text or step.TYPE), ""]], end_line=step.end_line)]
        for row in rows:
            row |= {"depth": depth} if step.line else {"depth": depth, "line": 0, "end_line": 0}
        _attach(rows, procedure, step)
        yield from rows
        for block in step.blocks():
            yield from _outlined(procedure, block, depth + 1)


def _attach(rows: Sequence[Row], procedure: str, step: Step) -> None:
    """`place` is what a click on the row sets a breakpoint on. Steps come outermost first."""
    address = f"{procedure}:{step.id}"
    is_code = isinstance(step, CommandStep | CodeStep)
    for row in rows if is_code else rows[:1]:
        row.setdefault("steps", []).append(address)
        if is_code or "type" not in row:
            row |= {"type": step.TYPE, "risk": getattr(step, "risk", None)}
    if "label" not in rows[0] or is_code:
        where = (step.on or step.machine or "elsewhere" * step.elsewhere) if isinstance(step, CommandStep) else ""
        rows[0]["label"] = {"doubts": [visible(doubt.text) for doubt in step.doubts], "where": visible(where)}
    rows[0].setdefault("place", address)
    inner = {command.line for command in step.commands} if isinstance(step, CommandStep) else ()
    for row in rows[1:]:
        if row["line"] and (isinstance(step, CodeStep) or row["line"] in inner):
            row.setdefault("place", str(row["line"]))
