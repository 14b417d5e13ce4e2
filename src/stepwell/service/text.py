"""How values, times and outside text are put into words."""

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.frames import as_text
from stepwell.engine.text import visible
from stepwell.history.alerts import describe_alert
from stepwell.history.moments import duration

__all__ = ["as_text", "describe_alert", "describe_effect", "duration", "visible"]
