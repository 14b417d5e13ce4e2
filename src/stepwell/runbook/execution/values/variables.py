"""One set of variables for sentences and commands: the run's, then the shell's. The latest write wins."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import filterfalse
from typing import Any

from stepwell.engine.effects.people import Doubt
from stepwell.engine.effects.programs import Compute
from stepwell.engine.effects.shell import Lent, ShellState
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.entries import Work
from stepwell.engine.frames import Variable, as_text, is_longer
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.engine.text import SECRET_MARK
from stepwell.runbook.execution.values import expansions
from stepwell.runbook.program import Command

REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
COMPUTED_IN_PLACE = 2**16  # characters of an expression's values

LOST = "runbook.lost"  # names that a failed or skipped step should have set
MISSED_MOVE = "runbook.missed_move"  # the line of a change of directory or context that did not happen
BLANKED = "runbook.blanked"  # names that the author set to nothing
TEXT_ORDER = "runbook.text_order"  # of a run from a format-1 store: texts are never ordered as numbers
ENVIRONMENTS = "runbook.environments"  # by route, the names that a shell which the page opened began with
INHERITED = "environment"  # the type of a variable taken from the caller's, which never fills a placeholder


def lookup(services: Services, name: str) -> Variable | None:
    if (variable := services.variables.get(name)) is not None and not _hidden(services, name, variable):
        return variable
    own = services.task.shell.state.variables.get(name)
    return Variable(own.value, data=True) if own is not None else None


def _hidden(services: Services, name: str, variable: Variable) -> bool:
    """A remembered value must not pass for what a step failed to give, nor the caller's $PGDATA for a pod's."""
    if variable.type == INHERITED:
        return name in far_environment(services)
    return name in services.task.locals.get(LOST, ()) and variable == services.variables.memory.get(name)


def note_environment(services: Services, route: tuple[ShellText, ...], names: Iterable[str]) -> None:
    services.task.locals[ENVIRONMENTS] = {**services.task.locals.get(ENVIRONMENTS, {}), route: frozenset(names)}


def far_environment(services: Services) -> frozenset[str]:
    """The names that the task's shell has of its own, if the page opened it. Their values stay there."""
    known: Mapping[tuple[ShellText, ...], frozenset[str]] = services.task.locals.get(ENVIRONMENTS, {})
    return known.get(services.task.shell.route, frozenset())


def gather(services: Services, names: Iterable[str]) -> Work[dict[str, Any]]:
    """The values of those that are set, the caller's environment included."""
    known = {name: lookup(services, name) for name in sorted(names)}
    removed = services.task.shell.state.variables
    missing = tuple(name for name, variable in known.items() if variable is None and name not in removed)
    inherited = (yield from ReadEnvironment(missing)) if missing else {}
    return {name: variable.value for name, variable in known.items() if variable is not None} | inherited


def evaluate(services: Services, expression: str) -> Work[Any]:
    from stepwell.runbook import expressions

    known = yield from gather(services, mentioned(expression) | expressions.tested(expression))
    compute = partial(expressions.evaluate, text_order=TEXT_ORDER in services.task.locals)
    try:
        # What may take long is done off the loop, and recorded, since a time limit would fall differently in a replay.
        if _are_large_or_secret(known.values()) or expressions.is_costly(expression):
            return (yield from Compute(expression, known, compute, expressions.is_quick))
        return compute(expression, known)
    except Failure as failure:
        if any(failure.message.endswith(f" {name} is not set") for name in services.task.locals.get(LOST, ())):
            failure.message += ", since the step that sets it failed or was skipped"
        raise


def _are_large_or_secret(values: Collection[Any]) -> bool:
    if any(is_longer(value, COMPUTED_IN_PLACE) for value in values):
        return True
    texts = list(map(as_text, values))
    return sum(map(len, texts)) > COMPUTED_IN_PLACE or any(SECRET_MARK in text for text in texts)


def mentioned(expression: str) -> frozenset[str]:
    from stepwell.runbook import expressions

    try:
        return expressions.names(expression)
    except ValueError as error:
        raise Failure(f"`{expression}` is not a valid expression: {error}") from None


def referred(message: str) -> list[str]:
    return [plain or braced for plain, braced in REFERENCE.findall(message)]


def fill_message(services: Services, message: str) -> Work[str]:
    """Each $name that is set gives way to its value, in one pass: a value is never searched for more."""
    known = yield from gather(services, referred(message))
    return REFERENCE.sub(lambda found: as_text(known.get(found[1] or found[2], found[0])), message)


def fill_command(services: Services, text: ShellText, names: Iterable[str]) -> ShellText:
    """Put in the values of these variables, wherever bash is sure to come to the same word."""
    known = {name: variable.text for name in names if (variable := lookup(services, name)) is not None}
    return expansions.substituted(text, known)


def save(services: Services, name: str, value: Any) -> None:
    services.variables.set(name, value, data=True)
    found(services, (name,))


def unset(services: Services, name: str) -> None:
    """In this procedure and the sections that it stands in, but not in a caller."""
    top = services.task.frame
    for frame in top.scopes():
        if frame.depth == top.depth:
            services.variables.put(name, None, frame)


def lose(services: Services, names: Iterable[str], saved: Iterable[str] = ()) -> None:
    """A step failed or was skipped: no old value may pass for what it would have given."""
    services.task.locals[LOST] = services.task.locals.get(LOST, frozenset()).union(names)
    for name in saved:
        unset(services, name)


def found(services: Services, names: Iterable[str]) -> None:
    for key in (LOST, BLANKED):
        if services.task.locals.get(key):
            services.task.locals[key] = services.task.locals[key].difference(names)


def shared(services: Services) -> Lent:
    """The run's variables as a command sees them."""
    visible = services.variables.visible()
    for name in (*services.task.locals.get(LOST, ()), *far_environment(services)):
        if name in visible and _hidden(services, name, visible[name]):
            del visible[name]
    for name, own in services.task.shell.state.variables.items():  # an array that a fence has seen stays an array
        if name in visible and own and not isinstance(own.value, str) and own.value == visible[name].value:
            del visible[name]
    for name in [*filterfalse(str.isidentifier, visible), *filterfalse(str.isascii, visible)]:
        visible.pop(name, None)
    return Lent({name: each.value for name, each in visible.items()})


def absorb(services: Services, changes: ShellState) -> None:
    """Take in what a command did to its shell."""
    task = services.task
    task.shell = task.shell._replace(state=task.shell.state.updated(changes))
    for name, changed in changes.variables.items():
        if (ours := services.variables.get(name)) is None:
            continue
        if changed is None:
            unset(services, name)
        elif changed.value != ours.text:
            save(services, name, changed.value)


def note_success(services: Services, command: Command) -> None:
    if command.changes_context:
        services.task.locals.pop(MISSED_MOVE, None)
    found(services, command.sets)
    if blanks := [name for name in command.sets if re.search(rf"""\b{name}=(""|''|\(\))?(\s|;|$)""", command.text)]:
        services.task.locals[BLANKED] = services.task.locals.get(BLANKED, frozenset()).union(blanks)


def doubts(services: Services, command: Command, names: Iterable[str], unset_names: Iterable[str]) -> Iterator[Doubt]:
    """`rm -rf $dir/*` means something else when dir is not what the author expected."""
    if command.risk == "read":
        return
    lost, blanked = (services.task.locals.get(key, ()) for key in (LOST, BLANKED))
    for name in names:
        variable = lookup(services, name)
        if name in lost or name in unset_names:
            yield Doubt("unset", f"${name} should have been set by a step that failed, was skipped or did not run.")
        elif variable is not None and not variable.text.strip() and (command.risk == "destroy" or name not in blanked):
            yield Doubt("empty", f"${name} came out empty.")
