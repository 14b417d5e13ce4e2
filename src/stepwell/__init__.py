"""Run your runbooks like programs.

The names in `__all__` are the Python API, and every other module is internal. They are loaded on first use, since
each start of the command line comes through here.
"""

TYPE_CHECKING = False  # type checkers take it for typing's, which is slow to import

__all__ = ["Debugger", "Error", "Program", "Result", "Settings", "load", "note", "report", "resume", "run"]

if TYPE_CHECKING:
    from stepwell.frontends.api import Debugger, Error, Program, Result, Settings, load, note, report, resume, run
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'stepwell' has no attribute {name!r}")
        from stepwell.frontends import api

        return getattr(api, name)

    def __dir__():
        return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
