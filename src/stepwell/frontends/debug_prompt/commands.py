"""The prompt's commands. Each is a call to the debugger, or a look at its state."""

import re
from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.frontends import typed_answers
from stepwell.frontends.debug_prompt import views
from stepwell.frontends.debug_prompt.controls import Controls
from stepwell.service.debugging import CODE_MARKS, Asking, Motion, Refused, reverse_continue, save_report, typed_value
from stepwell.service.errors import BadInput
from stepwell.service.events import AskText, Consent

# pdb writes `PLACE, CONDITION` and gdb `PLACE if CONDITION`.
CONDITION = re.compile(r"\s*,\s*|\s+if\s+")
ASSIGNMENT = re.compile(r"(<[^<>=]+>|[^\s=]+)\s*=\s*(.*)", re.DOTALL)


class Command(NamedTuple):
    names: tuple[str, ...]
    argument: str  # as help shows it, in brackets if it may be left out
    summary: str
    perform: Callable[[Controls, str], Awaitable[None] | None]

    @property
    def usage(self) -> str:
        return f"{', '.join(self.names)} {self.argument}".strip()


async def perform(session: Controls, line: str) -> None:
    """Raises BadInput or Refused, having changed nothing, and EOFError to leave."""
    if line.startswith(CODE_MARKS):
        session.evaluate(line)
        return
    word, *rest = line.split(None, 1)
    command, argument = find(word), "".join(rest)
    if (argument and not command.argument) or (not argument and command.argument[:1] not in ("", "[")):
        raise BadInput(f"write it as: {word} {command.argument}".strip())
    if (work := command.perform(session, argument)) is not None:
        await work


def find(word: str) -> Command:
    named = {name: command for command in COMMANDS for name in command.names}
    if word not in named:
        guess = "".join(f"did you mean {name}? " for name in get_close_matches(word, named, 1, 0.7))
        raise BadInput(f"{word} is not a command; {guess}'help' lists them, 'p' prints, and '!' runs a shell command")
    return named[word]


def _go(motion: Motion, session: Controls, _: str) -> None:
    debugger = session.debugger
    if debugger.asking and not debugger.viewing:
        raise Refused(f"the run is waiting for an answer: {views.choices(debugger.asking.prompt)}")
    debugger.step(motion, session.focus.task)


def _break(session: Controls, argument: str) -> None:
    debugger = session.debugger
    place, *condition = CONDITION.split(argument, maxsplit=1)
    made = [debugger.set_breakpoint(session.focus.qualified(place), *condition)] if argument else None
    views.breakpoints(session.screen, made or debugger.breakpoints.values())


def _clear(session: Controls, place: str) -> None:
    debugger, before = session.debugger, len(session.debugger.breakpoints)
    for each in [session.focus.qualified(place)] if place else list(debugger.breakpoints):
        debugger.remove_breakpoint(each)
    if place and len(debugger.breakpoints) == before:
        raise BadInput(f"there is no breakpoint at {place}")
    views.breakpoints(session.screen, debugger.breakpoints.values())


def _print(session: Controls, expression: str) -> None:
    if expression.startswith(CODE_MARKS):
        raise BadInput(f"p takes an expression, and {expression[0]} starts code that is run")
    known = session.debugger.variables(session.focus.frame)
    if expression in known and not expression.isidentifier():  # such as <host>, which no expression can name
        session.show_value(known[expression].value)
    else:
        session.evaluate(expression)


async def _set(session: Controls, argument: str) -> None:
    if not (found := ASSIGNMENT.fullmatch(argument)):
        raise BadInput("write it as: set NAME = VALUE")
    name, frame = found[1], session.focus.frame
    await session.debugger.assign(name, _value(found[2]), frame)
    if (variable := session.debugger.variables(frame).get(name)) is not None:
        session.screen.say(session.screen.style(f"{name} = {views.literal(variable.value)}"))


def _value(text: str) -> Any:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else typed_value(text)


def _list(session: Controls, argument: str) -> None:
    if argument == ".":
        session.focus.rewind()
    bounds = [] if argument in ("", ".") else [_number(each) for each in re.split(r"\s*[,\s]\s*", argument, maxsplit=1)]
    session.focus.show_source(*bounds)


def _frame(levels: int, session: Controls, _: str) -> None:
    session.focus.move(levels)
    session.focus.show_place()


def _tasks(session: Controls, _: str) -> None:
    state = session.debugger.state()
    views.tasks(session.screen, state["tasks"], session.focus.task or state["task"])


def _task(session: Controls, argument: str) -> None:
    session.focus.choose_task(_number(argument))
    session.focus.show_place()


def _kill(session: Controls, argument: str) -> None:
    session.debugger.kill(number := _number(argument))
    session.focus.follow()
    lingers = number in session.debugger.run.machine.tasks
    session.screen.say(f"Task {number} is killed." + " Its clean-ups run when the run goes on." * lingers)


def _number(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise BadInput(f"{text!r} is not a number from 1 up")
    return int(text)


def _reverse(session: Controls, _: str) -> None:
    reverse_continue(session.debugger)


async def _reset(session: Controls, argument: str) -> None:
    if argument not in ("", "reload"):
        raise BadInput("write it as: reset, or reset reload")
    await session.reset(bool(argument))


def _report(session: Controls, file: str) -> None:
    save_report(session.debugger, Path(file).expanduser())
    session.screen.say(session.screen.style(f"Saved {file}."))


def _reveal(session: Controls, secret: str) -> None:
    if session.keyboard is None:
        raise Refused("a secret is revealed only on a terminal, since anything else may be a log")
    session.screen.say(session.screen.style(session.debugger.reveal(secret)))


def _asking(session: Controls) -> Asking:
    if session.shown_question is None:
        raise Refused("the run is not asking anything")
    return session.shown_question


def _pick(session: Controls, text: str) -> None:
    session.reply(asking := _asking(session), typed_answers.read_pick(asking.prompt, text))


def _detour(word: str, session: Controls, text: str) -> None:
    asking = _asking(session)
    if reply := typed_answers.read_detour(session.screen, asking.prompt, word, text):
        session.reply(asking, reply)


async def _answer(action: str, session: Controls, text: str) -> None:
    asking = _asking(session)
    prompt, question = asking.prompt, asking.prompt.question
    action = "quit" if action == "abort" and "quit" in prompt.actions else action
    if action in ("answer", "choose") and not text and session.keyboard and (prompt.fields or action in prompt.actions):
        await session.ask_for_text(asking)
        return
    if action == "answer" and isinstance(question, Consent) and prompt.fields:
        raise BadInput("'answer' alone opens the form again, and 'yes' asks for each value in turn")
    if action not in prompt.actions:
        raise BadInput(f"the choices are: {views.choices(prompt)}")
    if action == "manual" and not text and session.keyboard and getattr(question, "secret", False):
        async with session.keyboard.recall():
            text = await session.keyboard.line("  Its result: ", secret=True)
    if action == "edit" and not text and session.keyboard:
        async with session.keyboard.recall():
            text = await session.keyboard.edit(prompt.suggestion or getattr(question, "editable", "")) or ""
        if not text:
            return
    if action == "answer" and not text and isinstance(question, AskText) and question.default is not None:
        text = question.default
    elif action in ("answer", "edit", "choose") and not text:
        raise BadInput(f"write it as: {action} TEXT")
    session.debugger.answer(action, text, asking.id)
    if isinstance(question, Consent) and action in ("yes", "all"):
        session.display.already_shown(prompt.task, question.command)


def _help(session: Controls, word: str) -> None:
    if word:
        views.table(session.screen, [(find(word).usage, find(word).summary)])
        return
    width = max(len(command.usage) for command in COMMANDS)
    groups = {title: [(each.usage, each.summary) for each in group] for title, group in GROUPS.items()}
    for title, rows in (groups | {"Code, in the paused run": CODE}).items():
        session.screen.say(session.screen.style(title, fg="cyan"))
        views.table(session.screen, [(usage.ljust(width), summary) for usage, summary in rows])


def _quit(session: Controls, _: str) -> None:
    raise EOFError


GROUPS = {
    "Running": (
        Command(("n", "next"), "", "Run this step, with all that it calls", partial(_go, "step_over")),
        Command(("s", "step"), "", "Go into this call, block or fence", partial(_go, "step_into")),
        Command(("r", "return"), "", "Run until this procedure or block is left", partial(_go, "step_out")),
        Command(("c", "cont", "continue"), "", "Run to a breakpoint; Ctrl-C pauses", partial(_go, "continue")),
        Command(
            ("j", "jump"),
            "PLACE",
            "Go there, running nothing in between",
            lambda session, place: session.debugger.jump(session.focus.qualified(place)),
        ),
        Command(("interrupt",), "", "Stop the command that is under way", lambda s, _: s.debugger.interrupt()),
        Command(("back",), "", "View the state a step earlier; undoes nothing", lambda s, _: s.debugger.step_back()),
        Command(("rc", "reverse"), "", "View the last breakpoint that was passed", _reverse),
        Command(("reset", "restart"), "[reload]", "Start afresh; reload reads the file again", _reset),
        Command(("q", "quit", "exit"), "", "Leave the run as it stands, to be resumed", _quit),
    ),
    "Breakpoints": (
        Command(("b", "break"), "[PLACE [if TEST]]", "Stop at a section, step or line; or list them", _break),
        Command(("cl", "clear"), "[PLACE]", "Remove that one, or all", _clear),
    ),
    "State": (
        Command(("p", "print"), "EXPRESSION", "Show its value", _print),
        Command(("set",), "NAME = VALUE", "Change a variable to JSON, or to plain text", _set),
        Command(
            ("v", "vars"),
            "",
            "List the variables, the memory and the loops",
            lambda session, _: views.variables(session.screen, session.debugger.state(), session.focus.stack),
        ),
        Command(("l", "list"), "[. | FIRST [LAST]]", "Show the source, and then more of it", _list),
        Command(("bt", "w", "where"), "", "Show the call stack", lambda session, _: session.focus.show_stack()),
        Command(("u", "up"), "", "Choose the caller's frame", partial(_frame, 1)),
        Command(("d", "down"), "", "Choose the called frame", partial(_frame, -1)),
        Command(("tasks",), "", "List the tasks with their stacks", _tasks),
        Command(("task",), "NUMBER", "Choose a task to look at and to step", _task),
        Command(("kill",), "NUMBER", "End a task", _kill),
        Command(
            ("history",),
            "",
            "List what was done lately",
            lambda session, _: views.history(session.screen, session.debugger.state()["execution_history"]),
        ),
        Command(("note", ":note"), "TEXT", "Add a note to the report", lambda s, text: s.debugger.run.note(text)),
        Command(("report",), "FILE", "Save the report: .md, .html, .json or .xml", _report),
        Command(("reveal",), "SECRET", "Show a secret on this screen; the history says so", _reveal),
        Command(("h", "help", "?"), "[COMMAND]", "Show this", _help),
    ),
    "Answers": (
        Command(("y", "yes"), "", "Run it", partial(_answer, "yes")),
        Command(("all",), "", "The same, and from now on ask only before destroy", partial(_answer, "all")),
        Command(("skip", "no"), "", "Leave the step out", partial(_answer, "skip")),
        Command(("retry",), "", "Run the failed command again", partial(_answer, "retry")),
        Command(("edit",), "[TEXT]", "Change the command, and run that", partial(_answer, "edit")),
        Command(("manual",), "[RESULT]", "Give the failed command's result yourself", partial(_answer, "manual")),
        Command(("repair",), "", "Restore from git what it needs", partial(_answer, "repair")),
        Command(("explain",), "", "Ask the model what went wrong", partial(_answer, "explain")),
        Command(("answer",), "[TEXT]", "Give a value, or the command that opens a shell", partial(_answer, "answer")),
        Command(("here",), "", "This is the machine that the runbook means", partial(_answer, "here")),
        Command(("leave",), "", "Go on in the shell around this one", partial(_answer, "leave")),
        Command(("choose",), "[NUMBERS]", "Take these alternatives, by number or title", partial(_answer, "choose")),
        Command(("pick",), "ROW [COLUMN]", "Take a value from the output above", _pick),
        Command(("abort",), "", "End the run, after its clean-ups", partial(_answer, "abort")),
    ),
    "Leaving the path, at a question": tuple(
        Command((word,), argument, summary, partial(_detour, word))
        for word, (_, argument, summary) in typed_answers.DETOURS.items()
    ),
}
COMMANDS = tuple(command for group in GROUPS.values() for command in group)
CODE = [("!COMMAND", "In the run's own shell"), ("\\COMMAND", "A .neuro command; see \\help"), (";CODE", "MOO code")]
