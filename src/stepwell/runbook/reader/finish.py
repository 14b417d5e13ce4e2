"""What can be settled only once every section is read: conditions, links, step ids and inputs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from stepwell.engine.effects.people import Doubt
from stepwell.runbook import program as model
from stepwell.runbook import variables
from stepwell.runbook.program import Input, Problem, Procedure, Step, walk
from stepwell.runbook.reader.logic.steps import rebuilt
from stepwell.runbook.reader.outline import anchor_of
from stepwell.runbook.variables import input_key

OTHERWISE = "Otherwise (the condition before this does not hold)"


class Finisher:
    def __init__(self, procedures: list[Procedure], declared: tuple[Input, ...], has_logic: bool) -> None:
        self.has_logic = has_logic
        self.problems: list[Problem] = []
        self.names = {each.name for each in declared}
        for step in (step for procedure in procedures for step in walk(procedure.steps)):
            self.names.update(variables.provides(step))
        self.links = {anchor_of(each.title): each.id for each in reversed(procedures)}
        self.links |= {each.anchor.lower(): each.id for each in procedures}
        self.links = {each.id: each.id for each in procedures} | self.links

    def finished(self, procedure: Procedure) -> Procedure:
        numbers = count(1)

        def numbered(steps: tuple[Step, ...]) -> tuple[Step, ...]:
            settled = (each for step in steps for each in self._settled(step))
            return tuple(rebuilt(step, numbered, id=f"step_{next(numbers)}") for step in settled)

        return procedure._replace(steps=numbered(procedure.steps))

    def _settled(self, step: Step) -> Iterator[Step]:
        if isinstance(step, model.IfStep) and step.expression and not self._is_logic(step):
            yield from _as_questions(step)
            return
        for expression in variables.expressions_of(step):
            if fault := _fault(expression):
                self.problems.append(Problem(step.line, f"`{expression}` is not a valid expression: {fault}", "error"))
        if isinstance(step, model.CallStep) and not step.file:
            if target := self.links.get(step.procedure.lower()):
                step = replace(step, procedure=target)
            else:
                self.problems.append(Problem(step.line, f"broken link: there is no section #{step.procedure}", "error"))
        yield step

    def _is_logic(self, step: model.IfStep) -> bool:
        expression = step.expression
        is_test = bool(re.search(r"[<>=(]|\b(?:in|not|and|or)\b", expression))
        if fault := _fault(expression):
            is_ours = self.has_logic or not self.names.isdisjoint(re.findall(r"\w+", expression))
            cause = f"`{expression}` is not a valid expression ({fault})" if is_ours else ""
        elif unknown := sorted((names := variables.expression_names(expression)) - self.names):
            cause = f"nothing sets or declares {unknown[0]}" if self.has_logic or is_test else ""
        else:
            return bool(names) or is_test or self.has_logic
        if cause:
            self.problems.append(Problem(step.line, f"{cause}, so this If is read as prose and becomes a question"))
        return False


def _fault(expression: str) -> str:
    from stepwell.runbook import expressions

    try:
        expressions.names(expression)
    except ValueError as error:
        return str(error)
    return ""


def _as_questions(step: model.IfStep) -> Iterator[Step]:
    """Declining the If must not run its Otherwise unasked, so that is a question of its own."""
    doubt = Doubt("condition", step.text)
    if len(step.body) == 1 and isinstance(step.body[0], model.CommandStep) and not step.on_failure:
        yield replace(step.body[0], doubts=(*step.doubts, doubt, *step.body[0].doubts), prose=step.prose)
    elif any(not isinstance(each, model.ManualStep) for each in step.body):
        yield replace(step, expression="", otherwise=None, doubts=(*step.doubts, doubt))
    if step.otherwise:
        line, doubts = step.otherwise[0].line, (*step.doubts, Doubt("condition", OTHERWISE))
        yield model.IfStep(id="", line=line, end_line=step.end_line, text=OTHERWISE, doubts=doubts, body=step.otherwise)


def inputs_of(procedures: list[Procedure], declared: tuple[Input, ...]) -> tuple[Input, ...]:
    found = {(each.kind, each.name): each for each in declared}
    filled = {input_key(each.name) for each in declared}
    for _, (name, line, how) in variables.unmet(procedures):
        if how == "placeholder" and input_key(name) not in filled:
            filled.add(input_key(name))
            found["placeholder", name] = Input(name, "placeholder", line)
        elif how == "variable" and ("declared", name) not in found:
            found.setdefault(("variable", name), Input(name, "variable", line))
    return tuple(found.values())
