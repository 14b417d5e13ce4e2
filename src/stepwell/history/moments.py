"""The journal in words: which events are worth a line of history, and what that line says."""

from collections.abc import Mapping
from typing import Any

from stepwell.engine import inputs
from stepwell.engine.effects.people import Reply
from stepwell.engine.frames import as_text
from stepwell.engine.notices import StepEnded
from stepwell.store import RunInfo, Store
from stepwell.store.events import (
    ApprovalDecided,
    ApprovalRequested,
    Closed,
    Noted,
    Opened,
    Record,
    SecretRevealed,
    Settled,
    Steered,
    doer,
    is_moment,
    timestamp,
)

ACTIONS = {
    inputs.Start: "program_start",
    inputs.Edit: "variable_set",
    inputs.Aside: "evaluated",
    inputs.Redirect: "redirected",
    inputs.Interrupt: "interrupted",
    inputs.Kill: "task_killed",
    Steered: "steered",
    Noted: "noted",
    ApprovalRequested: "approval_requested",
    ApprovalDecided: "approval_decided",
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
LOOK_BACK = 200  # events, for an edit to a step that has yet to end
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


class Narrator:
    """Turns records, in order, into entries of `execution_history`. A step's entry says what really ran.

    Its `outcome` is "edited" if a person changed its command, "manual" if they typed its result, and "checked" for a
    condition or a choice, whose branch has entries of its own.
    """

    def __init__(self) -> None:
        self._amended: dict[int, list[tuple[str, str, str]]] = {}  # by task: an outcome, the old text and the new
        self._failed: dict[int, str] = {}  # by task, the text of the command that has just failed

    def __call__(self, record: Record) -> dict[str, Any] | None:
        if type(event := record.event) is StepEnded:
            return self._step(_entry(record), event)
        if isinstance(event, Settled) and isinstance(reply := event.value, Reply):
            if reply.action == "edit":
                self._amended.setdefault(event.task, []).append(
                    ("edited", self._failed.get(event.task, ""), reply.text)
                )
            elif reply.action == "manual":
                self._amended.setdefault(event.task, []).append(("manual", "", ""))
        return _entry(record) if is_moment(record) else None

    def _step(self, entry: dict[str, Any], ended: StepEnded) -> dict[str, Any]:
        task, place = ended.task, ended.place
        self._failed[task] = place.text if ended.result == "failed" else ""
        if place.kind in ("if", "choice") and ended.result == "success":
            entry["outcome"] = "checked"
        if not place.inner and (amendments := self._amended.pop(task, None)):
            text = place.text
            for _, old, new in amendments:
                text = text.replace(old, new, 1) if old and old in text else new or text
            entry |= {"outcome": amendments[-1][0], "text": text[:LONGEST_TEXT]}
        return entry


def narrator_at(store: Store, info: RunInfo, seq: int) -> Narrator:
    """One that is ready for the records after this one."""
    narrator = Narrator()
    for record in store.records(info, max(seq - LOOK_BACK, 0), KINDS, until=seq):
        narrator(record)
    return narrator


def _entry(record: Record) -> dict[str, Any]:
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
            values = ", ".join(f"{name} = {value}" for name, value in (reply.values or {}).items())
            text = reply.text or values or reply.reason
            entry |= {"action": "answered", "result": reply.action, "text": text[:LONGEST_TEXT]}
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
        case ApprovalRequested(command=command):
            entry["text"] = command[:LONGEST_TEXT]
        case ApprovalDecided(_, approved, requester, comment):
            entry |= {"result": "approved" if approved else "refused", "requester": requester, "text": comment}
        case Opened():
            entry["action"] = "resumed"
        case Closed(status, _, message):
            entry |= {"action": "program_end", "result": status, "text": message[:LONGEST_TEXT]}
    return entry | ({"actor": actor} if (actor := doer(record)) else {})
