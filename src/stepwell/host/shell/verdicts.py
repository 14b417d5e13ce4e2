"""Whether a command failed, which its status alone does not say."""

import re
from typing import NamedTuple

from stepwell.engine.effects.shell import ShellResult

BROKEN_PIPE = 141
SUSPENDED = 148
GREPS = frozenset({"grep", "egrep", "fgrep", "zgrep", "zegrep", "zfgrep", "bzgrep", "xzgrep"})
TEST_THEN = re.compile(
    r"(?:^|[;&|({]|\b(?:then|do|else) )[ \t]*"
    r"(?:\[\[?|\(\(|!|test|[efz]?grep|pgrep|which|type|command -v)[ (][^;&\n]{0,2000}(?:&[\d>][^;&\n]{0,200})?&&",
    re.MULTILINE,
)
NO_MATCH = "grep matched nothing"


class Outcome(NamedTuple):
    """As a prelude reports it."""

    #: "end" if it ran to its end, "exit", "restart", "error" if a part failed, "cut" if the shell dropped the rest
    how: str
    status: int
    stages: tuple[int, ...] = ()  # of the last pipeline that ran
    forgiven: str = "-"  # "grep" or "pipe", if the shell went on after one

    @classmethod
    def parse(cls, text: str) -> "Outcome":
        forgiven, how, status, *stages = text.split()
        return cls(how, int(status) % 256, tuple(map(int, stages)), forgiven)


def judge(outcome: Outcome, command: str, pipeline: tuple[str, ...], moved: bool) -> ShellResult:
    """`moved` says whether the directory changed."""
    how, status, stages, forgiven = outcome
    if how in ("exit", "cut"):  # only `return` cuts a command short with status 0
        return ShellResult(status, failed=status != 0, exited=how == "exit" or status == 0)
    if status == SUSPENDED:
        return ShellResult(status, True, "it was suspended, and is now a stopped job")
    if pipeline and not stages:  # a plain sh knows only the last stage
        return _judge_stages(pipeline[-1:], (status,))
    # Had the last pipeline of `a && b` run and failed, the shell would have said so. These stages are not its own.
    fell_short = how == "end" and status != 0 and forgiven == "-" and "&&" in command
    if pipeline and len(pipeline) == len(stages) and (how == "error" or status == stages[-1]) and not fell_short:
        return _judge_stages(pipeline, stages)
    excused = forgiven != "-" or status == BROKEN_PIPE or _is_false_condition(command, status, moved)
    failed = how == "error" or (status != 0 and not excused)
    return ShellResult(status, failed, NO_MATCH if forgiven == "grep" and not failed else "")


def _judge_stages(pipeline: tuple[str, ...], stages: tuple[int, ...]) -> ShellResult:
    note = ""
    for number, (program, status) in enumerate(zip(pipeline, stages, strict=True), 1):
        if status == 1 and program.rpartition("/")[2] in GREPS:
            note = NO_MATCH
        elif status not in (0, BROKEN_PIPE):
            which = f"stage {number} of the pipeline{f' ({program})' if program else ''} failed"
            return ShellResult(status, True, which if len(stages) > 1 else "")
    return ShellResult(stages[-1], note=note)


def _is_false_condition(command: str, status: int, moved: bool) -> bool:
    """`[ -f x ] && b` is how people write "if". `build && deploy` is not, nor is a `cd` that went nowhere."""
    if status != 1 or not TEST_THEN.search(command):
        return False
    return moved or not re.match(r"\s*(cd|pushd)\s", command)
