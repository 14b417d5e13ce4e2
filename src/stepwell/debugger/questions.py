"""An open question or failure, as the state view shows it."""

import asyncio
import zlib
from typing import Any, NamedTuple

from stepwell.engine.effects.people import AskText, AskWhere, Choose, Consent, Recover, Reply
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from stepwell.runtime.questions.prompt import Approval, Item, Prompt
from stepwell.runtime.run import Run
from stepwell.store.events import ApprovalRequested

RECOVERIES = {
    "retry": "Run it again",
    "edit": "Change it, and run that",
    "skip": "Leave the step out and go on",
    "manual": "Type its result yourself",
    "abort": "End the run, after its clean-ups",
    "repair": "Restore from git what it needs",
    "explain": "Ask the model what went wrong",
}
#: Of each detour that is picked from a menu, the field of a Prompt that holds it.
MENUS = {"goto": "outline", "follow": "links", "repeat": "repeatable", "change": "earlier"}


class Asking(NamedTuple):
    """A question that is open."""

    id: int
    prompt: Prompt
    reply: "asyncio.Future[Reply]"


def question_id(run: Run, task: int) -> int:
    """Of the question that the task waits on. It is the same in whichever process takes the run up."""
    return zlib.crc32(f"{run.info.id} {run.machine.tasks[task].request}".encode()) or 1


def menu(prompt: Prompt, detour: str) -> tuple[Item, ...]:
    return getattr(prompt, MENUS[detour]) if detour in MENUS else ()


def question_view(asking: Asking) -> dict[str, Any]:
    prompt = asking.prompt
    details: dict[str, Any]
    match question := prompt.question:
        case Consent():
            copied = ("command", "risk", "where", "editable", "language", "path")
            details = {
                "kind": "consent",
                "text": " ".join(doubt.text for doubt in question.doubts) or f"This step is rated {question.risk}.",
                "doubts": [doubt._asdict() for doubt in question.doubts],
                "values": dict(question.values),
                "sources": [each._asdict() for each in question.sources],
                **{name: getattr(question, name) for name in copied},
            }
        case AskWhere():
            text = f"This belongs on {question.name}. Which command opens a shell there?"
            text = f"This is for {question.console}. Which command opens it?" if question.console else text
            details = {"kind": "where", "text": text, "name": question.name, "command": question.command}
            details["language"] = question.step.language if question.console and question.step else ""
        case Approval(asked=asked):
            details = {"kind": "approval", "text": f"This needs a second person's approval, as {asked.reason}."}
            details |= approval_view(asked)
        case Choose():
            details = {"kind": "choice", "text": "Which of these?", "reason": question.reason}
            details["alternatives"] = [each._asdict() for each in question.options]
        case _:
            assert isinstance(question, AskText)
            details = {name: getattr(question, name) for name in ("kind", "name", "default", "secret")}
            details["text"] = question.prompt
    return _common(asking) | details | {"options": list(prompt.actions)} | _location(question.place)


def approval_view(asked: ApprovalRequested) -> dict[str, Any]:
    shown = {name: getattr(asked, name) for name in ("command", "where", "directory", "risk", "reason")}
    people = {"requester": asked.involved[-1], "involved": list(asked.involved)}
    return {
        "approval": asked.id,
        "output_id": f"cmd_{asked.request}",
        **shown,
        "values": dict(asked.values),
        "context": asked.context._asdict(),
        **people,
    }


def recovery_view(asking: Asking, question: Recover) -> dict[str, Any]:
    prompt = asking.prompt
    return {
        **failure_view(question.failure, question.place),
        **_common(asking),
        **{name: getattr(question, name) for name in ("editable", "risk", "secret")},
        "output": prompt.output,
        "suggestion": prompt.suggestion,
        "options": [{"action": action, "description": RECOVERIES[action]} for action in prompt.actions],
    }


def failure_view(failure: Failure, place: Place | None) -> dict[str, Any]:
    return {
        "kind": failure.kind,
        "message": failure.message,
        "command": failure.command,
        "exit_code": failure.status,
        "may_have_run": failure.may_have_run,
        **_location(place),
    }


def _common(asking: Asking) -> dict[str, Any]:
    prompt, picks, place = asking.prompt, asking.prompt.picks, asking.prompt.question.place
    table = picks and {
        "command": picks.command,
        "header": list(picks.header),
        "rows": [list(row) for row in picks.rows],
        "columns": {name: list(columns) for name, columns in picks.columns.items()},
    }
    return {
        "id": asking.id,
        "task": prompt.task,
        "prose": place.prose if place else "",
        "advice": prompt.advice,
        "error": prompt.error,
        "needs_consent": prompt.needs_consent,
        "fields": [each._asdict() | {"choices": list(each.choices)} for each in prompt.fields],
        "picks": table,
        "detours": {detour: [item._asdict() for item in menu(prompt, detour)] for detour in prompt.detours},
    }


def _location(place: Place | None) -> dict[str, Any]:
    return {"step": place.address, "file": place.file, "line": place.line} if place else {"step": None}
