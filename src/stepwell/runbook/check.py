"""What would go wrong in a run, found without running anything."""

import re
from collections.abc import Callable, Iterable, Iterator
from posixpath import dirname, join, normpath
from typing import NamedTuple

from stepwell.engine.text import BadInput
from stepwell.runbook import program as model
from stepwell.runbook import variables
from stepwell.runbook.analyser import Analyser
from stepwell.runbook.analysis import locate, optional_sections, steps_of
from stepwell.runbook.program import Problem, Procedure, Program, Step, walk

BUILTINS = """
. : [ alias bg bind break builtin caller cd command compgen complete continue coproc declare dirs disown echo enable
eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd
read readarray readonly return set shift shopt source suspend test time times trap true type typeset ulimit umask
unalias unset wait
"""


class Lookups(NamedTuple):
    """The world outside the Program."""

    runbook: Callable[[str], Program]  # by path; raises BadInput
    has_tool: Callable[[str], bool]
    code_problems: Callable[[model.CodeStep], Iterable[Problem]] = lambda step: ()


def check(program: Program, lookups: Lookups) -> list[Problem]:
    found = {
        *program.problems,
        *_undefined(program),
        *_out_of_scope(program),
        *_broken_calls(program, lookups),
        *_Reach(program).problems(),
        *_missing_tools(program, lookups),
    }
    for _, step in steps_of(program):
        found.update(lookups.code_problems(step) if isinstance(step, model.CodeStep) else ())
    return sorted(found)


def _undefined(program: Program) -> Iterator[Problem]:
    steps = [step for _, step in steps_of(program)]
    settable = {name for step in steps for name in variables.provides(step)}
    seen = {each.name for each in program.inputs if each.kind == "declared"}
    sourced = min((step.line for step in steps if variables.may_set_anything(step)), default=None)
    for step, (name, line, how) in variables.unmet(program.procedures):
        may_be_there = getattr(step, "elsewhere", False) or (sourced is not None and sourced <= line)
        if how in ("placeholder", "example") or name in seen or may_be_there:
            continue
        seen.add(name)
        if name in settable:
            yield Problem(line, f"the variable {name} is used before it is set")
        else:
            yield Problem(line, f"undefined variable {name}; {_advice(name, settable | seen)}")


def _advice(name: str, names: set[str]) -> str:
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in sorted(names - {name})[:1000]}
    close = get_close_matches(name.lower(), spellings, 1, 0.75)
    return f"did you mean {spellings[close[0]]}?" if close else "set it, or declare it under inputs in the front matter"


def _out_of_scope(program: Program) -> Iterator[Problem]:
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
                yield Problem(line, f'undefined variable {name}: it belongs to "{private[name]}"; Return it from there')


def _broken_calls(program: Program, lookups: Lookups) -> Iterator[Problem]:
    reported = {problem.line for problem in program.problems if problem.severity == "error"}
    for _, step in steps_of(program):
        if not isinstance(step, model.CallStep) or step.line in reported:
            continue
        try:
            callee = lookups.runbook(normpath(join(dirname(program.file), step.file))) if step.file else program
            locate(callee, step.procedure)
        except BadInput as error:
            yield Problem(step.line, f"broken link: {error}", "error")
            continue
        if step.file and (fault := next((each for each in callee.problems if each.severity == "error"), None)):
            yield Problem(step.line, f"{callee.file} cannot run: line {fault.line}: {fault.message}", "error")


class _Reach:
    """Finds the first of each stretch of steps that no run can get to."""

    def __init__(self, program: Program) -> None:
        self.procedures = {each.id: each for each in program.procedures}
        self.called = {step.procedure for _, step in steps_of(program) if isinstance(step, model.CallStep)}
        self.found: list[Problem] = []

    def problems(self) -> list[Problem]:
        nested = {name for each in self.procedures.values() for name in each.sections}
        for procedure in self.procedures.values():
            if procedure.id not in nested:
                self._procedure(procedure)
        return self.found

    def _report(self, steps: Iterable[Step], end: model.EndStep) -> None:
        if step := next(iter(steps), None):
            self.found.append(Problem(step.line, f"unreachable step: it comes after the {end.how} at line {end.line}"))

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


def _missing_tools(program: Program, lookups: Lookups) -> Iterator[Problem]:
    analyser, accounted = Analyser(), set(BUILTINS.split())
    for _, step in steps_of(program):
        for line, text, programs in _programs(step, analyser):
            # The runbook may look for a tool, install it or define it, before it uses it.
            if re.search(r"\b(?:command -v|which|type|hash|install|alias)\b", text):
                accounted.update(re.findall(r"[\w.+-]+", text)[1:])
            accounted.update(analyser.functions.keys() & set(programs))
            for name in programs:
                if name not in accounted and re.fullmatch(r"(?:/[\w/.+-]*/)?\w[\w.+-]*", name):
                    accounted.add(name)
                    if not lookups.has_tool(name):
                        yield Problem(line, f"{name} is not installed")


def _programs(step: Step, analyser: Analyser) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """What the step starts on this machine."""
    commands = variables.commands_of(step)
    if isinstance(step, model.CommandStep):
        if step.language or step.reason.startswith("not valid shell"):
            return
        if step.on:
            commands = commands[:1]
        elif step.elsewhere:
            opener = next((at for at, each in enumerate(commands) if each.opens_shell), -1)
            commands = () if step.machine else commands[: opener + 1]
        elif step.interpreter:
            yield step.line, "", tuple(step.interpreter.split()[:1])
            return
    for command in commands:
        yield command.line, command.text, analyser.whole(command.text).programs
