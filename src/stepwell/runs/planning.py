"""`plan` and `check` for any file that can be run."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from shutil import which

from stepwell.runbook.check import Lookups, check
from stepwell.runbook.program import CodeStep, Problem, Procedure, Program
from stepwell.runs.languages import BY_SUFFIX
from stepwell.runs.loading import load_runbook, load_text

# For each language, what finds the problems in a script or a fence.
CODE_CHECKS: Mapping[str, Callable[[CodeStep], Iterable[Problem]]] = {}


def plan_file(path: Path) -> Program:
    language = BY_SUFFIX.get(path.suffix)
    return plan_code(path, language, load_text(path)) if language else load_runbook(path)


def plan_code(path: Path, language: str, text: str) -> Program:
    """A script is shown as a Program of one step."""
    code = text.rstrip("\n")
    lines = code.count("\n") + 1
    step = CodeStep(id="step_1", line=1, end_line=lines, language=language, code=code, reason=f"a {language} script")
    return Program(path.stem, (Procedure("main", path.stem, 1, (step,)),), file=str(path))


def check_file(path: Path) -> list[Problem]:
    lookups = Lookups(
        runbook=cache(lambda name: load_runbook(Path(name))),
        has_tool=lambda name: which(name) is not None,
        code_problems=lambda step: CODE_CHECKS[step.language](step) if step.language in CODE_CHECKS else (),
    )
    return check(plan_file(path), lookups)
