"""The routes that drive a run."""

from typing import Any, get_args

from fastapi import Response

from stepwell.frontends.web import bodies, shapes
from stepwell.frontends.web.guard import Authenticated
from stepwell.frontends.web.replies import reply
from stepwell.frontends.web.routing import documented
from stepwell.service.debugging import Motion
from stepwell.service.errors import Invalid
from stepwell.service.runs import Options
from stepwell.service.server import driving, reading
from stepwell.service.server.driving import Execution

MOTIONS = get_args(Motion)

router = documented("Driving a run", "/api/execute")


@router.post("/start", response_model=shapes.Snapshot)
async def start(body: bodies.Start, caller: Authenticated) -> Response:
    """A new run, paused at `main:start`."""
    given = [field for field in ("program", "markdown", "file") if getattr(body, field) is not None]
    if len(given) != 1:
        raise Invalid("give exactly one of program, markdown and file", given[-1] if given else "program")
    options = Options(confirm=body.confirm, choices=body.choose, worker=body.worker)
    return reply(await driving.start(caller, given[0], getattr(body, given[0]), body.inputs, options))


@router.post("/step", response_model=shapes.Snapshot)
async def step(body: bodies.Step, caller: Authenticated) -> Response:
    """Move the run, stop it, or recover from a failure."""
    execution = Execution(caller, body.execution_id, body.wait, body.seq, body.forms, body.terminal)
    command: Any = body.command
    if command in MOTIONS:
        return reply(await execution.move(command, body.task, body.expect))
    if command in get_args(bodies.Recovery):
        return reply(await execution.answer(command, body.text, body.question, body.values, "command"))
    if command == "reset":
        return reply(await execution.reset(body.reload))
    return reply(await getattr(execution, command)())


@router.get("/state/{execution_id}", response_model=shapes.Snapshot)
async def state(execution_id: str, caller: Authenticated) -> Response:
    """Where the run stands. Reading a stored run does not take it up."""
    return reply(await reading.execution_state(caller, execution_id))


@router.post("/answer", response_model=shapes.Snapshot)
async def answer(body: bodies.Answer, caller: Authenticated) -> Response:
    """Answer the open `question`, or choose one of the options of `error_state`."""
    execution = Execution(caller, body.execution_id, body.wait, body.seq, body.forms, body.terminal)
    return reply(await execution.answer(body.action, body.text, body.question, body.values))


@router.post("/preview", response_model=shapes.Previewed)
async def preview(body: bodies.Preview, caller: Authenticated) -> Response:
    """The open form's command, as it would run with these values. This changes nothing."""
    return reply(await Execution(caller, body.execution_id).preview(body.values, body.question))


@router.post("/reveal", response_model=shapes.Revealed)
async def reveal(body: bodies.Reveal, caller: Authenticated) -> Response:
    """A secret's value, in this reply alone. The history says who asked."""
    return reply(await Execution(caller, body.execution_id).reveal(body.secret))


@router.post("/breakpoint", response_model=shapes.Breakpoints)
async def breakpoints(body: bodies.Breakpoint, caller: Authenticated) -> Response:
    """Set or remove a breakpoint."""
    execution = Execution(caller, body.execution_id)
    snapshot = await execution.set_breakpoint(body.step_id, body.condition, remove=body.action == "remove")
    return reply({name: snapshot["state"][name] for name in shapes.Breakpoints.model_fields})


@router.post("/jump", response_model=shapes.Snapshot)
async def jump(body: bodies.Jump, caller: Authenticated) -> Response:
    """Stop before another step, without running those in between."""
    execution = Execution(caller, body.execution_id, True, body.seq, body.forms, body.terminal)
    return reply(await execution.jump(body.step_id))


@router.post("/variable", response_model=shapes.Snapshot)
async def variable(body: bodies.Variable, caller: Authenticated) -> Response:
    """Set a variable in the paused run."""
    return reply(await Execution(caller, body.execution_id).set_variable(body.name, body.value, body.frame))


@router.post("/evaluate", response_model=shapes.Evaluated)
async def evaluate(body: bodies.Evaluate, caller: Authenticated) -> Response:
    """Evaluate an expression, or run a command, in the paused run. One that has ended takes only expressions."""
    execution = Execution(caller, body.execution_id, terminal=body.terminal)
    return reply(await execution.evaluate(body.expression, body.frame, body.at))


@router.post("/kill", response_model=shapes.Snapshot)
async def kill(body: bodies.Kill, caller: Authenticated) -> Response:
    """Kill a task. Its clean-ups run when the run goes on."""
    return reply(await Execution(caller, body.execution_id).kill(body.task))


@router.post("/resume", response_model=shapes.Snapshot)
async def resume(body: bodies.Resume, caller: Authenticated) -> Response:
    """Take up a stored run, paused. Only an aborted one, or one that needs its secrets again, has to be asked."""
    return reply(await Execution(caller, body.execution_id).resume(body.inputs))


@router.post("/share", response_model=shapes.Shares)
async def share(body: bodies.Share, caller: Authenticated) -> Response:
    """Let a teammate watch or drive your run, or with `none` no longer."""
    return reply(driving.share_execution(caller, body.execution_id, body.user, body.access))
