"""Code that a person types into a stopped run."""

import asyncio
from collections.abc import Mapping
from shlex import quote
from typing import Any, NamedTuple

from stepwell.engine import inputs
from stepwell.engine.effects.shell import ShellState
from stepwell.engine.frames import Frame, Variable, as_text
from stepwell.engine.notices import Printed, Remarked
from stepwell.engine.places import Source
from stepwell.engine.services import verdict
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.runtime.run import Run
from stepwell.runtime.secrets.vault import map_text
from stepwell.store.events import Record, Wrote

LONGEST_OUTPUT = 64 * 2**10
CODE_MARKS = ("!", "\\", ";")  # what starts a shell command, a .neuro command and MOO code


class Evaluation(NamedTuple):
    value: Any
    output: str
    error: str


async def run_aside(run: Run, task: Task, frame: Frame, text: str, actor: str) -> Evaluation:
    """As a task of the run, and so in its journal."""
    run.vault.learn_assignments(text)
    run.driver.submit(inputs.Aside(task.id, frame.id, _source(run.vault.mask(run.vault.reveal(text)))), actor)
    if (aside := run.machine.scheduler.aside) is None:
        return Evaluation(None, "", "the run has stopped")
    output, over = "", asyncio.Event()

    def listen(record: Record) -> None:
        nonlocal output
        if isinstance(event := record.event, Wrote | Printed | Remarked) and event.task == aside.id:
            output = (output + event.text + "\n" * isinstance(event, Remarked))[-LONGEST_OUTPUT:]
        if aside.done or run.closed is not None:
            over.set()

    run.journal.listeners.append(listen)
    try:
        await over.wait()
    finally:
        run.journal.listeners.remove(listen)
    return Evaluation(aside.result, output, verdict(aside.signal)[1] if aside.done else "the run has stopped")


def array_assignment(name: str, value: list[Any] | dict[str, Any]) -> str:
    """The command that gives a bash array these items."""
    if isinstance(value, list):
        return f"!{name}=({' '.join(quote(as_text(item)) for item in value)})"
    items = " ".join(f"[{quote(key)}]={quote(as_text(item))}" for key, item in value.items())
    return f"!{name}=({items})"


def readable(run: Run, frame: Frame, shell: ShellState) -> dict[str, Variable]:
    """All that an expression could name there."""
    own = {name: Variable(each.value) for name, each in shell.variables.items() if each}
    return own | run.machine.memory | frame.visible()


def compute(run: Run, expression: str, variables: Mapping[str, Variable]) -> Evaluation:
    """Without touching the run: for a breakpoint's condition, the past, and a run that has ended."""
    from stepwell.runbook.expressions import evaluate

    try:
        value = evaluate(expression, run.vault.reveal({name: each.value for name, each in variables.items()}))
    except Failure as failure:
        return Evaluation(None, "", run.vault.hide(failure.message))
    return Evaluation(map_text(value, run.vault.hide), "", "")


def _source(text: str) -> Source:
    if text.startswith("!"):
        return Source("prompt", text[1:].strip(), options={"shell": True})
    if text.startswith(";"):
        return Source("moo", text[1:], options={"eval": True})
    return Source("neuro" if text.startswith("\\") else "prompt", text)
