"""The journal in words: which events are worth a line of history, and what that line says."""

from collections.abc import Mapping
from typing import Any

from stepwell.engine import inputs
from stepwell.engine.frames import as_text
from stepwell.engine.notices import StepEnded
from stepwell.store.events import Closed, Noted, Opened, Record, SecretRevealed, Settled, Steered, timestamp

ACTIONS = {
    inputs.Start: "program_start",
    inputs.Edit: "variable_set",
    inputs.Aside: "evaluated",
    inputs.Redirect: "redirected",
    inputs.Interrupt: "interrupted",
    inputs.Kill: "task_killed",
    Steered: "steered",
    Noted: "noted",
    SecretRevealed: "secret_revealed",
}
DETOURS = {
    "shell": "ran by hand: {}",
    "follow": "followed the link to {}",
    "back": "came back early",
    "repeat": "repeated {}",
    "value": "took back the value of {}",
    "target": "took back where {} is",
    "answer": "went back to the question at {}",
}
KINDS = (*ACTIONS, StepEnded, Settled, Opened, Closed)
LONGEST_TEXT = 300


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def detour(options: Mapping[str, Any]) -> str:
    """What a person did, to follow their name."""
    if options.get("value") is not None:
        return f"changed {options['text']} to {options['value']}"
    return DETOURS[options["detour"]].format(options["text"])


def moment(record: Record) -> dict[str, Any]:
    """An entry of `execution_history`."""
    event = record.event
    entry = {"seq": record.seq, "step": "", "timestamp": timestamp(record.at), "action": ACTIONS.get(type(event))}
    match event:
        case inputs.Start():
            entry["step"] = "main:start"
        case StepEnded(task, place, result, error):
            action = "command_executed" if place.kind == "command" else "step_executed"
            entry |= {"step": place.address, "action": action, "result": result, "task": task, "inner": place.inner}
            entry |= {"file": place.file, "line": place.line, "text": place.text[:LONGEST_TEXT], "error": error}
        case Settled(value=reply):
            entry |= {"action": "answered", "result": reply.action, "text": (reply.text or reply.reason)[:LONGEST_TEXT]}
        case inputs.Edit(name=name, value=value):
            entry["text"] = f"{name} = {as_text(value)}"[:LONGEST_TEXT]
        case inputs.Aside(source=source):
            entry["text"] = source.text[:LONGEST_TEXT]
        case inputs.Redirect(source=source) if "detour" in source.options:
            entry |= {"action": "detour", "text": detour(source.options)[:LONGEST_TEXT]}
        case Noted(text):
            entry["text"] = text[:LONGEST_TEXT]
        case inputs.Redirect(source=source):
            jump = source.options.get("jump")
            entry |= {"action": "jumped" if jump else "reloaded", "text": jump or source.file}
        case Steered(text) | SecretRevealed(text):
            entry["text"] = text
        case Opened():
            entry["action"] = "resumed"
        case Closed(status, _, message):
            entry |= {"action": "program_end", "result": status, "text": message[:LONGEST_TEXT]}
    return entry | ({"actor": record.actor} if record.actor else {})
