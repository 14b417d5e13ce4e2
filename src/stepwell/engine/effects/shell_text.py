"""Shell source with values in it that must stay text."""

from typing import NamedTuple

from stepwell.engine.signals import Failure


class ShellText(NamedTuple):
    """Source and values, alternating, source first. They are joined only at the last moment, secrets included."""

    parts: tuple[str, ...]
    language: str = ""  # of a console, if it is not shell

    @classmethod
    def of(cls, source: str) -> "ShellText":
        return cls((source,))

    def render(self) -> str:
        """The command in which each value is literal text within its word, whatever quotes stand around it.

        Raises Failure where no quoting can promise that.
        """
        if len(self.parts) < 2:
            return "".join(self.parts)
        from stepwell.shellsyntax.consoles import syntax  # most commands hold no value
        from stepwell.shellsyntax.quoting import Unquotable, fill

        try:
            return (syntax(self.language).fill if self.language else fill)(self.parts[::2], self.parts[1::2])
        except Unquotable as error:
            raise Failure(str(error), "variable") from None
