"""What would go wrong in a run or mislead a reader, found without running anything. Files are the caller's business."""

from stepwell.runbook.check.findings import OFF_BY_DEFAULT, RULES, Finding
from stepwell.runbook.check.logic import Lookups, check

__all__ = ["OFF_BY_DEFAULT", "RULES", "Finding", "Lookups", "check"]
