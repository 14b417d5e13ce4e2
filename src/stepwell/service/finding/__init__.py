"""Finding a runbook in a folder, by words or by an alert. It loads little, since `stepwell find` must start quickly."""

from stepwell.engine.text import visible
from stepwell.service.finding.index import Index, Match

__all__ = ["Index", "Match", "visible"]
