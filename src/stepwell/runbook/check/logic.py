"""A Program's own faults: its variables, its calls, and the steps and programs that it cannot get to."""

import re
from collections.abc import Callable, Iterable, Iterator
from posixpath import dirname, join, normpath
from typing import NamedTuple

from stepwell.engine.text import BadInput
from stepwell.runbook import program as model
from stepwell.runbook import variables
from stepwell.runbook.analysis import locate, optional_sections, steps_of
from stepwell.runbook.check import programs
from stepwell.runbook.check.findings import Finding
from stepwell.runbook.program import Problem, Procedure, Program, Step, walk
from stepwell.runbook.reader.markup.attributes import is_typo

MOST_COMPARED = 1000  # names, with one that may be misspelt


class Lookups(NamedTuple):
    """The world outside the Program."""

    runbook: Callable[[str], Program]  # by path; raises BadInput
    has_tool: Callable[[str], bool] | None = None
    has_script: Callable[[str], bool] = lambda path: True
    code_problems: Callable[[model.CodeStep], Iterable[Problem]] = lambda step: ()


def check(program: Program, lookups: Lookups) -> list[Finding]:
    steps = (step for _, step in steps_of(program) if isinstance(step, model.CodeStep))
    problems = (*program.problems, *(problem for step in steps for problem in lookups.code_problems(step)))
    found = {Finding(line, message, _rule_of(message), severity) for line, message, severity in problems}
    found.update(
        _undefined(program), _out_of_scope(program), _broken_calls(program, lookups), _Reach(program).findings()
    )
    for line, name in programs.scripts(program):
        if not lookups.has_script(name):
            found.add(Finding(line, f"there is no script {name}", "missing-script", subject=name))
    if has_tool := lookups.has_tool:
        missing = (each for each in programs.tools(program) if not has_tool(each.name))
        found.update(Finding(line, f"{name} is not installed", "missing-tool", subject=name) for line, name in missing)
    return sorted(found)


def _rule_of(problem: str) -> str:
    if problem.startswith("broken link"):
        return "dead-anchor"
    # A bracket among a command's words is as a rule the page's own notation: `ceph zap (optional --force)`.
    return (
        "not-a-command" if re.match(r"this is tagged as shell|not valid shell: unexpected `\(", problem) else "syntax"
    )


def _undefined(program: Program) -> Iterator[Finding]:
    """A command's variable that nothing sets is an input, which the run asks for, unless it looks like a slip."""
    steps = [step for _, step in steps_of(program)]
    settable = {name for step in steps for name in variables.provides(step)}
    declared = {each.name for each in program.inputs if each.kind == "declared"}
    unmet = list(variables.unmet(program.procedures))
    inputs = {need.name for _, need in unmet if need.is_slot or need.how == "variable"}
    sourced = min((step.line for step in steps if variables.may_set_anything(step)), default=None)
    set_beside: dict[int, frozenset[str]] = {}
    for own in (list(walk(procedure.steps)) for procedure in program.procedures):
        set_beside |= dict.fromkeys(map(id, own), frozenset(name for step in own for name in _sets_afresh(step)))
    seen, known = set(declared), sorted(settable | declared)[:MOST_COMPARED]
    for step, need in unmet:
        name, line, how = need
        may_be_there = getattr(step, "elsewhere", False) or (sourced is not None and sourced <= line)
        if need.is_slot or name in seen or may_be_there:
            continue
        seen.add(name)
        if name in settable:
            if how == "variable" and name not in set_beside[id(step)]:  # another section has its own way to get it
                continue
            message = f"the variable {name} is used before it is set"
        elif meant := next((each for each in known if _is_slip(name, each)), None):
            message = f"undefined variable {name}; did you mean {meant}?"
        elif how != "variable" and name not in inputs:
            message = f"undefined variable {name}; set it, or declare it under inputs in the front matter"
        else:
            continue
        yield Finding(line, message, "undefined-variable", subject=name)


def _sets_afresh(step: Step) -> set[str]:
    """`ENV=${ENV}` and `export NS=${NS:-default}` take the person's value."""
    kept = (
        name
        for command in variables.commands_of(step)
        for name in command.sets
        if re.search(rf"\$\{{?{re.escape(name)}\b", command.text)
    )
    return set(variables.sets(step)).difference(kept)


def _is_slip(name: str, meant: str) -> bool:
    """NODE1 and NODE2, or POD and PODS, are different things."""
    one, other = (re.sub(r"\d|s$", "", each.lower()) for each in (name, meant))
    return name.lower() == meant.lower() or (len(one) > 3 and is_typo(one, other))


def _out_of_scope(program: Program) -> Iterator[Finding]:
    """A called section's variables are its own, so a section that runs in its turn cannot see them."""
    procedures = {each.id: each for each in program.procedures}
    in_turn, waiting = {}, [program.procedures[0]]
    while waiting:
        procedure = waiting.pop()
        in_turn[procedure.id] = procedure
        waiting += [procedures[name] for name in procedure.sections if procedures[name].in_turn]
    shared, private = {each.name for each in program.inputs}, {}
    for procedure, step in steps_of(program):
        shared.update(name for command in variables.commands_of(step) for name in command.sets)
        if procedure.id in in_turn or isinstance(step, model.RememberStep):
            shared.update(variables.provides(step))
        else:
            private.update(dict.fromkeys(variables.sets(step), procedure.title))
    for step in (step for procedure in in_turn.values() for step in walk(procedure.steps)):
        for name, line, how in variables.needs(step) if private else ():
            if how not in ("placeholder", "example") and name in private and name not in shared:
                message = f'undefined variable {name}: it belongs to "{private[name]}"; Return it from there'
                yield Finding(line, message, "undefined-variable", subject=name)


def _broken_calls(program: Program, lookups: Lookups) -> Iterator[Finding]:
    reported = {problem.line for problem in program.problems if problem.severity == "error"}
    for _, step in steps_of(program):
        if not isinstance(step, model.CallStep) or step.line in reported:
            continue
        try:
            callee = lookups.runbook(normpath(join(dirname(program.file), step.file))) if step.file else program
            locate(callee, step.procedure)
        except BadInput as error:
            yield Finding(step.line, f"broken link: {error}", "dead-link", "error", step.file)
            continue
        if step.file and (fault := next((each for each in callee.problems if each.severity == "error"), None)):
            message = f"{callee.file} cannot run: line {fault.line}: {fault.message}"
            yield Finding(step.line, message, "dead-link", "error", step.file)


class _Reach:
    """Finds the first of each stretch of steps that no run can get to."""

    def __init__(self, program: Program) -> None:
        self.procedures = {each.id: each for each in program.procedures}
        self.called = {step.procedure for _, step in steps_of(program) if isinstance(step, model.CallStep)}
        self.found: list[Finding] = []

    def findings(self) -> list[Finding]:
        nested = {name for each in self.procedures.values() for name in each.sections}
        for procedure in self.procedures.values():
            if procedure.id not in nested:
                self._procedure(procedure)
        return self.found

    def _report(self, steps: Iterable[Step], end: model.EndStep) -> None:
        if step := next(iter(steps), None):
            message = f"unreachable step: it comes after the {end.how} at line {end.line}"
            self.found.append(Finding(step.line, message, "unreachable-step"))

    def _procedure(self, procedure: Procedure) -> model.EndStep | None:
        """The step at which it is sure to end, if any."""
        end = self._block(tuple(step for step in procedure.steps if not isinstance(step, model.AlwaysStep)))
        for step in procedure.steps:
            if isinstance(step, model.AlwaysStep):
                self._block(step.body)
        chosen = optional_sections(procedure)
        for section in map(self.procedures.__getitem__, procedure.sections):
            if end and section.id not in self.called:
                self._report(self._family(section), end)
                continue
            inner = self._procedure(section)
            is_sure = section.in_turn and not section.conditional and section.id not in chosen
            if not end and inner and inner.how != "return" and is_sure:
                end = inner
        return end

    def _family(self, procedure: Procedure) -> Iterator[Step]:
        yield from procedure.steps
        for name in procedure.sections:
            yield from self._family(self.procedures[name]) if name not in self.called else ()

    def _block(self, steps: tuple[Step, ...]) -> model.EndStep | None:
        for index, step in enumerate(steps):
            ends = [self._block(block) for block in step.blocks()]
            end = step if isinstance(step, model.EndStep) else None
            if isinstance(step, model.IfStep) and step.otherwise is not None and ends[0] and ends[1]:
                end = ends[0] if ends[0].how == "return" else ends[1]
            if end and not step.doubts and not step.on_failure:
                self._report(steps[index + 1 :], end)
                return end
        return None
