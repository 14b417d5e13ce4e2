"""A run under the debugger. `Debugger` has the operations; these begin a session, and read what is typed into one."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stepwell.debugger import Debugger, Refused, rewinding
from stepwell.debugger.breakpoints import Breakpoint, real_file
from stepwell.debugger.breakpoints import parse as parse_breakpoint
from stepwell.debugger.evaluating import CODE_MARKS, Evaluation
from stepwell.debugger.questions import Asking, menu
from stepwell.debugger.reloading import reloaded
from stepwell.debugger.state import LONGEST_VALUE, NOT_UNDONE, Thread, call_site, variable_view
from stepwell.debugger.stepping import Motion
from stepwell.engine.frames import Frame, Variable, as_number
from stepwell.runtime.launch.launching import Launch, check_values
from stepwell.runtime.run import Attendees
from stepwell.service import history, open_runs
from stepwell.service.runs import StoredRun
from stepwell.store import Store
from stepwell.store.options import Options

__all__ = [
    "CODE_MARKS", "LONGEST_VALUE", "NOT_UNDONE", "Asking", "Breakpoint", "Debugger", "Evaluation", "Frame", "Motion",
    "Refused", "Thread", "Variable", "call_site", "check_expression", "menu", "parse_breakpoint", "places", "real_file",
    "reloaded", "resume", "resume_options", "reverse_continue", "save_report", "start", "typed_value", "variable_view",
]  # fmt: skip


def start(launch: Launch, options: Options, attendees: Attendees, store: Store | None = None) -> Debugger:
    """A new run, paused at `main:start`."""
    check_values(launch.program, launch.variables)
    store = store or Store()
    return Debugger.start(store, open_runs.announced(store, launch), options, attendees)


def resume_options(stored: StoredRun) -> Options:
    """Those that it last ran with, but that a failure now stops for the person."""
    return stored.options._replace(on_error=None)


async def resume(stored: StoredRun, options: Options, attendees: Attendees, variables: Mapping[str, Any]) -> Debugger:
    """The run paused where it stood, at its failure if it had one. Nothing is performed."""
    check_values(stored.launch.program, variables)
    return await Debugger.resume(stored.store, stored.info, attendees, variables, options)


def reverse_continue(debugger: Debugger) -> bool:
    """View the latest earlier step that has a breakpoint, or else the first step. Returns whether it has one."""
    debugger.step_back()
    assert debugger.viewing is not None
    run = debugger.run
    debugger.viewing, found = rewinding.last_breakpoint(debugger, run.store, run.info, debugger.viewing.seq + 1)
    return found


def save_report(debugger: Debugger, path: Path) -> None:
    """Of the run so far."""
    run = debugger.run
    run.journal.secure()
    history.save_report(run.info.id, None, path, run.store)


def places(debugger: Debugger) -> dict[str, list[str]]:
    """The runbook's sections, each with the addresses of its steps."""
    if (program := debugger.run.launch.program) is None:
        return {}
    from stepwell.runbook.program import walk

    return {each.id: [f"{each.id}:{step.id}" for step in walk(each.steps)] for each in program.procedures}


def typed_value(text: str) -> Any:
    """JSON, or else the text as it stands. Version 1.10 stays what it is."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_float=as_number, parse_int=as_number, parse_constant=str)
    return text


def check_expression(text: str) -> None:
    """Raises ValueError unless it is one."""
    from stepwell.runbook.expressions import parse

    parse(text)
