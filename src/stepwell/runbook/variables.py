"""The variables that each kind of step needs and sets."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from stepwell.runbook import program as model
from stepwell.runbook.analyser import Analyser
from stepwell.runbook.program import Command, Procedure, Slot, Step, walk

# Set by bash or by any login, so never asked for.
PROVIDED = (
    r"_|BASH\w*|COMP_\w+|HIST\w+|LC_\w+|XDG_\w+|SSH_(AUTH_SOCK|TTY|CLIENT|CONNECTION)|PS\d|EPOCH"
    r"(REALTIME|SECONDS)|S?RANDOM"
    r"|HOME|PATH|USER|LOGNAME|SHELL|TERM|LANG|TMPDIR|EDITOR|PAGER|PWD|OLDPWD|HOSTNAME|HOSTTYPE|OSTYPE|MACHTYPE|E?UID"
    r"|GROUPS|PPID|SECONDS|LINENO|IFS|REPLY|OPTARG|OPTIND|PIPESTATUS|FUNCNAME|DIRSTACK|SHLVL|SHELLOPTS|COLUMNS|LINES"
    r"|MAPFILE"
)


class Need(NamedTuple):
    name: str
    line: int
    how: Literal["placeholder", "example", "variable", "expression", "message"]

    @property
    def is_slot(self) -> bool:
        return self.how in ("placeholder", "example")


def input_key(name: str) -> str:
    """The form under which `--var pod_name=x` meets `<pod name>` and `<Pod-Name>`."""
    return re.sub(r"[\W_]+", "_", name).strip("_").lower() or name


def commands_of(step: Step) -> tuple[Command, ...]:
    if isinstance(step, model.OnStep):
        return (step.opener,)
    if not isinstance(step, model.CommandStep):
        return ()
    if not step.on:
        return step.commands
    return (Analyser().whole(step.on, step.line).command, *step.commands)


def expressions_of(step: Step) -> list[str]:
    if isinstance(step, model.CallStep):
        return [expression for _, expression in step.arguments]
    return [expression] if (expression := getattr(step, "expression", "")) else []


def needs(step: Step) -> Iterator[Need]:
    """What the step itself reads without having set it, leaving aside the steps nested in it."""
    own: set[str] = set()
    if isinstance(step, model.FileStep):
        yield from _of_slots((*step.path_slots, *step.slots), step.line)
    for command in commands_of(step):
        yield from _of_slots(command.slots, command.line)
        for name in command.reads:
            if name not in own and not re.fullmatch(PROVIDED, name):
                yield Need(name, command.line, "variable")
        own.update(command.sets)
    for expression in expressions_of(step):
        yield from (Need(name, step.line, "expression") for name in sorted(expression_names(expression)))
    if isinstance(step, model.ModelStep | model.RememberStep):
        named = step.about if isinstance(step, model.ModelStep) else (step.name,)
        yield from (Need(name, step.line, "expression") for name in named)
    for name in re.findall(r"(?<![\\$])\$\{?([A-Za-z_]\w*)", getattr(step, "message", "")):
        if not re.fullmatch(PROVIDED, name):
            yield Need(name, step.line, "message")


def _of_slots(slots: Sequence[Slot], line: int) -> Iterator[Need]:
    return (Need(slot.name, line, slot.kind) for slot in slots if slot.kind != "assignment")


def expression_names(expression: str) -> frozenset[str]:
    from stepwell.runbook import expressions

    try:
        return frozenset(name for name in expressions.names(expression) if not re.fullmatch(PROVIDED, name))
    except ValueError:
        return frozenset()  # it is reported where it is read


def sets(step: Step) -> list[str]:
    """What the step itself may set."""
    names = [name for command in getattr(step, "commands", ()) for name in command.sets]
    if isinstance(step, model.SetStep | model.ForEachStep):
        names.append(step.name)
    elif isinstance(step, model.ModelStep):
        names += step.extract
    elif isinstance(step, model.CodeStep):
        # Those languages are not parsed here, so whatever looks like an assignment counts.
        names += re.findall(r"\b([A-Za-z_]\w*+)\s*+(?:=(?!=)|[,}])", step.code)
        names += re.findall(r"(?:\\set |\bto=|\bfor )\s*(\w+)", step.code)
    return [*names, save] if (save := getattr(step, "save", "")) else names


def provides(step: Step) -> list[str]:
    """Those, the arguments that it gives a procedure, and what it remembers for later runs."""
    remembered = [step.name] if isinstance(step, model.RememberStep) else []
    return [*sets(step), *dict(getattr(step, "arguments", ())), *remembered]


def unmet(procedures: Sequence[Procedure]) -> Iterator[tuple[Step, Need]]:
    """Each placeholder, and each use of a variable that nothing can have set by then."""
    steps = [step for procedure in procedures for step in walk(procedure.steps)]
    in_order = not any(isinstance(step, model.CallStep | model.ForEachStep | model.AlwaysStep) for step in steps)
    early = [step for step in steps if not in_order or isinstance(step, model.RememberStep)]
    known = {name for step in early for name in provides(step)}
    for step in steps:
        yield from ((step, need) for need in needs(step) if need.is_slot or need.name not in known)
        known.update(sets(step))


def may_set_anything(step: Step) -> bool:
    return any(command.sets_unknown for command in getattr(step, "commands", ()))
