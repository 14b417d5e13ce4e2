"""How values, times and outside text are put into words."""

from stepwell.engine.frames import as_text
from stepwell.engine.text import visible

__all__ = ["as_text", "visible"]
