"""What every language's resolver reports."""

import enum
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from stepwell.boil.analysis.sources import Codebase


class Place(NamedTuple):
    """A row of a file, or with no row the file itself."""

    path: str
    row: int | None = None


class Kind(enum.Enum):
    NAME = enum.auto()  # the name is undefined in this file unless one of the targets is there
    LINK = enum.auto()  # the targets are what an import, an attribute or the linker leads to
    OPTIONAL = enum.auto()  # a link, in code that is ready for it to fail
    MEMBER = enum.auto()  # a member of an object of unknown type: there are no targets, only the name
    PREFIX = enum.auto()  # any member whose name starts so, as in getattr(self, "visit_" + kind)


class Reference(NamedTuple):
    """One use of a name."""

    kind: Kind
    row: int
    name: str
    targets: Sequence[Place] = ()


class Resolver:
    """Finds the references in one language's files. `opened` holds the files that the command reads."""

    def __init__(self, codebase: Codebase, opened: Collection[str]) -> None:
        self._codebase, self._opened = codebase, opened

    def references(self, path: str) -> Iterable[Reference]:
        raise NotImplementedError
