"""An alert's labels as a page's inputs. Whoever can shape a metric can shape a label, so they are hostile text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from stepwell.engine.names import loosely
from stepwell.engine.notices import Remarked
from stepwell.engine.text import SECRET_MARK
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.execution.book import sets
from stepwell.runbook.execution.values.expansions import expanded, is_split
from stepwell.runbook.program import Command, FileStep, Input, Program, Step
from stepwell.runbook.validation import objection
from stepwell.runbook.variables import commands_of
from stepwell.runtime.launch.launching import IN_SLOTS, Launch
from stepwell.runtime.secrets.names import kind_of
from stepwell.service.alerts.payloads import CUT
from stepwell.shellsyntax.variables import hijacks
from stepwell.store.events import Alerted
from stepwell.store.options import Options

# Quoting keeps a value from the shell, but not from the program that gets it.
OPTION_OR_ESCAPE = r"^\s*[-+@]|(?:^|[/\\])\.\.(?:[/\\]|$)"
# `<pod name>` and `<value of pod label from alert>` are both the label `pod`.
WORDING = r"^(your|affected|(name|value)of(the)?)|(name|label|(label)?(from|in|of)(the)?alert)$"
SPLITS = r"[\s*?\[(]"


def filled(launch: Launch, options: Options, alert: Alerted) -> tuple[Launch, Options]:
    """The run begins with the alert. Values that the launch has already are kept."""
    assert launch.program is not None
    given = {loosely(name) for name in launch.variables}
    steps = [step for _, step in steps_of(launch.program)]
    commands = [command for step in steps for command in commands_of(step)]
    values, cautions = {}, []
    for inputs, label, value in _matches(launch.program, commands, alert):
        if loosely(name := inputs[0].name) in given:
            continue
        if refusal := _refusal(inputs, value):
            cautions.append(f"The alert's {label} was not taken for {name}: {refusal}.")
            continue
        values[f"<{name}>"] = value  # in brackets, it fills these inputs and makes no variable of its own
        if re.search(OPTION_OR_ESCAPE, value):
            cautions.append(f"The alert's {label} could be read as an option, or lead out of a folder.")
        elif re.search(SPLITS, value) and (unquoted := _unquoted(inputs, steps)):
            cautions.append(f"The alert's {label} is not one plain word, and the page does not quote ${unquoted}.")
    events = (alert, *(Remarked(0, text, "warning") for text in cautions), *launch.events)
    launch = launch._replace(variables={**values, **launch.variables}, events=events)
    return launch, options._replace(caution=" ".join(cautions))


def _matches(program: Program, commands: Sequence[Command], alert: Alerted) -> Iterator[tuple[list[Input], str, str]]:
    """Inputs that are spelt alike, with their label's name and value."""
    labels = {loosely(name): (name, value) for name, value in alert.labels.items() if value}
    annotations = {loosely(name): (name, value) for name, value in alert.annotations.items() if value}
    slots = ((slot.name, command.text[slot.start : slot.end]) for command in commands for slot in command.slots)
    annotated = {loosely(name) for name, text in slots if re.search(r"(?i)annotations\.", text)}
    inputs = sorted(program.inputs, key=lambda each: loosely(each.name))
    for key, alike in groupby(inputs, key=lambda each: loosely(each.name)):
        plain = re.sub(WORDING, "", key)
        found = annotations.get(key) if key in annotated else labels.get(key) or labels.get(plain)
        namesakes = list(alike)
        if found and not any(_is_reserved(each, found[1]) for each in namesakes):
            yield namesakes, *found


def _unquoted(inputs: Sequence[Input], steps: Sequence[Step]) -> str:
    """A variable that bash would split, and that may hold their value: any that the page sets could."""
    holders = {each.name for each in inputs}
    for step in steps:
        holders.update(sets(step), [getattr(step, "name", "")], dict(getattr(step, "arguments", ())))
    commands = [command for step in steps for command in commands_of(step)]
    commands += [Command(step.on, step.line) for step in steps if isinstance(step, FileStep)]
    uses = ((command, name) for command in commands for name in expanded(command))
    return next((name for command, name in uses if name in holders and is_split(command, name)), "")


def _is_reserved(given: Input, value: str) -> bool:
    """A secret, or a variable that decides which program runs."""
    steers = given.kind not in IN_SLOTS and (hijacks(given.name, value) or given.name == "KUBECONFIG")
    return given.secret or steers or kind_of(given.name) == "password"


def _refusal(inputs: Sequence[Input], value: str) -> str:
    if SECRET_MARK in value:
        return "it holds a secret"
    if value.endswith(CUT) or "\0" in value:
        return "it is too long, or is not text"
    return next(filter(None, (objection(each.name, value, each.choices, each.pattern) for each in inputs)), "")
