"""What passes between the three stages: clues, plans and results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ErrorClue:
    """Evidence of one kind of error, found in a command's output."""

    clue_type: str
    confidence: float
    context: Mapping[str, str]
    source_line: str


@dataclass(frozen=True)
class RepairPlan:
    """A proposed repair of one file. Lower priorities go first.

    `target_file` is relative to the repository's root. `params["pieces"]` lists the ids of the pieces to restore;
    `restore_full` and `restore_permissions` need none.
    """

    plan_type: str
    priority: int
    target_file: str
    action: str
    params: Mapping[str, Any] = field(default_factory=dict)
    reason: str = ""
    clue_source: ErrorClue | None = None


@dataclass(frozen=True)
class RepairResult:
    success: bool
    plans_attempted: list[RepairPlan]
    files_modified: list[str]
    error_message: str | None = None
