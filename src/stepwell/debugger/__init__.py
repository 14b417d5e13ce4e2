"""The one debugger. The terminal, the REST API, the page and editors all call it, and all show its state view."""

from stepwell.debugger.debugger import Debugger
from stepwell.debugger.stopped import Refused

__all__ = ["Debugger", "Refused"]
