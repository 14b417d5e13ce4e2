"""The Python API. Its names are public as those of `stepwell` itself, and are kept for good."""

from stepwell.frontends.api.debugger import Debugger
from stepwell.frontends.api.errors import Error
from stepwell.frontends.api.programs import Program, load
from stepwell.frontends.api.running import Result, note, report, resume, run
from stepwell.frontends.api.settings import Settings

__all__ = ["Debugger", "Error", "Program", "Result", "Settings", "load", "note", "report", "resume", "run"]
