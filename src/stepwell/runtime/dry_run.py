"""A run that performs nothing: the real engine, with every question agreed to and every command passed over."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.people import (
    AskText,
    AskWhere,
    Choose,
    Consent,
    Field,
    Question,
    Recover,
    Reply,
)
from stepwell.engine.effects.programs import Calculate, Compute, LoadRunbook
from stepwell.engine.effects.shell import RunShell, ShellResult, ShellState, ShellVariable
from stepwell.engine.effects.system import Now, ReadEnvironment, Recall
from stepwell.engine.text import BadInput
from stepwell.host.context import EffectContext, Performer
from stepwell.runbook.execution.steps.dry_run import UNKNOWN
from stepwell.runbook.execution.steps.files import ABSENT
from stepwell.runtime.driver import Driver
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.questions.checking import checked, fields_of
from stepwell.runtime.questions.prompt import Prompt
from stepwell.runtime.run import Attendees, Run
from stepwell.runtime.secrets.replies import mask_reply
from stepwell.store import Store, store_exists
from stepwell.store.options import Options

BY = "--dry-run"
READS = (ReadEnvironment, LoadRunbook, Recall, Now, Compute, Calculate)


@contextmanager
def dry_run(launch: Launch, options: Options, attendees: Attendees, show: Callable[[Prompt], None]) -> Iterator[Run]:
    """Ready for `execute`. `show` gets each question that a person would have to answer. No run is stored."""
    if launch.program is None:
        raise BadInput("--dry-run is for runbooks", launch.source.file)
    source = replace(launch.source, options={**launch.source.options, "dry_run": True})
    with TemporaryDirectory() as home, closing(Store(Path(home))) as store:
        if store_exists():
            with closing(Store(looking=True)) as real:
                for name, value in real.recall(launch.path).items():
                    store.remember(launch.path, name, value)
        run = Run.start(store, launch._replace(source=source), options, attendees._replace(person=None))
        run.driver = Driver(run.machine, _DryRunPerformer(run, show), run.journal)
        run.checks_inputs = False
        yield run


class _DryRunPerformer(Performer):
    def __init__(self, run: Run, show: Callable[[Prompt], None]) -> None:
        super().__init__(run.settings)
        self._run = run
        self._show = show

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        if isinstance(effect, Question):
            return mask_reply(self._run.vault, effect, self._answer(effect, context.task))
        if isinstance(effect, READS):
            return await self._run.dispatcher.perform(effect, context)
        if isinstance(effect, RunShell):
            changes = ShellState(dict.fromkeys(effect.assigns, ShellVariable(UNKNOWN)))
            return ShellResult(output=ABSENT if effect.label else UNKNOWN if effect.capture else None, changes=changes)
        return None

    def _answer(self, question: Question, task: int) -> Reply:
        if isinstance(question, Recover):
            return Reply("skip", by=BY)
        if (reply := self._run.policy.decide(question, True, forms=True)) is not None:
            return checked(question, reply)
        fields = fields_of(question)
        self._show(Prompt(question, task, question.actions, fields=fields))
        values = {field.name: _stand_in(field) for field in fields}
        reply = Reply("yes", by=BY, values=values, origins=dict.fromkeys(values, "made up for the dry run"))
        match question:
            case Choose(options=options):
                return reply._replace(action="choose", values={option.key: option.title for option in options})
            case AskWhere(name=name):
                return reply._replace(action="answer", text=f"({name})", agrees=True)
            case AskText(name=name):
                return reply._replace(action="answer", text=values.get(name, UNKNOWN))
            case Consent():
                self._run.policy.learn(question, reply)
        return reply


def _stand_in(field: Field) -> str:
    """A plain word, as most real values are, so that it raises no doubt of its own."""
    known = field.default or field.example or next(iter(field.choices), "")
    return known or re.sub(r"\W+", "_", field.name).strip("_").upper()
