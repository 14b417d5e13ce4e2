"""A page from a source that is not trusted, rewritten so that nothing in it acts unasked.

The doubts are in the Program, which the run stores, so they hold on every resume and in every front end.
"""

from dataclasses import replace
from typing import Any

from stepwell.engine.effects.people import Doubt, Risk
from stepwell.runbook import program as model
from stepwell.runbook.analyser import Analyser, blank_risk
from stepwell.runbook.program import Command, Input, Program, Step
from stepwell.shellsyntax.risk import Risks, gravest

# These only show, ask, or steer. Even a Set is not among them: it could set PATH.
INERT = (
    model.ManualStep, model.IfStep, model.ChoiceStep, model.AlwaysStep, model.ExpectStep, model.EndStep,
    model.TalkStep,
)  # fmt: skip
UNTRUSTED = Doubt("untrusted", "The source of this page is not trusted.")


def guarded(program: Program, risks: Risks) -> Program:
    analyser = Analyser(risks)
    procedures = tuple(each._replace(steps=_steps(each.steps, analyser)) for each in program.procedures)
    return program._replace(procedures=procedures, inputs=tuple(map(_input, program.inputs)))


def _input(given: Input) -> Input:
    """A default would be set, and a list of choices run, before any question."""
    if given.kind != "declared":
        return given
    hints = (given.default and f"the page suggests {given.default}", given.choices_from and f"see {given.choices_from}")
    description = "; ".join(filter(None, (given.description, *hints)))
    return given._replace(default=None, choices_from="", description=description)


def _steps(steps: tuple[Step, ...], analyser: Analyser) -> tuple[Step, ...]:
    return tuple(_step(step, analyser) for step in steps)


def _step(step: Step, analyser: Analyser) -> Step:
    blocks = {name: getattr(step, name, None) for name in ("body", "otherwise", "on_failure")}
    changes: dict[str, Any] = {name: _steps(block, analyser) for name, block in blocks.items() if block}
    if isinstance(step, model.ChoiceStep):
        changes["options"] = tuple(each._replace(body=_steps(each.body, analyser)) for each in step.options)
    if isinstance(step, model.CommandStep):
        commands = tuple(each._replace(risk=_risk(step, each, analyser)) for each in step.commands)
        changes |= {"commands": commands, "risk": gravest([step.risk, *(each.risk for each in commands)])}
    if not isinstance(step, INERT):
        changes["doubts"] = (*step.doubts, UNTRUSTED._replace(text=" ".join([UNTRUSTED.text, *_unseen(step)])))
    return replace(step, **changes)


def _risk(step: model.CommandStep, command: Command, analyser: Analyser) -> Risk:
    """A fence's `risk=read` is only the page's word."""
    if step.interpreter:
        return gravest([command.risk, "change"])
    rated = blank_risk(command, step.language) if step.language else analyser.whole(command.text).command.risk
    return gravest([command.risk, rated])


def _unseen(step: Step) -> list[str]:
    """What a fence's attributes make it do, which its text does not show."""
    wordings = {
        "interpreter": "It is run by `{}`.",
        "on": "It first runs `{}`.",
        "cwd": "It runs in {}.",
        "save": "Its result goes into ${}.",
        "retries": "It is tried {} more times if it fails.",
    }
    return [wording.format(value) for name, wording in wordings.items() if (value := getattr(step, name, ""))]
