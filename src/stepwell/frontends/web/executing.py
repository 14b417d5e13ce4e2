"""The routes that drive a run."""

import asyncio
from typing import Any, get_args

from fastapi import APIRouter, Response

from stepwell.frontends.web import bodies
from stepwell.frontends.web.replies import Rejected, blaming, reply
from stepwell.frontends.web.site import Visit, Visitor
from stepwell.runs.debugging import Debugger, Refused
from stepwell.runs.options import Options
from stepwell.runs.store import RunInfo

router = APIRouter(prefix="/api/execute", tags=["Driving a run"])


@router.post("/start", response_model=bodies.Standing)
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


@router.post("/step", response_model=bodies.Standing)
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
    debugger = await registry.look(info)
    match body.command:
        case "pause":
            debugger.pause()
        case "step_back":
            debugger.step_back()
        case "interrupt":
            debugger.interrupt(visit.user)
        case "close" if info.id in registry.live:
            await debugger.close()
    return await _arrival(visit, debugger, body.wait)


@router.post("/answer", response_model=bodies.Standing)
async def answer(body: bodies.Answer, visit: Visitor) -> Response:
    """Answer the open `question`, or choose one of the options of `error_state`."""
    return await _answer(visit, visit.execution(body.execution_id, "drive"), body.action, body, "action")


@router.post("/breakpoint", response_model=bodies.Breakpoints)
async def breakpoints(body: bodies.Breakpoint, visit: Visitor) -> Response:
    """Set or remove a breakpoint."""
    registry, info = visit.site.registry, visit.execution(body.execution_id, "drive")
    registry.require_ours(info)
    debugger = await registry.look(info)
    if body.condition:
        from stepwell.runbook.expressions import parse

        try:
            parse(body.condition)
        except ValueError as error:
            raise Rejected(422, str(error), "condition") from None
    with blaming("step_id"):
        if body.action == "set":
            debugger.set_breakpoint(body.step_id, body.condition)
        else:
            debugger.remove_breakpoint(body.step_id)
    registry.keep_breakpoints(debugger)
    state = debugger.state()
    return reply({name: state[name] for name in bodies.Breakpoints.model_fields})


@router.get("/state/{execution_id}", response_model=bodies.Standing)
async def state(execution_id: str, visit: Visitor) -> Response:
    """Where the run stands. Reading a stored run does not take it up."""
    return reply(visit.standing(await visit.site.registry.look(visit.execution(execution_id))))


@router.post("/jump", response_model=bodies.Standing)
async def jump(body: bodies.Jump, visit: Visitor) -> Response:
    """Stop before another step, without running those in between."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    with blaming("step_id"):
        debugger.jump(body.step_id, visit.user)
    return await _arrival(visit, debugger, wait=True)


@router.post("/variable", response_model=bodies.Standing)
async def variable(body: bodies.Variable, visit: Visitor) -> Response:
    """Set a variable in the paused run."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    with blaming("name" if body.name != body.name.strip() else "frame"):
        debugger.set_variable(body.name, body.value, body.frame, visit.user)
    return reply(visit.standing(debugger))


@router.post("/evaluate", response_model=bodies.Evaluated)
async def evaluate(body: bodies.Evaluate, visit: Visitor) -> Response:
    """Evaluate an expression, or run a command, in the paused run."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    with blaming("frame"):
        outcome = await debugger.evaluate(body.expression, body.frame, visit.user)
    return reply(outcome._asdict() | visit.standing(debugger))


@router.post("/kill", response_model=bodies.Standing)
async def kill(body: bodies.Kill, visit: Visitor) -> Response:
    """Kill a task. Its clean-ups run when the run goes on."""
    debugger = await _driven(visit, visit.execution(body.execution_id, "drive"))
    with blaming("task"):
        debugger.kill(body.task, visit.user)
    return reply(visit.standing(debugger))


@router.post("/resume", response_model=bodies.Standing)
async def resume(body: bodies.Resume, visit: Visitor) -> Response:
    """Take up a stored run, paused. Only an aborted one, or one that needs its secrets again, has to be asked."""
    info = visit.execution(body.execution_id, "drive")
    return reply(visit.standing(await visit.site.registry.take_up(info, visit.user, body.inputs)))


@router.post("/share")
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
    if info.status in ("completed", "failed"):
        raise Refused(f"the run has {info.status}; {'resume or ' * (info.status == 'failed')}reset it")
    return await registry.take_up(info, visit.user)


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
    with blaming("task"):
        debugger.step(motion, body.task, visit.user)
    return await _arrival(visit, debugger, body.wait)


async def _answer(visit: Visit, info: RunInfo, action: str, body: bodies.Answering, field: str) -> Response:
    debugger = await _driven(visit, info)
    with blaming(field):
        debugger.answer(action, body.text, body.question, visit.user)
    return await _arrival(visit, debugger, body.wait)


async def _arrival(visit: Visit, debugger: Debugger, wait: bool) -> Response:
    if wait:
        await debugger.stopped()
        while debugger.status == "running":  # another client set it going again before this one woke
            await asyncio.sleep(0)
            await debugger.stopped()
    return reply(visit.standing(debugger))
