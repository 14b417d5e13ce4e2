"""Restoring from git what a failing command needs."""

from dataclasses import field
from typing import NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import Shell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.records import record


class Repaired(NamedTuple):
    success: bool
    account: str  # what came back and why, or why nothing did


@record
class PlanRepair(Effect[str]):
    """In words, what a repair would start from, going by the task's last output. It changes nothing."""

    shell: Shell = field(compare=False)


@record
class Repair(Effect[Repaired]):
    """A whole repair. It runs the command many times, with this shell's directory and variables."""

    touches_world = True
    command: ShellText
    shell: Shell = field(compare=False)
