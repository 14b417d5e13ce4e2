"""The journal in words: which events are worth a line of history, and what that line says."""

import shlex
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from stepwell.engine import inputs
from stepwell.engine.effects.people import Reply
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.frames import as_text
from stepwell.engine.notices import StepEnded
from stepwell.engine.signals import Failure
from stepwell.runs.events import Closed, Opened, Record, Settled, Steered

ACTIONS = {
    inputs.Start: "program_start",
    inputs.Edit: "variable_set",
    inputs.Aside: "evaluated",
    inputs.Redirect: "redirected",
    inputs.Interrupt: "interrupted",
    inputs.Kill: "task_killed",
    Steered: "steered",
}
KINDS = (*ACTIONS, StepEnded, Settled, Opened, Closed)
LONGEST_TEXT = 300


def timestamp(at: float) -> str:
    second, microseconds = divmod(round(at * 1e6), 10**6)
    return f"{_second(second)}.{microseconds // 1000:03}Z"


@lru_cache(maxsize=4096)  # each state view has dozens
def _second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).isoformat().removesuffix("+00:00")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def is_moment(record: Record) -> bool:
    match record.event:
        case Settled(value=Reply(by=by)):
            return bool(by)
        case Opened(resumed=resumed):
            return resumed
        case event:
            return type(event) in ACTIONS or isinstance(event, StepEnded | Closed)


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
        case inputs.Redirect(source=source):
            jump = source.options.get("jump")
            entry |= {"action": "jumped" if jump else "reloaded", "text": jump or source.file}
        case Steered(command):
            entry["text"] = command
        case Opened():
            entry["action"] = "resumed"
        case Closed(status, _, message):
            entry |= {"action": "program_end", "result": status, "text": message[:LONGEST_TEXT]}
    return entry | ({"actor": record.actor} if record.actor else {})


def describe_effect(effect: Any) -> str:
    """What a request that touches the world does, in a line."""
    match type(effect).__name__:
        case "RunShell":
            return f"(open {effect.where})" if effect.quiet else shown(effect.command)
        case "RunProcess":
            words = list(map(shown, effect.arguments))
            return words[2] if words[:2] == ["bash", "-c"] and len(words) == 3 else shlex.join(words)
        case "WriteFile":
            return f"({'append to' if effect.append else 'write'} {effect.path})"
        case "Repair":
            return f"(repair from git) {shown(effect.command)}"
        case "CallModel":
            return f"(ask the model) {effect.turns[-1].content[:LONGEST_TEXT] if effect.turns else ''}"
        case other:
            return f"({other})"


def shown(text: ShellText | str) -> str:
    try:
        return text if isinstance(text, str) else text.render()
    except Failure:
        return "".join(text.parts) if isinstance(text, ShellText) else text
