"""The words that a replay and every format of the report share."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from stepwell.engine import inputs
from stepwell.engine.effects.advice import read_explanation, read_judgement
from stepwell.engine.effects.models import ModelReply, Usage
from stepwell.engine.effects.people import AskText, AskWhere, Choose, Consent, Recover
from stepwell.engine.frames import as_text
from stepwell.engine.signals import Failure
from stepwell.engine.text import visible
from stepwell.history.moments import detour, duration
from stepwell.history.report.entries import Action, Choice, Event, Step
from stepwell.store.events import (
    Alerted,
    Closed,
    Exported,
    Imported,
    Noted,
    Opened,
    Record,
    SecretRevealed,
    Steered,
    doer,
)
from stepwell.store.options import Options
from stepwell.store.usage import UsageTotals

RESULTS = {"success": "done", "killed": "stopped", "handed_over": "handed over"}
FLAGS = {
    "print_manual": "--yes",
    "assume_no": "--assume no",
    "judge": "--judge model",
    "answers": "--answer",
    "targets": "--target",
    "choices": "--choose",
}
NO_FLAGS = ("worker", "caution", "by_assistant")  # options that nobody typed
YES_OR_NO = {True: "yes", False: "no"}
LONGEST_VALUE = 500
# Colours, cursor movements and window titles, which mean nothing away from a terminal.
SEQUENCES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B]|[=>])")


def plain(output: str) -> str:
    """Terminal output as a page shows it."""
    return visible(re.sub(r"\r+\n?", "\n", SEQUENCES.sub("", output))).rstrip("\n")


def brief(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}… ({len(text):,} characters)"


def clock(at: float, form: str = "%H:%M:%S") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(form)


def day(at: float) -> str:
    return clock(at, "%Y-%m-%d")


def moment(at: float, started: float) -> str:
    """With its day, unless that is the one on which the run started."""
    return clock(at) if day(at) == day(started) else f"{day(at)} {clock(at)}"


def took(seconds: float | None) -> str:
    return "" if seconds is None else f"{max(seconds, 0) * 1000:.0f} ms" if seconds < 1 else duration(seconds)


def result(word: str) -> str:
    return RESULTS.get(word, word)


def is_person(actor: str) -> bool:
    return actor not in ("", "resume") and not actor.startswith("-")


def question(asked: object) -> str:
    match asked:
        case Consent(place, command, risk, doubts):
            by_hand = asked.language == "file" and any(doubt.kind == "console" for doubt in doubts)
            lead = "Done?" if by_hand else f"Run this {risk} step?" if command else place.text
            return " ".join([lead, *(doubt.text for doubt in doubts)])
        case Choose(options=options):
            return f"Which of {', '.join(option.title for option in options)}?"
        case AskText(prompt=prompt):
            return prompt
        case AskWhere(name=name):
            return f"Where is {name}?"
        case Recover(failure):
            return f"{failure.message}. What now?"
    return ""


def chosen(choice: Choice) -> str:
    """Less the text that was given, which each format sets apart in its own way."""
    if not choice.answer:
        return "Not answered"
    who = choice.by if choice.by not in ("", "resume") else "Unattended, stepwell"
    return f"{who} answered" if choice.answer in ("answer", "choose") else f"{who} chose {choice.answer}"


def event(record: Record) -> Event | None:
    """What was done, to follow the name of whoever did it."""
    if (told := _input(record) or _fact(record.event)) is None:
        return None
    return Event(record.at, *told, "" if told[0] == "alerted" else doer(record), own_command(record.event))


def _input(record: Record) -> tuple[str, str] | None:
    match record.event:
        case inputs.Start(_, variables) if variables:
            return "gave", "gave " + ", ".join(_assigned(*pair) for pair in variables.items())
        case inputs.Edit(name=name, value=value):
            return "edited", f"set {_assigned(name, value)}"
        case inputs.Aside(source=source):
            return "evaluated", f"ran by hand: {source.text}"
        case inputs.Redirect(source=source) if "jump" in source.options:
            return "jumped", f"jumped to {source.options['jump']}"
        case inputs.Redirect(source=source) if "detour" in source.options:
            return "detour", detour(source.options)
        case inputs.Redirect(source=source):
            return "reloaded", f"took up the edited {source.file}"
        case inputs.Interrupt(task, failure):
            return "interrupted", f"interrupted task {task}" if record.actor else failure.message
        case inputs.Kill(task):
            return "killed", f"killed task {task}"
    return None


def _fact(event: object) -> tuple[str, str] | None:
    match event:
        case Opened(taken_over=True):
            return "resumed", "A worker took the run over"
        case Opened(resumed, options):
            action = "resumed" if resumed else "started"
            return action, f"{action} the run" + (f" with {flags}" if (flags := " ".join(_flags(options))) else "")
        case Noted(note):
            return "noted", f"noted: {note}"
        case Steered(command):
            return "steered", f"chose {command.replace('_', ' ')}"
        case SecretRevealed(label):
            return "revealed", f"revealed the secret {label}"
        case Exported(host):
            return "exported", f"handed the run over, from {host}"
        case Imported(host):
            return "imported", f"took the run over, on {host}"
        case Alerted(name, status, labels):
            pairs = ", ".join(f"{key}={value}" for key, value in labels.items())
            return "alerted", brief(f"The alert {name} is {status}: {pairs}")
        case Closed(status, exit_status, message):
            return status, f"{status.capitalize()}, exit status {exit_status}" + f": {message}" * bool(message)
    return None


def own_command(event: object) -> str:
    """The code that a person ran with this event, if any. An expression is none."""
    match event:
        case inputs.Aside(source=source) if source.language != "prompt" or source.options.get("shell"):
            return source.text
        case inputs.Redirect(source=source) if source.options.get("detour") == "shell":
            return str(source.options["text"])
    return ""


def advice(reply: ModelReply) -> str:
    try:
        holds, reason = read_judgement(reply)
    except Failure:
        try:
            text, command = read_explanation(reply)
        except Failure:
            return reply.error or reply.text
        return text + f"\nSuggested: {command}" * bool(command)
    return f"{'It cannot tell.' if holds is None else 'Yes.' if holds else 'No.'} {reason}"


def title(step: Step) -> str:
    if not step.place.total:
        return step.place.location
    return (f"Step {step.place.number} · " if step.place.number else "") + step.place.section


def step_facts(step: Step) -> list[str]:
    facts = [step.place.location if step.place.total else "", step.task and f"task {step.task}"]
    facts += [
        took(step.seconds),
        f"waited {took(step.waited)}" * (step.waited >= 1),
        spent(step.usage),
        "continued below" * step.continued,
    ]
    return list(filter(None, facts))


def action_facts(action: Action) -> list[str]:
    facts = [
        action.task and f"task {action.task}",
        action.where and f"{'on' if action.kind == 'command' else 'by'} {action.where}",
    ]
    facts += ["" if action.result == "failed" else result(action.result) * (action.kind != "advice"), action.note]
    facts += [action.approval, took(action.seconds), _call(action.usage)]
    return list(filter(None, facts))


def source(step: Step) -> str:
    """The step as it is written, unless its commands say the same."""
    ran = any(isinstance(part, Action) and part.kind == "command" for part in step.parts)
    return "" if ran and step.place.kind == "command" else step.place.text.rstrip()


def spent(tally: UsageTotals) -> str:
    if not tally.calls:
        return ""
    return f"{tally.total_tokens} tokens ({tally.input_tokens} in, {tally.output_tokens} out), cost {tally.cost}"


def _call(usage: Usage | None) -> str:
    tally = UsageTotals()
    if usage is not None:
        tally.add(usage)
    return spent(tally)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = FLAGS.get(name, f"--{name.replace('_', '-')}")
        if isinstance(value, Mapping):
            yield from (f"{flag} {key}={YES_OR_NO.get(each, each)}" for key, each in value.items())
        elif isinstance(value, list | tuple):
            yield from (f"{flag} {each}" for each in value)
        elif value and value != Options._field_defaults.get(name) and name not in NO_FLAGS:
            yield flag if value is True else f"{flag} {value}"


def _assigned(name: str, value: object) -> str:
    return f"{name} = {brief(as_text(value))}"
