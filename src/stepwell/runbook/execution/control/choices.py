"""Asking which of a choice's alternatives to take."""

from collections.abc import Sequence

from stepwell.engine.effects.people import Alternative, Choose
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.runbook.execution.asking import agreed
from stepwell.runbook.execution.book import Scope
from stepwell.runbook.program import ChoiceStep, Option

GROUPS = "runbook.groups"  # the titles that were picked for each group of linked choices
LONGEST_SUMMARY = 200


def choose(
    services: Services, scope: Scope, choice: ChoiceStep, options: Sequence[Option]
) -> Work[tuple[list[Option], bool]]:
    """Those that are picked, in the page's order, and whether that is "all, in order"."""
    earlier = services.task.locals.get(GROUPS, {}).get(_group(scope, choice), ())
    if same := [option for option in options if option.title in earlier]:
        services.output.remark(f"{', '.join(option.title for option in same)}, as chosen before.")
        return same, False
    offered = [Alternative(str(n), each.title, each.line, _summary(scope, each)) for n, each in enumerate(options, 1)]
    reply = yield from Choose(scope.place(choice), tuple(offered), choice.reason, choice.sequence)
    keys = [each.key for each in offered] if reply.action == "all" else (reply.values or {}) if agreed(reply) else ()
    picked = [option for option, each in zip(options, offered, strict=True) if each.key in keys]
    remember(services, scope, choice, picked)
    return picked, reply.action == "all"


def remember(services: Services, scope: Scope, choice: ChoiceStep, picked: Sequence[Option]) -> None:
    if choice.group:
        titles = [option.title for option in picked]
        services.task.locals[GROUPS] = services.task.locals.get(GROUPS, {}) | {_group(scope, choice): titles}


def _group(scope: Scope, choice: ChoiceStep) -> str:
    return f"{scope.book.path}#{choice.group}"


def _summary(scope: Scope, option: Option) -> str:
    own = option.body[0].prose if option.body else option.prose
    text = scope.book.scopes[option.sections[0]].opening.prose if option.sections else own
    return " ".join(text.strip().partition("\n\n")[0].split())[:LONGEST_SUMMARY]
