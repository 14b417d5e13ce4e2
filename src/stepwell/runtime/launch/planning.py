"""Any file that can be run as a Program, and the faults in its MOO or .neuro code."""

from collections.abc import Iterator
from pathlib import Path

from stepwell.runbook.program import CodeStep, Problem, Procedure, Program
from stepwell.runtime.launch.launching import BY_SUFFIX
from stepwell.runtime.launch.loading import load_runbook, load_text


def plan_file(path: Path) -> Program:
    language = BY_SUFFIX.get(path.suffix)
    return plan_code(path, language, load_text(path)) if language else load_runbook(path)


def plan_code(path: Path, language: str, text: str) -> Program:
    """A script is shown as a Program of one step."""
    code = text.rstrip("\n")
    lines = code.count("\n") + 1
    step = CodeStep(id="step_1", line=1, end_line=lines, language=language, code=code, reason=f"a {language} script")
    return Program(path.stem, (Procedure("main", path.stem, 1, (step,)),), file=str(path))


def code_problems(step: CodeStep) -> Iterator[Problem]:
    return _moo_problems(step) if step.language == "moo" else _neuro_problems(step)


def _moo_problems(step: CodeStep) -> Iterator[Problem]:
    from stepwell.moo.builtins.catalog import BUILTINS
    from stepwell.moo.syntax import BadSyntax
    from stepwell.moo.syntax.parser import parse

    try:
        parse(step.code, BUILTINS)
    except BadSyntax as error:
        yield Problem(step.line + error.line - 1, f"not valid MOO: {error.problem}", "error")


def _neuro_problems(step: CodeStep) -> Iterator[Problem]:
    """A line is expanded before it is parsed, so only a command that it names outright can be looked up."""
    from stepwell.commands.parsing import IDENTIFIER, parse, script_lines
    from stepwell.commands.registry import Registry
    from stepwell.engine.signals import Failure
    from stepwell.runtime.bridges import BRIDGES

    registry = Registry(BRIDGES)
    for line, text in script_lines(step.code, step.line):
        if IDENTIFIER.fullmatch(name := parse(text).name):
            try:
                registry.resolve(name)
            except Failure as failure:
                yield Problem(line, failure.message)
