"""The alert that started a run, and what became of it. All of its text comes from outside."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Any

from stepwell.history.report import wording
from stepwell.store.events import Alerted, timestamp

MOST_LABELS = 8


class Alerts:
    def __init__(self) -> None:
        self.first: Alerted | None = None
        self.resolved: float | None = None  # when the run heard of that, unless it has fired again since
        self._others: set[str] = set()  # the fingerprints of those that joined the run

    def add(self, at: float, alert: Alerted) -> None:
        self.first = self.first or alert
        if (alert.fingerprint, alert.labels) == (self.first.fingerprint, self.first.labels):
            self.resolved = at if alert.status == "resolved" else None
        else:
            self._others.add(alert.fingerprint)

    def described(self, started: float, quoted: Callable[[str], str] = wording.brief) -> str:
        """In a line, with each piece of outside text `quoted`."""
        if (alert := self.first) is None:
            return ""
        labels = [f"{name}={value}" for name, value in alert.labels.items() if name != "alertname"]
        shown = ", ".join(map(quoted, islice(labels, MOST_LABELS))) + ", …" * (len(labels) > MOST_LABELS)
        summary = alert.annotations.get("summary") or alert.annotations.get("description")
        parts = [
            quoted(alert.name) + f" ({shown})" * bool(shown) + (f": {quoted(summary)}" if summary else ""),
            alert.starts and f"firing since {_when(alert.starts, started) or quoted(alert.starts)}",
            "" if self.resolved is None else f"resolved at {wording.moment(self.resolved, started)}",
            f"{len(self._others):,} more joined this run" * bool(self._others),
        ]
        return "; ".join(filter(None, parts))

    def view(self) -> dict[str, Any] | None:
        """As JSON shows it."""
        more = {"resolved": self.resolved and timestamp(self.resolved), "joined": len(self._others)}
        return self.first and self.first._asdict() | more


def _when(text: str, started: float) -> str:
    try:
        return wording.moment(datetime.fromisoformat(text).timestamp(), started)
    except (ValueError, OverflowError):
        return ""
