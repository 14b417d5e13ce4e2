"""What can be settled only once every section is read: conditions, links, step ids and inputs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, pairwise

from stepwell.engine.effects.people import Doubt
from stepwell.runbook import program as model
from stepwell.runbook import variables
from stepwell.runbook.program import Input, Problem, Procedure, Step, walk
from stepwell.runbook.reader.code.command_steps import reads_status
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
        return procedure._replace(steps=self._steps(procedure.steps))

    def _steps(self, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        settled = _with_statuses([each for step in steps for each in self._settled(step)])
        return tuple(rebuilt(step, self._steps) for step in settled)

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


def numbered(procedure: Procedure) -> Procedure:
    numbers = count(1)

    def each_of(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(rebuilt(step, each_of, id=f"step_{next(numbers)}") for step in steps)

    return procedure._replace(steps=each_of(procedure.steps))


def _with_statuses(steps: list[Step]) -> list[Step]:
    """A block may start by reading the status of the one before it."""
    for at, (step, following) in enumerate(pairwise(steps)):
        are_shell = all(isinstance(each, model.CommandStep) and not each.language for each in (step, following))
        if (
            are_shell
            and isinstance(step, model.CommandStep)
            and not step.on_failure
            and reads_status(variables.commands_of(following)[0])
        ):
            steps[at] = replace(step, commands=(*step.commands[:-1], step.commands[-1]._replace(status_read=True)))
    return steps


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
        yield replace(step.body[0], doubts=(*step.doubts, doubt, *step.body[0].doubts))
    elif any(not isinstance(each, model.ManualStep) or each.doubts for each in step.body):
        yield replace(step, expression="", otherwise=None, doubts=(*step.doubts, doubt))
    if step.otherwise:
        line, doubts = step.otherwise[0].line, (*step.doubts, Doubt("condition", OTHERWISE))
        yield model.IfStep(id="", line=line, end_line=step.end_line, text=OTHERWISE, doubts=doubts, body=step.otherwise)


def inputs_of(procedures: list[Procedure], declared: tuple[Input, ...]) -> tuple[Input, ...]:
    found = {(each.kind, each.name): each for each in declared}
    filled = {input_key(each.name) for each in declared}
    for _, (name, line, how) in variables.unmet(procedures):
        if (how == "placeholder" or how == "example") and input_key(name) not in filled:
            filled.add(input_key(name))
            found[how, name] = Input(name, how, line)
        elif how == "variable" and ("declared", name) not in found:
            found.setdefault(("variable", name), Input(name, "variable", line))
    return tuple(found.values())
