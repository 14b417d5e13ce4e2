"""Which shell a step runs in. A step meant for elsewhere never runs here by default.

A route is the list of openers that leads to a shell; the empty one is this machine. An opener that failed or was
declined still joins the route, marked as missed, so that the steps after it run nowhere until its `exit`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from stepwell.engine.boundaries import Boundary
from stepwell.engine.effects.people import AskWhere, Consent, Doubt, Reply
from stepwell.engine.effects.shell import NOTHING, CloseShell, RunShell, Shell, ShellState
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Skip
from stepwell.engine.tasks import Task
from stepwell.runbook.execution.asking import agreed, insist
from stepwell.runbook.execution.values import variables
from stepwell.runbook.program import Command, PlacedStep

Route = tuple[ShellText, ...]

KEY = "runbook.targets"
HERE = "here"
UNNAMED = "the shell that an earlier step opens"


class Console(NamedTuple):
    """What a task knows of a console. Each number is a line of the page, or 0."""

    language: str = ""
    line: int = 0  # of its opener, unless it was opened as an answer about where
    missed: bool = False
    dialect: str = ""  # once it has been opened
    known: bool = True
    settings: tuple[ShellText, ...] = ()
    transaction: int = 0  # where the open one began
    committing: bool = False
    incomplete: int = 0  # a statement of the open transaction that failed, and was left out
    broken: str = ""  # why the page's transaction is not open
    holds: int = 0  # a statement that left something in the session which cannot be made again
    forgotten: int = 0  # the same, once the session is gone


class Targets(NamedTuple):
    """What a task knows of its shells."""

    floor: int = 0  # how much of the route an `exit` may not leave
    states: Mapping[Route, ShellState] = NOTHING  # of the shells that are not in use now
    deepest: Mapping[Route, Route] = NOTHING  # where an earlier visit to a target had got to
    missed: frozenset[Route] = frozenset()
    machines: Mapping[str, Route | None] = NOTHING  # answers about where; None is "here"
    new_section: Place | None = None  # where staying has yet to be confirmed
    left: bool = False  # the person said "here" in place of staying
    stayed: Route = ()  # the shell that the person has said this section goes on in
    began_in: Mapping[str, Route] = NOTHING  # by file and address, for the steps that did not begin on this machine
    consoles: Mapping[Route, Console] = NOTHING  # by the route of their shell, with their own opener at its end


def _get(services: Services) -> Targets:
    found: Targets = services.task.locals.get(KEY, Targets())
    return found


def _put(services: Services, state: Targets) -> None:
    services.task.locals[KEY] = state


def consoles(task: Task) -> Mapping[Route, Console]:
    found: Targets = task.locals.get(KEY, Targets())
    return found.consoles


def put_console(services: Services, route: Route, console: Console | None) -> None:
    """The one that was put last comes last."""
    others = {each: state for each, state in consoles(services.task).items() if each != route}
    _put(services, _get(services)._replace(consoles=others | {route: console} if console else others))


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

    def __init__(self, target: Route | None, origin: Route, floor: int, new_section: Place | None) -> None:
        self.target = target  # None if a later visit is not to go on from where this one ends
        self.origin = origin
        self.floor = floor
        self.new_section = new_section

    def close(self, services: Services) -> None:
        now = _get(services)
        deepest = now.deepest if self.target is None else {**now.deepest, self.target: services.task.shell.route}
        _put(services, now._replace(floor=self.floor, new_section=self.new_section, deepest=deepest))
        move(services, self.origin)


def visit(services: Services, target: Route, resumes: bool = True) -> None:
    """If it `resumes`, in the shell that the last visit there had opened and not left."""
    now = _get(services)
    services.stack.push(Visit(target if resumes else None, services.task.shell.route, now.floor, now.new_section))
    _put(services, now._replace(floor=len(target), new_section=None))
    move(services, now.deepest.get(target, target) if resumes else target)


def shell_at(services: Services, target: Route | None) -> Shell:
    """The shell that a visit would be in. The task stays where it is."""
    return services.task.shell if target is None else shell_of(services, _get(services).deepest.get(target, target))


def shell_of(services: Services, route: Route) -> Shell:
    origin = services.task.shell.route
    move(services, route)
    shell = services.task.shell
    move(services, origin)
    return shell


def where(services: Services, target: Route | None) -> str:
    return shell_at(services, target).where


def note_step(services: Services, place: Place) -> None:
    if (route := services.task.shell.route) != route_of(services, place):
        now = _get(services)
        _put(services, now._replace(began_in={**now.began_in, f"{place.file}#{place.address}": route}))


def route_of(services: Services, place: Place) -> Route:
    """The shell that the task was in when this step last began."""
    return _get(services).began_in.get(f"{place.file}#{place.address}", ())


def beyond(services: Services, opener: ShellText) -> Route:
    """The route through this opener. `ssh $host` is a different way for each host, so its values are part of it."""
    names = [name for source in opener.parts[::2] for name in variables.referred(source)]
    fixed = variables.fill_command(services, opener, names)
    unfixed = [f"{name}={variable.text!r}" for name in names if (variable := variables.lookup(services, name))]
    if unfixed and any(variables.referred(source) for source in fixed.parts[::2]):
        fixed = ShellText((*fixed.parts[:-1], f"{fixed.parts[-1]} # {' '.join(unfixed)}"))
    return (*services.task.shell.route, fixed)


def probe(services: Services, route: Route, for_consoles: bool = False) -> Work[None]:
    """Fail unless a shell answers there. The task stays where it is."""
    shell, nothing = shell_of(services, route), ShellText.of(":")
    result = yield from RunShell(
        nothing, shell, variables.shared(services), shell.where, quiet=True, for_consoles=for_consoles
    )
    if result.failed:
        raise Failure(f"no shell answered: {result.note}", "tool", command=route[-1].render(), may_have_run=True)
    variables.note_environment(services, route, result.environment)


def enter(services: Services, opener: ShellText, for_consoles: bool) -> Work[None]:
    route = beyond(services, opener)
    yield from probe(services, route, for_consoles)
    _put(services, _get(services)._replace(missed=_get(services).missed - {route}, left=False))
    move(services, route)


def can_leave(services: Services) -> bool:
    return len(services.task.shell.route) > _get(services).floor


def leave(services: Services) -> Work[None]:
    shell = services.task.shell
    _step_out(services)
    yield from CloseShell(shell)


def _step_out(services: Services) -> None:
    route, now = services.task.shell.route, _get(services)
    outside = {each: console for each, console in now.consoles.items() if each[: len(route)] != route}
    _put(services, now._replace(missed=now.missed - {route}, consoles=outside))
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
        elif command.console:
            route = (*services.task.shell.route, ShellText.of(command.text))
            put_console(services, route, Console(command.console, command.line, missed=True))


def missed_opener(services: Services) -> str | None:
    route, missed = services.task.shell.route, _get(services).missed
    return next((opener.render() for depth, opener in enumerate(route, 1) if route[:depth] in missed), None)


def note_new_section(services: Services, heading: Place) -> None:
    _put(services, _get(services)._replace(new_section=heading if can_leave(services) else None, stayed=()))


def confirm_stay(services: Services) -> Work[None]:
    """At a section's first step."""
    if (heading := _get(services).new_section) is not None and can_leave(services):
        yield from ask_stay(services, Consent(heading, where=services.task.shell.where), "A new section begins")
    if heading is not None:
        _put(services, _get(services)._replace(new_section=None))


def has_moved_on(services: Services, step: PlacedStep) -> bool:
    named = step.on or step.local or step.machine or begins_by_leaving(step)
    return step.moved_on and not named and can_leave(services) and _get(services).stayed != services.task.shell.route


def ask_stay(services: Services, question: Consent, why: str = "The page seems to have moved on") -> Work[Reply]:
    """Raises Skip unless the person says where the step belongs. Only "here" brings it to this machine."""
    shell = services.task.shell
    doubts = (Doubt("stay", f"{why}. Stay in `{shell.where}` for its steps?"), *question.doubts)
    nested = len(shell.route) > _get(services).floor + 1
    reply = yield from replace(question, doubts=doubts, nested=nested, screening=False)
    if not agreed(reply):
        raise Skip
    if reply.action == "leave":
        yield from leave(services)
    elif reply.action == "here":
        _put(services, _get(services)._replace(left=reply.by != "--assume no"))
        while can_leave(services):
            yield from leave(services)
    services.task.acted = False  # the step has yet to begin, so a detour may put it back
    _put(services, _get(services)._replace(stayed=services.task.shell.route))
    return reply


def begins_by_leaving(step: PlacedStep) -> bool:
    return any(command.leaves_shell for command in getattr(step, "commands", ())[:1])


def unanswered(services: Services, step: PlacedStep) -> str:
    """The machine that this step is meant for, if nobody has said yet where that is."""
    name = _machine(services, step)
    return "" if name in _get(services).machines else name


def ask_where(services: Services, name: str, form: Consent, console: str = "") -> Work[Reply]:
    reply = insist((yield from AskWhere(form.place, name, form.command, form.fields, form, console)))
    answer_where(services, name, HERE if reply.action == "here" else reply.text)
    return reply


def answer_where(services: Services, name: str, opener: str | None) -> None:
    """With None, it is asked again."""
    others = {each: route for each, route in _get(services).machines.items() if each != name}
    if opener is not None:
        others[name] = None if opener == HERE else (ShellText.of(opener),)
    _put(services, _get(services)._replace(machines=others))


def machines(task: Task) -> Mapping[str, Route | None]:
    found: Targets = task.locals.get(KEY, Targets())
    return found.machines


def answers(task: Task) -> dict[str, str]:
    return {name: route[0].render() if route else HERE for name, route in machines(task).items()}


def destination(services: Services, step: PlacedStep) -> Route | None:
    """Where the step goes, unless that is the shell that the task is in."""
    if step.on:
        return beyond(services, ShellText.of(step.on))
    if step.local:
        return () if services.task.shell.route else None
    return _get(services).machines.get(_machine(services, step))


def forget_answer(services: Services, step: PlacedStep) -> None:
    """A wrong answer about where must not be final."""
    answer_where(services, _machine(services, step), None)


def _machine(services: Services, step: PlacedStep) -> str:
    if step.on or step.local:
        return ""
    # A jump, --from or a false condition can pass by an opener without a trace.
    stranded = step.elsewhere and not services.task.shell.route and not _get(services).left
    commands = getattr(step, "commands", ())
    opens = any(command.opens_shell for command in commands)
    only_leaves = bool(commands) and all(command.leaves_shell for command in commands)
    return step.machine or (UNNAMED if stranded and not opens and not only_leaves else "")
