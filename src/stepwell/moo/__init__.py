"""MOO, in ToastStunt's dialect.

`syntax` reads a program and `compiler` makes a Python generator of it, which works on `values` and a `world` through
`runtime` and `builtins`. Its tasks are the engine's. `server` starts them for connections, and `scripts` for runs.
"""

from stepwell.engine.entries import Entry
from stepwell.engine.places import Source


class MooLanguage:
    def entry(self, source: Source) -> Entry:
        from stepwell.moo.scripts.script import Script  # most runs have no MOO in them

        return Script(source)
