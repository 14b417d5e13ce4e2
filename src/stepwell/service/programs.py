"""Planning a file. Nothing here runs anything."""

from typing import Any

from stepwell.runbook import program as model
from stepwell.runbook import serial
from stepwell.runbook.analysis import optional_sections, steps_of
from stepwell.runbook.program import Input, Procedure, Program, Slot, Step
from stepwell.runtime.launch.planning import plan_code, plan_file

__all__ = [
    "Input", "Procedure", "Program", "Slot", "Step", "as_json", "model", "optional_sections", "plan_code",
    "plan_file", "steps_of",
]  # fmt: skip


def as_json(program: Program) -> dict[str, Any]:
    """What `stepwell plan --json` prints, and `run` accepts back."""
    return serial.to_json(program)
