"""A run's events as flat data, as `--json` prints them."""

from stepwell.history.stream import Event, EventStream

__all__ = ["Event", "EventStream"]
