"""An alert in words."""

from stepwell.store.events import Alerted

LONGEST_LINE = 500


def describe_alert(alert: Alerted) -> list[str]:
    """A heading, and then its summary and its labels. Each is one line, but is otherwise as hostile as the alert."""
    summary = alert.annotations.get("summary") or alert.annotations.get("description", "")
    labels = " ".join(f"{name}={value}" for name, value in sorted(alert.labels.items()) if name != "alertname")
    lines = (f"{alert.name or 'An alert'} is {alert.status}", summary, labels)
    return [" ".join(line.split())[:LONGEST_LINE] for line in lines if line.strip()]
