"""Long-lived shells, here and elsewhere.

A `Link` is one local bash with three streams: lines go in, and output and reports come out. A `Session` is a shell
that listens on a link: that bash itself, or a shell elsewhere, whose opener runs as one long command of the session
around it and passes the three streams on. So nesting needs nothing new, and nothing is installed on the far side.
"""

from stepwell.host.shell.shells import Shells

__all__ = ["Shells"]
