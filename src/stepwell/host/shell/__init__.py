"""Long-lived shells, here and elsewhere.

A `Link` is one local bash with three streams: lines go in, and output and reports come out. A `Session` is a shell
that listens on a link: that bash itself, or a shell on a target (`remote`), whose opener runs as one long command of
the session around it. So nesting needs nothing new. `terminal` joins a command to the person's keyboard and screen.
"""

from stepwell.host.shell.shells import Shells

__all__ = ["Shells"]
