"""Which shell a step runs in. A step meant for elsewhere never runs here by default.

A route is the list of openers that leads to a shell; the empty one is this machine. An opener that failed or was
declined still joins the route, marked as missed, so that the steps after it run nowhere until its `exit`.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from stepwell.engine.boundaries import Boundary
from stepwell.engine.effects.people import AskWhere, Consent, Doubt
from stepwell.engine.effects.shell import NOTHING, CloseShell, RunShell, Shell, ShellState
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.execution import values
from stepwell.runbook.execution.asking import agreed, insist
from stepwell.runbook.program import Command, CommandStep

Route = tuple[ShellText, ...]

KEY = "runbook.whereabouts"
UNNAMED = "the shell that an earlier step opens"


class Whereabouts(NamedTuple):
    floor: int = 0  # how much of the route an `exit` may not leave
    states: Mapping[Route, ShellState] = NOTHING  # of the shells that are not in use now
    deepest: Mapping[Route, Route] = NOTHING  # where an earlier visit to a target had got to
    missed: frozenset[Route] = frozenset()
    machines: Mapping[str, Route | None] = NOTHING  # answers about where; None is "here"
    new_section: Place | None = None  # where staying has yet to be confirmed
    left: bool = False  # the person chose not to stay


def _get(services: Services) -> Whereabouts:
    found: Whereabouts = services.task.locals.get(KEY, Whereabouts())
    return found


def _put(services: Services, whereabouts: Whereabouts) -> None:
    services.task.locals[KEY] = whereabouts


def move(services: Services, route: Route, *, forget: bool = False) -> None:
    """Make another shell the task's. With `forget`, the state of the one that it was in is dropped."""
    task, states = services.task, dict(_get(services).states)
    current: Shell | None = task.shell
    while current is not None:
        states[current.route] = current.state
        current = current.outer
    if forget:
        del states[task.shell.route]
    shell = Shell(task.shell.task, states.get((), ShellState()))
    for depth, opener in enumerate(route, 1):
        shell = Shell(shell.task, states.get(route[:depth], ShellState()), opener, shell)
    task.shell = shell
    _put(services, _get(services)._replace(states=states))


class Visit(Boundary):
    """Ends the steps that were sent to a target by name."""

    def __init__(self, target: Route, origin: Route, floor: int, new_section: Place | None) -> None:
        self.target = target
        self.origin = origin  # this and the rest are what to go back to
        self.floor = floor
        self.new_section = new_section

    def close(self, services: Services) -> None:
        now = _get(services)
        deepest = {**now.deepest, self.target: services.task.shell.route}
        _put(services, now._replace(floor=self.floor, new_section=self.new_section, deepest=deepest))
        move(services, self.origin)


def visit(services: Services, target: Route) -> None:
    here = _get(services)
    services.stack.push(Visit(target, services.task.shell.route, here.floor, here.new_section))
    _put(services, here._replace(floor=len(target), new_section=None))
    move(services, here.deepest.get(target, target))


def beyond(services: Services, opener: ShellText) -> Route:
    """The route through this opener. `ssh $host` is a different way for each host, so its values are part of it."""
    names = [name for source in opener.parts[::2] for name in values.referred(source)]
    fixed = values.fill_command(services, opener, names)
    unfixed = [f"{name}={variable.text!r}" for name in names if (variable := values.lookup(services, name))]
    if unfixed and any(values.referred(source) for source in fixed.parts[::2]):
        fixed = ShellText((*fixed.parts[:-1], f"{fixed.parts[-1]} # {' '.join(unfixed)}"))
    return (*services.task.shell.route, fixed)


def knock(services: Services, route: Route) -> Work[None]:
    """Fail unless a shell answers there. The task stays where it is."""
    origin = services.task.shell.route
    move(services, route)
    shell = services.task.shell
    move(services, origin)
    result = yield from RunShell(ShellText.of(":"), shell, values.lent(services), shell.where, quiet=True)
    if result.failed:
        raise Failure(f"no shell answered: {result.note}", "tool", command=route[-1].render(), may_have_run=True)


def enter(services: Services, opener: ShellText) -> Work[None]:
    route = beyond(services, opener)
    yield from knock(services, route)
    _put(services, _get(services)._replace(missed=_get(services).missed - {route}, left=False))
    move(services, route)


def can_leave(services: Services) -> bool:
    return len(services.task.shell.route) > _get(services).floor


def leave(services: Services) -> Work[None]:
    shell = services.task.shell
    _step_out(services)
    yield from CloseShell(shell)


def _step_out(services: Services) -> None:
    route = services.task.shell.route
    _put(services, _get(services)._replace(missed=_get(services).missed - {route}))
    move(services, route[:-1], forget=True)


def pass_over(services: Services, commands: Iterable[Command]) -> None:
    """These commands will not run, but the steps after them were written as if they had."""
    for command in commands:
        if command.opens_shell:
            route = (*services.task.shell.route, ShellText.of(command.text))
            _put(services, _get(services)._replace(missed=_get(services).missed | {route}))
            move(services, route)
        elif command.leaves_shell and can_leave(services):
            _step_out(services)


def missed_opener(services: Services) -> str | None:
    route, missed = services.task.shell.route, _get(services).missed
    return next((opener.render() for depth, opener in enumerate(route, 1) if route[:depth] in missed), None)


def note_new_section(services: Services, heading: Place) -> None:
    _put(services, _get(services)._replace(new_section=heading if can_leave(services) else None))


def confirm_stay(services: Services) -> Work[None]:
    if (heading := _get(services).new_section) is None:
        return
    if can_leave(services):
        where = services.task.shell.where
        doubt = Doubt("stay", f"A new section begins. Stay in `{where}` for its steps?")
        reply = yield from Consent(heading, doubts=(doubt,), where=where)
        if not agreed(reply):
            # A blanket no is not a decision to run on this machine what was written for another.
            _put(services, _get(services)._replace(left=reply.by != "--assume no"))
            while can_leave(services):
                yield from leave(services)
    _put(services, _get(services)._replace(new_section=None))


def unanswered(services: Services, step: CommandStep) -> str:
    """The machine that this step is meant for, if nobody has said yet where that is."""
    name = _machine(services, step)
    return "" if name in _get(services).machines else name


def destination(services: Services, step: CommandStep, place: Place) -> Work[Route | None]:
    """Where the step goes, unless that is the shell that the task is in."""
    if step.on:
        return beyond(services, ShellText.of(step.on))
    if step.local:
        return () if services.task.shell.route else None
    if name := unanswered(services, step):
        reply = insist((yield from AskWhere(place, name, step.command)))
        route = None if reply.action == "here" else (ShellText.of(reply.text),)
        _put(services, _get(services)._replace(machines={**_get(services).machines, name: route}))
    return _get(services).machines.get(_machine(services, step))


def forget_answer(services: Services, step: CommandStep) -> None:
    """A wrong answer about where must not be final."""
    machines = {name: route for name, route in _get(services).machines.items() if name != _machine(services, step)}
    _put(services, _get(services)._replace(machines=machines))


def _machine(services: Services, step: CommandStep) -> str:
    if step.on or step.local:
        return ""
    # A jump, --from or a false condition can pass by an opener without a trace.
    stranded = step.elsewhere and not services.task.shell.route and not _get(services).left
    opens = any(command.opens_shell for command in step.commands)
    only_leaves = all(command.leaves_shell for command in step.commands)
    return step.machine or (UNNAMED if stranded and not opens and not only_leaves else "")
