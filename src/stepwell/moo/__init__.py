"""MOO, in ToastStunt's dialect.

`syntax` reads a program and `compiler` makes a Python function of it, which works on `values` and a `world` through
`runtime` and `builtins`. Its tasks are the engine's. `server` starts them for connections, and `scripts` for runs.
`textdump` reads and writes worlds. Sockets, files and threads are in `stepwell.service.moo`.
"""

from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.stored import StoredTypes
from stepwell.engine.text import BadInput


class MooLanguage:
    def stored_types(self) -> StoredTypes:
        from stepwell.moo.scripts.stored import STORED_TYPES

        return STORED_TYPES

    def entry(self, source: Source) -> Entry:
        from stepwell.moo.scripts.script import Script  # most runs have no MOO in them

        return Script(source)


def check_syntax(source: Source) -> None:
    """Raises BadInput, with the line."""
    from stepwell.moo.builtins.catalog import BUILTINS
    from stepwell.moo.syntax import BadSyntax
    from stepwell.moo.syntax.parser import parse

    try:
        parse(source.text, BUILTINS)
    except BadSyntax as error:
        raise BadInput(error.problem, source.file, source.line + error.line - 1) from None
