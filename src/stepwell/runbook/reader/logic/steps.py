"""The step that each understood sentence makes."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from stepwell.runbook import program as model
from stepwell.runbook.program import Problem, Step
from stepwell.runbook.reader.logic.directives import Directive
from stepwell.runbook.reader.markup.attributes import seconds
from stepwell.runbook.reader.markup.sentences import Sentence

POLL_EVERY = 2.0
POLL_FOR = 300.0


def position(sentence: Sentence) -> dict[str, Any]:
    return {"id": "", "line": sentence.line, "end_line": sentence.end_line, "text": sentence.text}


def simple_steps(directive: Directive) -> list[Step]:
    """For the forms that hold no command and govern nothing."""
    where, name, code = position(directive.sentence), directive.parts.get("name", ""), directive.text("code")
    match directive.kind:
        case "set" | "add":
            step: Step = model.SetStep(**where, name=name, expression=code, append=directive.kind == "add")
        case "remember":
            return [model.RememberStep(**where, name=each) for each in directive.names("names")]
        case "return" | "stop" | "fail" as how:
            step = model.EndStep(**where, how=how, expression=code, message=directive.text("quote"))
        case "expect":
            step = model.ExpectStep(**where, expression=code)
        case "say" | "ask" as action:
            step = model.TalkStep(**where, action=action, message=directive.text("quote"))
        case "model" | "extract":
            about, extract = directive.names("sources"), directive.names("names")
            step = model.ModelStep(**where, message=directive.text("quote"), about=about, extract=extract)
        case "wait_task" | "stop_task":
            step = model.TaskStep(**where, action="wait" if directive.kind == "wait_task" else "stop", name=name)
        case _:
            step = call(directive)
    return [step]


def call(directive: Directive) -> model.CallStep:
    """Its `procedure` is still the link's anchor."""
    sentence = directive.sentence
    file, _, anchor = unquote(sentence.token(directive.parts["link"]).target).partition("#")
    pairs = re.findall(r"\*\*(\w+)\*\* ?= ?(<code\d+>)", directive.parts.get("arguments", ""))
    arguments = tuple((name, sentence.token(mark).text) for name, mark in pairs)
    return model.CallStep(**position(sentence), procedure=anchor or "main", file=file, arguments=arguments)


def modify(steps: list[Step], directive: Directive) -> Problem | None:
    """Apply "save as", "for at most" or "every" to the last of the steps."""
    line = directive.sentence.line
    try:
        value = directive.parts["name"] if directive.kind == "save" else seconds(directive.parts["time"])
    except ValueError as error:
        return Problem(line, f"{directive.parts['time']!r} must be {error}", "error")
    field = {"save": "save", "limit": "timeout", "every": "every"}[directive.kind]
    if changed := _modified(steps[-1], field, value) if steps else None:
        steps[-1] = changed
        return None
    if field == "save":
        return Problem(line, f"there is no step just before this whose output could be saved as {value}")
    return Problem(line, "only a command can have a time limit, and only Wait until an interval", "error")


def _modified(step: Step, field: str, value: Any) -> Step | None:
    if isinstance(step, model.ChoiceStep):
        lasts = [_modified(option.body[-1], field, value) if option.body else None for option in step.options]
        pairs = zip(step.options, lasts, strict=True)
        options = tuple(option._replace(body=(*option.body[:-1], last)) if last else option for option, last in pairs)
        return replace(step, options=options) if any(lasts) else None
    is_group = isinstance(step, model.IfStep | model.OnStep) and not getattr(step, "otherwise", None)
    if (is_group or (isinstance(step, model.TaskStep) and field != "save")) and (body := getattr(step, "body", None)):
        last = _modified(body[-1], field, value)
        changes: dict[str, Any] = {"body": (*body[:-1], last)}
        return last and replace(step, **changes)
    has_no_output = getattr(step, "action", "") in ("say", "stop")
    if not hasattr(step, field) or has_no_output or (field == "every" and getattr(step, field) is None):
        return None
    return replace(step, **{field: value})


def with_handler(step: Step, handler: tuple[Step, ...]) -> Step:
    """A second "If that fails" is about the first one's last step."""
    if step.on_failure:
        handler = (*step.on_failure[:-1], with_handler(step.on_failure[-1], handler))
    return replace(step, on_failure=handler)


def open_if(step: Step | None) -> bool:
    """Whether an Otherwise can follow it."""
    if not isinstance(step, model.IfStep) or not step.expression:
        return False
    return step.otherwise is None or (len(step.otherwise) == 1 and open_if(step.otherwise[0]))


def with_otherwise(step: Step, body: tuple[Step, ...], end_line: int) -> Step:
    assert isinstance(step, model.IfStep)
    body = (with_otherwise(step.otherwise[0], body, end_line),) if step.otherwise else body
    return replace(step, otherwise=body, end_line=end_line)


def depth(step: Step) -> int:
    return max((depth(each) + 1 for block in step.blocks() for each in block), default=0)


def rebuilt(step: Step, change: Callable[[tuple[Step, ...]], tuple[Step, ...]], **changes: Any) -> Step:
    """The step with each of its nested lists changed, in document order."""
    if isinstance(step, model.ChoiceStep):
        changes["options"] = tuple(option._replace(body=change(option.body)) for option in step.options)
    for name in ("body", "otherwise", "on_failure"):
        if (block := getattr(step, name, None)) is not None:
            changes[name] = change(block)
    return replace(step, **changes) if changes else step
