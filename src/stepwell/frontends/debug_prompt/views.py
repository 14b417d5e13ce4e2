"""The debugger's state view, in lines of text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stepwell.frontends import typed_answers
from stepwell.frontends.terminal import questions
from stepwell.frontends.terminal.screen import Screen, unpadded
from stepwell.service.debugging import Breakpoint
from stepwell.service.events import Prompt
from stepwell.service.listing.sources import Lines

View = Mapping[str, Any]  # a part of the state view
WIDEST_VALUE = 60
ANSWER_USAGE = {"quit": "abort", "answer": "answer TEXT", "manual": "manual RESULT", "choose": "choose NUMBERS"}


def heading(screen: Screen, step: View, notes: Iterable[str], risk: str) -> None:
    address = f"{step['procedure_id']}:{step['step_id']}"
    # A script's line has no other address, and the start of a run no other place.
    parts = [screen.style(f"{step['file']}:{step['line']}" if step["line"] else address, bold=True)]
    if step["number"]:
        parts += [screen.style(address, fg="cyan"), f"step {step['number']} of {step['total']}"]
    if risk:
        parts.append(screen.style(risk, fg=questions.RISK_COLOURS[risk]))
    screen.say("\n> " + "  ".join([*parts, *(screen.style(note, fg="magenta") for note in notes if note)]))


def listing(screen: Screen, lines: Lines, shown: range, current: range, marked: set[int]) -> None:
    numbers = [number for number in shown if number in lines]
    for number in numbers:
        arrow = "->" if number == current.start else " |" if number in current else "  "
        margin = screen.style(f"{number:>{len(str(numbers[-1])) + 2}}", dim=True)
        margin += " " + screen.style("B" if number in marked else " ", fg="red")
        text = screen.style(unpadded(lines[number]), **{"bold" if number in current else "dim": True})
        screen.say(f"{margin}{screen.style(arrow, fg='yellow', bold=True)} {text}".rstrip())


def question(screen: Screen, prompt: Prompt) -> None:
    screen.say(f"  {typed_answers.show(screen, prompt)}  {choices(prompt)}")
    if words := typed_answers.detour_words(prompt):
        screen.say(screen.style(f"  or {', '.join(words)}", dim=True))


def choices(prompt: Prompt) -> str:
    return ", ".join(ANSWER_USAGE.get(action, action) for action in prompt.actions)


def backtrace(screen: Screen, stack: Sequence[View], selected: int) -> None:
    rows = [(">" if index == selected else "", each["procedure"], location(each)) for index, each in enumerate(stack)]
    table(screen, rows)


def variables(screen: Screen, state: View, stack: Sequence[View]) -> None:
    """The nearest frame first."""
    for frame in reversed(stack):
        rows = [
            (name, each["type"], _brief(each) + "  (shadowed)" * each["shadowed"])
            for name, each in sorted(frame["variables"].items())
        ]
        _group(screen, frame["procedure"], rows)
    memory = sorted(state["memory"]["persistent_vars"].items())
    _group(screen, "memory", [(name, _cut(literal(value))) for name, value in memory])
    loops = state["heap"]["temp_objects"].values() if not state["viewing"] else ()
    _group(screen, "loops", [(", ".join(f"{key} {value}" for key, value in each.items()),) for each in loops])
    if not (memory or loops or any(frame["variables"] for frame in stack)):
        screen.say("There are no variables yet.")


def tasks(screen: Screen, listed: Sequence[View], selected: int) -> None:
    for task in listed:
        mark = ">" if task["id"] == selected else " "
        where = f"  on {task['where']}" if task["where"] not in ("", task["name"]) else ""
        screen.say(screen.style(f"{mark} {task['id']}  {task['name']}  {task['status']}{where}", bold=True))
        table(screen, [(each["procedure"], location(each)) for each in task["stack"]], indent="      ")
    if not listed:
        screen.say("There are no tasks.")


def breakpoints(screen: Screen, listed: Iterable[Breakpoint]) -> None:
    rows = [
        (each.id, f"{each.file}:{each.line}" if each.line else "", f"if {each.condition}" if each.condition else "")
        for each in listed
    ]
    table(screen, rows)
    if not rows:
        screen.say("There are no breakpoints.")


def history(screen: Screen, moments: Sequence[View]) -> None:
    def row(moment: View) -> tuple[str, ...]:
        what = moment["step"] or moment["action"].replace("_", " ")
        result = moment.get("outcome") or moment.get("result", "")
        return moment["timestamp"][11:19] + "Z", what, result, _cut(moment.get("text", ""))

    table(screen, [row(moment) for moment in moments if not moment.get("inner") or moment["result"] == "failed"])


def table(screen: Screen, rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        screen.say(indent + screen.style("  ".join(map(str.ljust, row, widths)).rstrip()))


def location(frame: View) -> str:
    return f"{frame['file']}:{frame['line']}" if frame["line"] else ""


def literal(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _group(screen: Screen, title: str, rows: Sequence[Sequence[str]]) -> None:
    if rows:
        screen.say(screen.style(title, fg="cyan"))
        table(screen, rows)


def _brief(variable: View) -> str:
    text = literal(variable["value"])
    return text if len(text) <= WIDEST_VALUE else f"{_cut(text)} ({variable['size']} characters)"


def _cut(text: str) -> str:
    text = text.replace("\n", " ")
    return text if len(text) <= WIDEST_VALUE else f"{text[: WIDEST_VALUE - 1]}…"
