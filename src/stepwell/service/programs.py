"""Planning and checking a file. Nothing here runs anything."""

from typing import Any

from stepwell.runbook import serial
from stepwell.runbook.program import Program
from stepwell.runtime.launch.planning import check_file, plan_code, plan_file

__all__ = ["Program", "as_json", "check_file", "plan_code", "plan_file"]


def as_json(program: Program) -> dict[str, Any]:
    """What `stepwell plan --json` prints, and `run` accepts back."""
    return serial.to_json(program)
