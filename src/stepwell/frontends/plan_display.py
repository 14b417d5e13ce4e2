"""A Program as `plan` shows it. The colours are dropped when it is piped."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from stepwell.engine.text import visible
from stepwell.frontends.terminal.screen import PADDING
from stepwell.runbook import program as model
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.program import Input, Procedure, Program, Step

COLOURS = {"read": "green", "change": "yellow", "destroy": "red", "ask": "magenta", "manual": "cyan"}
MARGIN = " " * 32  # line, step, decision and risk


def plan_lines(program: Program) -> Iterator[str]:
    yield _styled(program.name, bold=True)
    if program.cwd:
        yield _styled(f"Starts in {program.cwd}, relative to the file.", dim=True)
    if program.inputs:
        yield from ("", _styled("Inputs", bold=True), *map(_input, program.inputs))
    for procedure in program.procedures:
        if procedure.steps or _turn(procedure):
            title = "Start" if procedure is program.procedures[0] else procedure.title
            yield ""
            yield f"{_styled(title, bold=True)}  {_styled(procedure.id + _turn(procedure), dim=True)}"
            yield from _steps(procedure.steps, "")
    yield from ("", _summary(program))


def _styled(text: str, **style: Any) -> str:
    """Nothing in a runbook can hide, or push a command off the screen."""
    text = PADDING.sub(lambda found: f" [{len(found[0])} blanks] ", visible(text)).replace("\n", " ")
    return click.style(text, **style) if any(style.values()) else text


def _turn(procedure: Procedure) -> str:
    if not procedure.in_turn:
        return ", only when called"
    return ", a question when its turn comes" if procedure.conditional else ""


def _input(given: Input) -> str:
    name = {"placeholder": "<{}>", "variable": "${}", "declared": "{}"}[given.kind].format(given.name)
    notes = [given.description, "secret" if given.secret else ""]
    if given.default is not None:
        notes.append("has a default" if given.secret else f"default {given.default!r}")
    note = "; ".join(filter(None, notes))
    return f"{given.line:>5}  {_styled(name, fg='cyan')}" + (note and f"  {_styled(note, dim=True)}")


def _steps(steps: tuple[Step, ...], indent: str) -> Iterator[str]:
    for step in steps:
        decision = getattr(step, "decision", "manual" if isinstance(step, model.ManualStep) else "")
        risk = step.opener.risk if isinstance(step, model.OnStep) else getattr(step, "risk", "")
        first, *rest = _rows(step)
        columns = [_styled(word.ljust(7), fg=COLOURS.get(word)) for word in (decision, risk)]
        yield f"{step.line:>5}  {_styled(step.id.ljust(8), dim=True)} {' '.join(columns)} {indent}{first}"
        yield from (f"{MARGIN}{indent}{row}" for row in rest)
        yield from (f"{MARGIN}{indent}  {_styled(f'({note})', dim=True)}" for note in _notes(step))
        for name, label in (("body", ""), ("otherwise", "Otherwise:"), ("on_failure", "If that fails:")):
            if block := getattr(step, name, None):
                yield from [f"{MARGIN}{indent}{label}"] if label else []
                yield from _steps(block, indent + "  ")


def _rows(step: Step) -> list[str]:
    if isinstance(step, model.CommandStep | model.CodeStep):
        text = step.command if isinstance(step, model.CommandStep) else step.code
        return [_styled(row, bold=True) for row in text.split("\n")]
    if isinstance(step, model.IfStep) and step.expression:
        return [_styled(f"If `{step.expression}`:")]
    return [_styled(step.text.partition("\n")[0] or step.TYPE)]


def _notes(step: Step) -> Iterator[str]:
    if isinstance(step, model.CommandStep | model.CodeStep):
        yield "; ".join(filter(None, [step.reason, *_details(step)])) or step.decision
    for kind, text in step.doubts:
        if kind != "doubtful":
            yield "a question" if text == step.text and isinstance(step, model.IfStep) else f"a question: {text}"


def _details(step: model.CommandStep | model.CodeStep) -> Iterator[str]:
    yield step.save and f"saved as {step.save}"
    if not isinstance(step, model.CommandStep):
        return
    if step.machine:
        yield f"meant for {step.machine}, so where is a question"
    elif step.on or step.elsewhere:
        yield f"runs in `{step.on}`" if step.on else "runs in a shell that the runbook opens"
    yield "opens a shell" if any(command.opens_shell for command in step.commands) else ""
    yield "does not end by itself" if any(command.endless for command in step.commands) else ""
    yield "needs a terminal" if any(command.interactive for command in step.commands) else ""
    yield step.name and f"named {step.name}"
    yield step.cwd and f"in {step.cwd}"
    yield "runs only when asked for by name" if step.excluded else ""
    yield "in the background" if step.background else ""
    yield f"repeated every {step.every:g} s until it succeeds" if step.every else ""
    yield f"for at most {step.timeout:g} s" if step.timeout else ""
    yield f"tried up to {step.retries + 1} times" if step.retries else ""


def _summary(program: Program) -> str:
    steps = [step for _, step in steps_of(program)]
    if not steps:
        return "No steps: nothing in this file looks like a command."
    counts = Counter(getattr(step, "risk", step.TYPE) for step in steps)
    parts = [f"{counts[kind]} {kind}" for kind in ("read", "change", "destroy", "manual") if counts[kind]]
    if questions := sum(bool(step.doubts or getattr(step, "machine", "")) for step in steps):
        parts.append(f"{questions} with a question")
    return f"{len(steps)} step{'s' * (len(steps) != 1)}" + (f": {', '.join(parts)}." if parts else ".")
