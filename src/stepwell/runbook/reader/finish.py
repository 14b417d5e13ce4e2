"""What can be settled only once every section is read: conditions, links, step ids and inputs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from stepwell.engine.effects.people import Doubt
from stepwell.runbook import program as model
from stepwell.runbook import variables
from stepwell.runbook.program import Input, Problem, Procedure, Step, walk
from stepwell.runbook.reader.logic import rebuilt
from stepwell.runbook.reader.outline import anchor_of
from stepwell.runbook.variables import input_key

OTHERWISE = "Otherwise (the condition before this does not hold)"


class Finisher:
    def __init__(self, procedures: list[Procedure], declared: tuple[Input, ...], has_logic: bool) -> None:
        self.has_logic = has_logic
        self.problems: list[Problem] = []
        self.names = {name for each in declared for name in (each.name, input_key(each.name))}
        for step in (step for procedure in procedures for step in walk(procedure.steps)):
            self.names.update(variables.sets(step), dict(getattr(step, "arguments", ())))
            if isinstance(step, model.RememberStep):
                self.names.add(step.name)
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
    steps = [step for procedure in procedures for step in walk(procedure.steps)]
    found = {input_key(each.name): each for each in declared}
    known = {step.name for step in steps if isinstance(step, model.RememberStep)}
    if any(isinstance(step, model.CallStep | model.ForEachStep | model.AlwaysStep) for step in steps):
        # Steps do not run in the order in which they are written.
        known.update(name for step in steps for name in (*variables.sets(step), *dict(getattr(step, "arguments", ()))))
    for step in steps:
        for name, line, how in variables.needs(step):
            if how == "placeholder":
                found.setdefault(input_key(name), Input(name, "placeholder", line))
            elif how == "variable" and name not in known:
                same = found.get(input_key(name))
                if not same or (same.kind != "declared" and same.name != name):
                    found.setdefault(f"${name}" if same else input_key(name), Input(name, "variable", line))
        known.update(variables.sets(step))
    return tuple(found.values())
