"""Code that a person types into a stopped run."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from shlex import quote
from typing import Any, NamedTuple

from stepwell.engine import inputs
from stepwell.engine.effects.shell import ShellState
from stepwell.engine.frames import Frame, Variable, as_text
from stepwell.engine.notices import Printed, Remarked
from stepwell.engine.places import Source
from stepwell.engine.services import verdict
from stepwell.engine.signals import Failure, internal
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


class Expression:
    """One that does not touch the run: a breakpoint's condition, or a look at the past or at a run that has ended."""

    def __init__(self, run: Run, text: str, variables: Mapping[str, Variable]) -> None:
        from stepwell.runbook import expressions

        self._run, self.text, self._evaluate = run, text, expressions.evaluate
        self._values: dict[str, Any] = {}
        self.is_quick = True
        with suppress(ValueError):  # evaluating it then says what is wrong
            named = expressions.names(text) | expressions.tested(text) | expressions.CONSTANTS.keys()
            self._values = {name: variables[name].value for name in named if name in variables}
            self.is_quick = expressions.is_quick(text, self._values)

    def has_values_of(self, other: "Expression") -> bool:
        ours, theirs = self._values, other._values
        return ours.keys() == theirs.keys() and all(ours[name] is theirs[name] for name in ours)

    def compute(self) -> Evaluation:
        try:
            return self._shown(self._evaluate(self.text, self._revealed()))
        except Failure as failure:
            return self._failed(failure)

    async def compute_aside(self) -> Evaluation:
        """Off the loop, unless it is quick."""
        if self.is_quick:
            return self.compute()
        try:
            return self._shown(await self._run.dispatcher.compute(self._evaluate, self.text, self._revealed()))
        except Failure as failure:
            return self._failed(failure)
        except Exception as error:  # such as a helper process that was killed
            return self._failed(internal(error, False))

    def _revealed(self) -> Any:
        return self._run.vault.reveal(self._values)

    def _shown(self, value: Any) -> Evaluation:
        return Evaluation(map_text(value, self._run.vault.hide), "", "")

    def _failed(self, failure: Failure) -> Evaluation:
        return Evaluation(None, "", self._run.vault.hide(failure.message))


def _source(text: str) -> Source:
    if text.startswith("!"):
        return Source("prompt", text[1:].strip(), options={"shell": True})
    if text.startswith(";"):
        return Source("moo", text[1:], options={"eval": True})
    return Source("neuro" if text.startswith("\\") else "prompt", text)
