"""A Program as `plan` shows it. The colours are dropped when it is piped."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from stepwell.frontends.terminal.screen import PADDING
from stepwell.service.programs import Input, Procedure, Program, Slot, Step, model, optional_sections, steps_of
from stepwell.service.text import visible

COLOURS = {
    "read": "green",
    "change": "yellow",
    "destroy": "red",
    "ask": "magenta",
    "manual": "cyan",
    "choice": "magenta",
    "file": "yellow",
}
MARGIN = " " * 32  # line, step, decision and risk


def plan_lines(program: Program) -> Iterator[str]:
    yield _styled(program.name, bold=True)
    if program.cwd:
        yield _styled(f"Starts in {program.cwd}, relative to the file.", dim=True)
    if program.inputs:
        yield from ("", _styled("Inputs", bold=True), *map(_input, program.inputs))
    optional = {name for procedure in program.procedures for name in optional_sections(procedure)}
    asked_at = {_first_section(choice, each): choice for each in program.procedures for choice in each.choices}
    for procedure in program.procedures:
        if choice := asked_at.get(procedure.id):
            yield from ("", *_steps((choice,), ""))
        turn = ", if it is picked" if procedure.id in optional else _turn(procedure)
        if procedure.steps or turn:
            title = "Start" if procedure is program.procedures[0] else procedure.title
            yield ""
            yield f"{_styled(title, bold=True)}  {_styled(procedure.id + turn, dim=True)}"
            yield from _steps(procedure.steps, "")
    yield from ("", _summary(program))


def _first_section(choice: model.ChoiceStep, parent: Procedure) -> str:
    """A choice is asked when the first of its sections comes up."""
    offered = {name for option in choice.options for name in option.sections}
    return next((name for name in parent.sections if name in offered), parent.id)


def _styled(text: str, **style: Any) -> str:
    """Nothing in a runbook can hide, or push a command off the screen."""
    text = PADDING.sub(lambda found: f" [{len(found[0])} blanks] ", visible(text)).replace("\n", " ")
    return click.style(text, **style) if any(style.values()) else text


def _turn(procedure: Procedure) -> str:
    if not procedure.in_turn:
        return ", only when called"
    reason = procedure.reason and f" ({procedure.reason})"
    return f", a question when its turn comes{reason}" if procedure.conditional else ""


def _input(given: Input) -> str:
    name = {"placeholder": "<{}>", "variable": "${}", "declared": "{}", "example": "{}"}[given.kind].format(given.name)
    notes = [given.description, "secret" if given.secret else ""]
    notes.append("the page has an example" if given.kind == "example" else "")
    notes.append(f"one of {', '.join(given.choices)}" if given.choices else "")
    notes.append(given.choices_from and f"one of the lines of `{given.choices_from}`")
    notes.append(given.pattern and f"must match {given.pattern}")
    if given.default is not None:
        notes.append("has a default" if given.secret else f"default {given.default!r}")
    note = "; ".join(filter(None, notes))
    return f"{given.line:>5}  {_styled(name, fg='cyan')}" + (note and f"  {_styled(note, dim=True)}")


def _steps(steps: tuple[Step, ...], indent: str) -> Iterator[str]:
    for step in steps:
        decision = getattr(step, "decision", step.TYPE if step.TYPE in ("manual", "choice", "file") else "")
        risk = step.opener.risk if isinstance(step, model.OnStep) else getattr(step, "risk", "")
        first, *rest = _rows(step)
        columns = [_styled(word.ljust(7), fg=COLOURS.get(word)) for word in (decision, risk)]
        yield f"{step.line:>5}  {_styled(step.id.ljust(8), dim=True)} {' '.join(columns)} {indent}{first}"
        yield from (f"{MARGIN}{indent}{row}" for row in rest)
        yield from (f"{MARGIN}{indent}  {_styled(f'({note})', dim=True)}" for note in _notes(step))
        for option in getattr(step, "options", ()):
            yield f"{option.line:>5}{MARGIN[5:]}{indent}- {_styled(option.title, fg='magenta')}"
            yield from _steps(option.body, indent + "    ")
        for name, label in (("body", ""), ("otherwise", "Otherwise:"), ("on_failure", "If that fails:")):
            if block := getattr(step, name, None):
                yield from [f"{MARGIN}{indent}{label}"] if label else []
                yield from _steps(block, indent + "  ")


def _rows(step: Step) -> list[str]:
    if isinstance(step, model.CommandStep | model.CodeStep):
        text = step.command if isinstance(step, model.CommandStep) else step.code
        return [_styled(row, bold=True) for row in text.split("\n")]
    if isinstance(step, model.FileStep):
        path = step.path or "a file that the page does not name"
        action = "By hand: edit" if step.by_hand else "Append to" if step.append else "Write"
        return [_styled(f"{action} {path}", bold=True)]
    if isinstance(step, model.ChoiceStep):
        return ["Pick one, several, none or all in order:" if step.sequence else "Pick one, several or none:"]
    if isinstance(step, model.IfStep):
        return [_styled(f"If `{step.expression}`:" if step.expression else step.text or _condition(step))]
    first, _, rest = step.text.partition("\n")
    return [_styled(first + " ..." * bool(rest) or step.TYPE)]


def _condition(step: model.IfStep) -> str:
    return next((doubt.text for doubt in step.doubts), "")


def _notes(step: Step) -> Iterator[str]:
    if isinstance(step, model.CommandStep | model.CodeStep):
        yield "; ".join(filter(None, [step.reason, *_details(step)])) or step.decision
    elif isinstance(step, model.ChoiceStep | model.FileStep) and step.reason:
        yield "; ".join([step.reason, *(doubt.text for doubt in step.doubts if doubt.kind == "doubtful")])
    if isinstance(step, model.PlacedStep) and (place := _place(step)):
        yield place + (step.place_reason and f": {step.place_reason}")
    yield from dict.fromkeys(_values(step))
    for kind, text in step.doubts:
        if kind != "doubtful":
            yield (
                "a question"
                if isinstance(step, model.IfStep) and _rows(step) == [_styled(text)]
                else f"a question: {text}"
            )


def _place(step: model.PlacedStep) -> str:
    if step.machine:
        return f"meant for {step.machine}, so where is a question"
    if step.on:
        return f"runs in `{step.on}`"
    if step.moved_on:
        return "whether to stay in the open shell is a question"
    if step.elsewhere:
        return "runs in a shell that the runbook opens"
    return "runs on this machine" if step.local else step.place_reason and "where"


def _values(step: Step) -> Iterator[str]:
    texts: list[tuple[str, tuple[Slot, ...]]] = [(each.text, each.slots) for each in getattr(step, "commands", ())]
    if isinstance(step, model.FileStep):
        texts = [(step.path, step.path_slots), (step.content, step.slots)]
    for text, slots in texts:
        for slot in slots:
            if slot.kind != "assignment":
                value = f"{text[slot.start : slot.end]} is the input {slot.name}"
                yield value + (slot.reason and f": {slot.reason}")


def _details(step: model.CommandStep | model.CodeStep) -> Iterator[str]:
    yield step.save and f"saved as {step.save}"
    if not isinstance(step, model.CommandStep):
        return
    yield "opens a console" if any(command.console for command in step.commands) else ""
    yield "opens a shell" if any(command.opens_shell for command in step.commands) else ""
    yield "does not end by itself" if any(command.endless for command in step.commands) else ""
    yield "needs a terminal" if any(command.interactive and not command.console for command in step.commands) else ""
    yield step.name and f"named {step.name}"
    yield step.cwd and f"in {step.cwd}"
    yield "runs only when asked for by name" if step.excluded else ""
    yield "in the background" if step.background else ""
    yield f"repeated every {step.every:g} s until it succeeds" if step.every else ""
    yield f"for at most {step.timeout:g} s" if step.timeout else ""
    yield f"tried up to {step.retries + 1} times" if step.retries else ""


def _summary(program: Program) -> str:
    steps = [step for _, step in steps_of(program)] + [step for each in program.procedures for step in each.choices]
    if not steps:
        return "No steps: nothing in this file looks like a command."
    counts = Counter(getattr(step, "risk", step.TYPE) for step in steps)
    parts = [
        f"{counts[kind]} {kind}" for kind in ("read", "change", "destroy", "file", "manual", "choice") if counts[kind]
    ]
    if questions := sum(bool(step.doubts or getattr(step, "machine", "")) for step in steps):
        parts.append(f"{questions} with a question")
    return f"{len(steps)} step{'s' * (len(steps) != 1)}" + (f": {', '.join(parts)}." if parts else ".")
