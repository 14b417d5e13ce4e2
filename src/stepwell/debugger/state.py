"""The state view: what every front end shows. It is plain JSON, and does not grow with the run.

Every request to a server makes one, so the parts that have not changed are used again. Change none of them.
"""

import json
import re
from collections.abc import Mapping
from functools import partial, reduce
from itertools import islice
from typing import Any, NamedTuple

from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.questions import Asking, failure_view, question_view, recovery_view
from stepwell.engine.effects.people import Recover
from stepwell.engine.effects.shell import ShellState, ShellVariable
from stepwell.engine.frames import Frame, Variable
from stepwell.engine.places import Place
from stepwell.engine.signals import Abort
from stepwell.engine.tasks import Task
from stepwell.gradual import GiveWay, gradually, is_large
from stepwell.history.moments import Narrator
from stepwell.history.past import View
from stepwell.runtime.recent import ToolOutput
from stepwell.runtime.run import Run
from stepwell.store.events import timestamp
from stepwell.store.json_text import Writer

LONGEST_VALUE = 4000
MOST_TASKS = 100
DEEPEST_SEARCH = 2000  # stack entries, for loop state
NOT_UNDONE = "This is a view of an earlier state. Nothing that the run did to the world has been undone."
NOT_FINITE = re.compile("Infinity|NaN")
TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "list", dict: "map", type(None): "null"}

_as_json = Writer(json.JSONEncoder(ensure_ascii=False))


class Thread(NamedTuple):
    """A task as a debugger shows it: its top frame, and the step that it stands at."""

    name: str
    frame: Frame
    place: Place | None
    shell: ShellState


class Stop(NamedTuple):
    """Where a debugger stands, and why."""

    status: str
    reason: str
    task: Task
    frame: Frame  # the task's top one, or that of MOO code which has failed
    asking: Asking | None
    viewing: View | None


class VariableViews:
    """Those of the last state view, by identity. A variable never changes, and a long list is slow to measure."""

    def __init__(self) -> None:
        self._last: dict[int, tuple[object, dict[str, Any]]] = {}  # each holds its variable, so the id stays its own
        self._present: dict[int, tuple[object, dict[str, Any]]] = {}

    def begin(self) -> None:
        self._last, self._present = self._present, {}

    async def measure(self, frame: Frame, give_way: GiveWay) -> None:
        """Those that would keep the next state view long."""
        for variable in [each for below in frame.chain() for each in below.variables.values()]:
            is_new = id(variable) not in self._present and isinstance(variable.value, list | dict)
            if is_new and is_large(variable.value):
                await gradually(partial(self.of, variable), give_way)

    def of(self, variable: Variable | ShellVariable, assigned: float = 0.0) -> dict[str, Any]:
        if (found := self._present.get(key := id(variable)) or self._last.get(key)) is None:
            own = variable if isinstance(variable, Variable) else Variable(variable.value, at=assigned, type="shell")
            found = variable, variable_view(own) | {"shadowed": False}
        self._present[key] = found
        return found[1]


def threads(run: Run, stop: Stop) -> dict[int, Thread]:
    """By task. The past holds only the task that took the step."""
    if (earlier := stop.viewing) is not None:
        return {earlier.task: Thread(f"task {earlier.task}, earlier", earlier.frame, earlier.place, earlier.shell)}
    return {
        task.id: Thread(
            task.name, stop.frame if task is stop.task else task.frame, _position(task, stop.asking), task.shell.state
        )
        for task in run.machine.tasks.values()
        if task is not run.machine.scheduler.aside
    }


def view(run: Run, stop: Stop, breakpoints: Mapping[str, Breakpoint], views: VariableViews) -> dict[str, Any]:
    views.begin()
    task, asking = stop.task, stop.asking
    place = _position(task, asking)
    failing = asking is not None and isinstance(asking.prompt.question, Recover)
    shell = task.shell.state
    frames = stack(stop.frame, place, shell, run.recent.assigned, views)
    same = {task: frames} if stop.frame is task.frame and place is _position(task) else {}
    present = {
        "run": run.info.id,
        "seq": run.journal.seq,
        "status": stop.status,
        "reason": stop.reason,
        "ended": run.closed._asdict() if run.closed else None,
        "task": task.id,
        "current_step": current_step(place, run.launch.source.file, task.frame.procedure),
        "stack": frames,
        "shell": {"directory": shell.directory or str(run.launch.directory), "where": task.shell.where},
        "heap": {
            "tool_outputs": {
                f"cmd_{key}" if key > 0 else f"out_{-key}": each.view or _tool_output(each)
                for key, each in run.recent.outputs.items()
            },
            "temp_objects": _temporaries(task),
        },
        "memory": {
            "persistent_vars": {name: views.of(each)["value"] for name, each in run.machine.memory.items()},
            "token_usage": run.usage.view(),
        },
        "execution_history": run.recent.history(Narrator),
        "breakpoints": list(breakpoints),
        "breakpoint_details": [each.view() for each in breakpoints.values()],
        "error_state": _error_state(run, asking if failing else None),
        "question": question_view(asking) if asking and not failing else None,
        "tasks": [_task(each, run, views, same.get(each)) for each in islice(run.machine.tasks.values(), MOST_TASKS)],
        "secrets": sorted(run.vault.recorded),
        "viewing": None,
    }
    return present | past_view(stop.viewing) if stop.viewing else present


def past_view(earlier: View) -> dict[str, Any]:
    """The fields of the state view that differ at an earlier step."""
    return {
        "task": earlier.task,
        "current_step": current_step(earlier.place, earlier.place.file),
        "stack": stack(earlier.frame, earlier.place, earlier.shell, {}),
        "viewing": {"seq": earlier.seq, "timestamp": timestamp(earlier.at), "when": earlier.when, "note": NOT_UNDONE},
    }


def current_step(place: Place | None, file: str, procedure: str = "main") -> dict[str, Any]:
    place = place or Place(file, 0, procedure, "start")
    ordinal = place.step.removeprefix("step_")
    return {
        "procedure_id": place.procedure,
        "step_id": place.step or str(place.line),
        "step_index": max(int(ordinal) if ordinal.isdigit() else place.line * (not place.step), 1) - 1,
        "instruction_pointer": place.line,
        "file": place.file,
        "line": place.line,
        "kind": place.kind,
        "inner": place.inner,
        "section": place.section,
        "number": place.number,
        "total": place.total,
        "end_line": place.end_line or place.line,
        "text": place.text[:LONGEST_VALUE],
        "prose": place.prose,
    }


def stack(
    top: Frame,
    place: Place | None,
    shell: ShellState,
    assigned: Mapping[str, float],
    views: VariableViews | None = None,
) -> list[dict[str, Any]]:
    """Outermost first. The shell's own variables belong to no frame, so they are listed with the outermost."""
    frames, nearer, views = [], set[str](), views or VariableViews()
    for frame in top.chain():
        variables, origin = {name: views.of(each) for name, each in frame.variables.items()}, call_site(frame)
        if frame.caller is None and shell.variables:
            own = {name: views.of(each, assigned.get(name, 0.0)) for name, each in shell.variables.items() if each}
            variables = own | variables
        for name in nearer.intersection(variables):
            variables[name] = variables[name] | {"shadowed": True}
        frames.append(
            {
                "id": frame.id,
                "procedure": frame.procedure,
                "variables": variables,
                "return_address": origin.address if origin else frame.return_address,
                "file": place.file if place else "",
                "line": place.line if place else 0,
            }
        )
        place, nearer = origin, nearer | variables.keys()
    return frames[::-1]


def call_site(frame: Frame) -> Place | None:
    """A section that comes up in its turn has none: the step before it was another section's."""
    origin, caller = frame.origin, frame.caller
    if origin is None or caller is None:
        return None
    in_turn = origin.step and frame.depth == caller.depth and not (frame.shared or frame.sealed)
    return None if in_turn else origin


def variable_view(variable: Variable) -> dict[str, Any]:
    parts = _as_json(variable.value) if isinstance(variable.value, list | dict) else [variable.text]
    text, size = reduce(lambda head, part: (head + part)[:LONGEST_VALUE], parts), sum(map(len, parts))
    cut = size > LONGEST_VALUE
    own_type = variable.type if variable.type not in ("", "environment", "shell") else None
    return {
        "type": own_type or next((name for kind, name in TYPES.items() if isinstance(variable.value, kind)), "string"),
        "value": text[:LONGEST_VALUE] if cut else _finite(variable.value, text),
        "size": size,
        "truncated": cut,
        "created_at": timestamp(variable.at) if variable.at else None,
        "shell": variable.type == "shell",
    }


def _finite(value: Any, text: str) -> Any:
    """JSON has no number for infinity or NaN, so they are shown as texts."""
    return json.loads(text, parse_constant=str) if not isinstance(value, str) and NOT_FINITE.search(text) else value


def _position(task: Task, asking: Asking | None = None) -> Place | None:
    asked = asking.prompt.question.place if asking and asking.prompt.task == task.id else None
    return asked or task.upcoming or task.place


def _task(task: Task, run: Run, views: VariableViews, frames: list[dict[str, Any]] | None) -> dict[str, Any]:
    waits, place = task.waiting_for, _position(task)
    return {
        "id": task.id,
        "name": task.name,
        "status": "ready" if waits is None else "waiting",
        "waiting_for": None if waits is None else type(waits).__name__,
        "where": task.shell.where,
        "current_step": current_step(place, "", task.frame.procedure),
        "stack": frames or stack(task.frame, place, task.shell.state, run.recent.assigned, views),
    }


def _temporaries(task: Task) -> dict[str, Any]:
    held = [found for entry in islice(task.stack, DEEPEST_SEARCH) if (found := entry.describe()) is not None]
    return {f"loop_{number}": found for number, found in enumerate(reversed(held), 1)}


def _tool_output(output: ToolOutput) -> dict[str, Any]:
    output.view = {
        "command": output.command[:LONGEST_VALUE],
        "output": output.tail,
        "size": output.size,
        "truncated": output.size > len(output.tail),
        "timestamp": timestamp(output.began),
        "exit_code": output.status,
        "execution_time": None if output.ended is None else round((output.ended - output.began) * 1000),
        "step": output.step,
        "task": output.task,
        "where": output.where,
    }
    return output.view


def _error_state(run: Run, asking: Asking | None) -> dict[str, Any] | None:
    if asking is not None and isinstance(question := asking.prompt.question, Recover):
        return recovery_view(asking, question)
    if run.closed is not None and isinstance(ending := run.machine.ending, Abort) and not ending.requested:
        failed = run.machine.main.failed_state if run.machine.main else None
        return failure_view(ending.failure, failed.place if failed else None) | {"options": []}
    return None
