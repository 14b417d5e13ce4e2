"""The routes that drive a run."""

import asyncio
from typing import Any, get_args

from fastapi import APIRouter, Response

from stepwell.debugger import Debugger, Refused
from stepwell.frontends.web import bodies, shapes
from stepwell.frontends.web.replies import Rejected, blaming, reply
from stepwell.frontends.web.site import ENDED, Visit, Visitor
from stepwell.runtime.driver import Halt
from stepwell.store import RunInfo
from stepwell.store.options import Options

router = APIRouter(prefix="/api/execute", tags=["Driving a run"])


@router.post("/start", response_model=shapes.Standing)
async def start(body: bodies.Start, visit: Visitor) -> Response:
    """A new run, paused at `main:start`."""
    folder = visit.site.folder
    readers = {"program": folder.launch_program, "markdown": folder.launch_markdown, "file": folder.launch_file}
    given = [field for field in readers if getattr(body, field) is not None]
    if len(given) != 1:
        raise Rejected(422, "give exactly one of program, markdown and file", given[-1] if given else "program")
    with blaming(given[0]):
        launch = await asyncio.to_thread(readers[given[0]], getattr(body, given[0]))
    debugger = visit.site.registry.start(
        launch._replace(variables=body.inputs), Options(confirm=body.confirm), visit.user
    )
    return reply(visit.standing(debugger))


@router.post("/step", response_model=shapes.Standing)
async def step(body: bodies.Step, visit: Visitor) -> Response:
    """Move the run, stop it, or recover from a failure."""
    registry, info = visit.site.registry, visit.execution(body.execution_id, "drive")
    if body.command in get_args(bodies.Motion):
        return await _move(visit, info, body)
    if body.command in get_args(bodies.Recovery):
        return await _answer(visit, info, body.command, body, "command")
    if body.command == "reset":
        return reply(visit.standing(await registry.reset(info, visit.user)))
    registry.require_ours(info)
    # Only a live run keeps its view. If one that can go on lost it, the next step would be a real one.
    viewing = body.command == "step_back" and info.status not in ENDED
    debugger = await (_driven(visit, info) if viewing else registry.look(info))
    match body.command:
        case "pause" if debugger.status == "running":
            visit.sign(debugger, "pause")
            debugger.pause()
        case "step_back":
            await registry.move_view(debugger, earlier=True)
        case "interrupt":
            debugger.interrupt(visit.user)
        case "close" if info.id in registry.live:
            visit.sign(debugger, "close")
            await debugger.close()
    return await _arrival(visit, debugger, body.wait)


@router.post("/answer", response_model=shapes.Standing)
async def answer(body: bodies.Answer, visit: Visitor) -> Response:
    """Answer the open `question`, or choose one of the options of `error_state`."""
    return await _answer(visit, visit.execution(body.execution_id, "drive"), body.action, body, "action")


@router.post("/breakpoint", response_model=shapes.Breakpoints)
async def breakpoints(body: bodies.Breakpoint, visit: Visitor) -> Response:
    """Set or remove a breakpoint."""
    registry, info = visit.site.registry, visit.execution(body.execution_id, "drive")
    registry.require_ours(info)
    debugger = await registry.look(info)
    visit.site.folder.check_place(debugger.run.launch, body.step_id)
    with blaming("step_id"):
        if body.action == "set":
            debugger.set_breakpoint(body.step_id, body.condition)
        else:
            debugger.remove_breakpoint(body.step_id)
    registry.keep_breakpoints(debugger)
    state = debugger.state()
    return reply({name: state[name] for name in shapes.Breakpoints.model_fields})


@router.get("/state/{execution_id}", response_model=shapes.Standing)
async def state(execution_id: str, visit: Visitor) -> Response:
    """Where the run stands. Reading a stored run does not take it up."""
    return reply(visit.standing(await visit.site.registry.look(visit.execution(execution_id))))


@router.post("/jump", response_model=shapes.Standing)
async def jump(body: bodies.Jump, visit: Visitor) -> Response:
    """Stop before another step, without running those in between."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    visit.site.folder.check_place(debugger.run.launch, body.step_id)
    with blaming("step_id"):
        debugger.jump(body.step_id, visit.user)
    return await _arrival(visit, debugger, wait=True)


@router.post("/variable", response_model=shapes.Standing)
async def variable(body: bodies.Variable, visit: Visitor) -> Response:
    """Set a variable in the paused run."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    with blaming("frame"):
        debugger.set_variable(body.name, body.value, body.frame, visit.user)
    return reply(visit.standing(debugger))


@router.post("/evaluate", response_model=shapes.Evaluated)
async def evaluate(body: bodies.Evaluate, visit: Visitor) -> Response:
    """Evaluate an expression, or run a command, in the paused run. One that has ended takes only expressions."""
    info = visit.execution(body.execution_id, "drive")
    debugger = await (visit.site.registry.look(info) if info.status in ENDED else _driven(visit, info))
    with blaming("frame"):
        outcome = await debugger.evaluate(body.expression, body.frame, visit.user)
    return reply(outcome._asdict() | visit.standing(debugger))


@router.post("/kill", response_model=shapes.Standing)
async def kill(body: bodies.Kill, visit: Visitor) -> Response:
    """Kill a task. Its clean-ups run when the run goes on."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    with blaming("task"):
        debugger.kill(body.task, visit.user)
    return reply(visit.standing(debugger))


@router.post("/resume", response_model=shapes.Standing)
async def resume(body: bodies.Resume, visit: Visitor) -> Response:
    """Take up a stored run, paused. Only an aborted one, or one that needs its secrets again, has to be asked."""
    info = visit.execution(body.execution_id, "drive")
    return reply(visit.standing(await _take_up(visit, info, body.inputs)))


@router.post("/share", response_model=shapes.Shares)
async def share(body: bodies.Share, visit: Visitor) -> Response:
    """Let a teammate watch or drive your run, or with `none` no longer."""
    site, info = visit.site, visit.execution(body.execution_id, "own")
    if body.user == visit.user or body.user not in site.names():
        raise Rejected(422, f"there is no other user called {body.user}", "user")
    site.accounts.share(info, body.user, None if body.access == "none" else body.access)
    return reply({"shares": site.accounts.shares(info)})


async def _driven(visit: Visit, info: RunInfo) -> Debugger:
    """An aborted run comes back only through `resume`, so that a late request cannot undo the abort."""
    registry = visit.site.registry
    if info.id in registry.live:
        return registry.live[info.id]
    if info.status in ENDED:
        raise Refused(f"the run has {info.status}; {'resume or ' * (info.status == 'failed')}reset it")
    return await _take_up(visit, info, {})


async def _take_up(visit: Visit, info: RunInfo, inputs: dict[str, Any]) -> Debugger:
    try:
        return await visit.site.registry.take_up(info, visit.user, inputs)
    except Halt as halt:  # the rest of its message is advice for the command line
        needed = str(halt).partition(". ")[0]
        raise Rejected(409, f"{needed}. Resume it with them as inputs", "inputs") from None


async def _move(visit: Visit, info: RunInfo, body: bodies.Step) -> Response:
    debugger = before = visit.site.registry.at_hand(info)
    if debugger is None or debugger.viewing is None:
        debugger = await _driven(visit, info)
        if debugger is not before and debugger.asking is not None:  # such as whether a cut-off command ran
            return reply(visit.standing(debugger))
    if body.expect is not None:
        place = "{procedure_id}:{step_id}".format_map(debugger.state()["current_step"])
        if place != body.expect:
            raise Rejected(409, f"the run has moved to {place}", "expect")
    motion: Any = body.command
    if debugger.viewing is not None and motion != "continue":
        await visit.site.registry.move_view(debugger, earlier=False)
        return reply(visit.standing(debugger))
    with blaming("task"):
        debugger.step(motion, body.task, visit.user)
    if debugger.status == "running":  # and has not only come back from a view of the past
        visit.sign(debugger, motion)
    return await _arrival(visit, debugger, body.wait)


async def _answer(visit: Visit, info: RunInfo, action: str, body: bodies.Answering, field: str) -> Response:
    debugger = await _driven(visit, info)
    with blaming(field):
        debugger.answer(action, body.text, body.question, visit.user)
    return await _arrival(visit, debugger, body.wait)


async def _arrival(visit: Visit, debugger: Debugger, wait: bool) -> Response:
    if wait:
        with visit.site.registry.pacer.awaiting(debugger.run.info.id):
            await debugger.stopped()
    return reply(visit.standing(debugger))
