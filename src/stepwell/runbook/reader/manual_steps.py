"""Which of the lists that are done by hand need a prompt of their own. The others are shown as prose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.program import CommandStep, FileStep, IfStep, ManualStep, Procedure, Step, walk
from stepwell.runbook.reader.logic.steps import rebuilt

FIRST = Doubt("manual", "First do what the text above says to do by hand.")


def is_by_hand(step: Step) -> bool:
    """Whether it is a list item's, whose text is filled in with the prose."""
    return isinstance(step, ManualStep) and not step.text


def thinned(procedures: Sequence[Procedure], kept: set[int]) -> list[Procedure]:
    """A manual step is there to hold back the commands after it. `kept` has the lines of those asked for outright."""
    if all(is_by_hand(step) for each in procedures for step in walk(each.steps)):
        return list(procedures)  # a checklist
    thinner = _Thinner({each.id: each for each in procedures}, kept)
    thinner.section("main", followed=False)
    return list(thinner.procedures.values())


class _Thinner:
    """Goes through the page backwards. `followed` says that some command comes later, with no question before it."""

    def __init__(self, procedures: dict[str, Procedure], kept: set[int]) -> None:
        self.procedures = procedures
        self.kept = kept

    def section(self, name: str, followed: bool) -> bool:
        """Returns whether it holds a command."""
        procedure, acts = self.procedures[name], False
        options = [option for choice in procedure.choices if not choice.sequence for option in choice.options]
        alternatives = {section for option in options for section in option.sections}
        by_alternative = False
        for child in reversed(procedure.sections):
            is_aside = self.procedures[child].conditional  # the page's own commands do not wait on it
            holds = self.section(
                child, not is_aside and (followed or acts or (by_alternative and child not in alternatives))
            )
            by_alternative |= holds and child in alternatives
            acts |= holds and child not in alternatives and not is_aside
        steps = self._steps(procedure.steps, followed or acts or by_alternative)
        self.procedures[name] = procedure._replace(steps=steps)
        return acts or by_alternative or not all(map(is_by_hand, steps))

    def _steps(self, steps: tuple[Step, ...], followed: bool) -> tuple[Step, ...]:
        found: list[Step] = []
        for step in reversed(steps):
            if not is_by_hand(step):
                found.append(_one_question(rebuilt(step, partial(self._steps, followed=followed))))
                followed = True
            elif step.line in self.kept:
                found.append(step)
            elif found and _asks_anyway(found[-1]):
                found[-1] = replace(found[-1], doubts=tuple(dict.fromkeys((FIRST, *found[-1].doubts))))
            elif followed and not (found and is_by_hand(found[-1])):  # else it is that one's prose
                found.append(step)
        return tuple(reversed(found))


def _one_question(step: Step) -> Step:
    """A condition that is left with one step to cover is asked with it."""
    if isinstance(step, IfStep) and not step.expression and len(step.body) == 1 and not step.on_failure:
        return replace(step.body[0], doubts=(*step.doubts, *step.body[0].doubts))
    return step


def _asks_anyway(step: Step) -> bool:
    if isinstance(step, CommandStep):
        return not step.excluded and (step.risk != "read" or bool(step.doubts))
    return isinstance(step, FileStep)
