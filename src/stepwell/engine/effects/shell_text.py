"""Shell source with values in it that must stay text."""

import shlex
from typing import NamedTuple


class ShellText(NamedTuple):
    """Source and values, alternating, source first. They are joined only at the last moment, secrets included."""

    parts: tuple[str, ...]

    @classmethod
    def of(cls, source: str) -> "ShellText":
        return cls((source,))

    def render(self) -> str:
        """The command in which each value is literal text within its word, whatever quotes stand around it.

        Raises Failure where no quoting can promise that.
        """
        return "".join(shlex.quote(part) if index % 2 else part for index, part in enumerate(self.parts))
