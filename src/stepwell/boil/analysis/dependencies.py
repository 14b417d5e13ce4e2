"""The pieces that must come back together, so that a repair leaves no reference dangling.

Restored code needs all that it refers to, whether or not the command runs it. Code that survived needs the names that
would be undefined in its own file, and whatever it reaches in the lines that the command runs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.references import RESOLVERS
from stepwell.boil.analysis.references.resolver import Kind, Place, Reference
from stepwell.boil.analysis.sources import Codebase
from stepwell.boil.deletions.pieces import FILE, Piece, Reasons, Selection, in_order

_CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__", "constructor"})


class Dependencies:
    """A graph over the pieces. `roots` are those that surviving code needs."""

    def __init__(self, codebase: Codebase, trace: Trace) -> None:
        self._codebase, self._damage, self._trace = codebase, codebase.damage, trace
        pieces = in_order(self._damage.everything)
        self.roots: Reasons = {}
        self.on_behalf_of: dict[Piece, str] = {}  # needed by a surviving file, if what is around them comes back
        self._needs: dict[Piece, dict[Piece, None]] = {piece: {} for piece in pieces}
        self._calls: dict[Piece, set[str]] = {piece: set() for piece in pieces}  # members, of unknown classes
        self._members: dict[str, list[Piece]] = defaultdict(list)
        self._files = {piece.path: piece for piece in pieces if piece.kind == FILE}
        self._link_definitions(pieces)
        self._link_references()
        self._needed_by: dict[Piece, list[Piece]] = defaultdict(list)
        for piece in pieces:
            for other in self.needs(piece):
                self._needed_by[other].append(piece)

    def needs(self, piece: Piece) -> Iterator[Piece]:
        """What `piece` refers to, and what it stands in. A member of an unknown class counts only with that class."""
        yield from self._needs[piece]
        yield from (member for name in sorted(self._calls[piece]) for member in self._members[name])

    def close(self, pieces: Iterable[Piece]) -> Selection:
        """`pieces` and the roots, with all that they need."""
        found: set[Piece] = set()
        called: set[str] = set()
        pending = [*self.roots, *pieces]
        while pending:
            while pending:
                if (piece := pending.pop()) not in found:
                    found.add(piece)
                    pending += self._needs[piece]
                    called |= self._calls[piece]
            members = (member for name in called for member in self._members[name])
            pending = [one for one in members if one not in found and (one.parent is None or one.parent in found)]
            pending = pending or list(self._damage.complete(found) - found)
        return frozenset(found)

    def dependents(self, pieces: Iterable[Piece], among: Selection) -> Selection:
        """`pieces`, and all in `among` that cannot stay without them."""
        found: set[Piece] = set()
        pending = [piece for piece in pieces if piece in among]
        while pending:
            calls = []
            while pending:
                if (piece := pending.pop()) not in found:
                    found.add(piece)
                    for user in among.intersection(self._needed_by[piece]):
                        if piece in self._needs[user]:
                            pending.append(user)
                        else:
                            calls.append((user, piece))
            # A call of an unknown class's member does not hold on to a class that is going.
            pending = [user for user, member in calls if member.parent not in found]
        return frozenset(found)

    def _link_definitions(self, pieces: list[Piece]) -> None:
        variants: dict[tuple[object, ...], Piece] = {}
        for piece in pieces:
            if piece.parent:
                self._needs[piece][piece.parent] = None
            if not (found := piece.definition) or found.kind == "import":
                continue
            if piece.parent and not _CONSTRUCTORS.isdisjoint(found.names):
                self._needs[piece.parent][piece] = None
            if found.kind == "method":
                self._members[found.names[0]].append(piece)
            # A getter and its setter, or the two sides of an #ifdef, are one definition to those who use it.
            first = variants.setdefault((piece.path, piece.label, piece.parent), piece)
            if first is not piece and found.kind != "impl":
                self._needs[piece][first] = self._needs[first][piece] = None

    def _link_references(self) -> None:
        sources = {
            path: source
            for path, source in self._codebase.affected.items()
            if path in self._damage.files or self._is_read(path) or source.language.shares_names
        }
        languages = {source.language.name for source in sources.values()}
        resolvers = {name: RESOLVERS[name](self._codebase, self._trace.opened) for name in languages}
        for path, source in sources.items():
            for reference in resolvers[source.language.name].references(path):
                if user := source.owner(reference.row):
                    self._link(user, reference)
                else:
                    self._link_survivor(path, reference)

    def _link(self, user: Piece, reference: Reference) -> None:
        self._calls[user].update(self._member_names(reference))
        self._needs[user] |= dict.fromkeys(piece for piece in self._missing(reference) if piece is not user)

    def _link_survivor(self, path: str, reference: Reference) -> None:
        """A header or a class that comes back must serve the surviving code, even where that does not run."""
        kind, missing = reference.kind, self._missing(reference)
        missing += (one for name in self._member_names(reference) for one in self._members[name] if one.path == path)
        is_run = bool(missing) and kind in (Kind.NAME, Kind.LINK) and self._runs(path, reference.row)
        for piece in missing:
            if is_run or (kind is Kind.NAME and piece.path not in self._files):
                self.roots.setdefault(piece, f"{path} refers to it")
            elif piece.parent and (kind is Kind.NAME or piece.kind == "method"):
                self.on_behalf_of.setdefault(piece, path)
                self._needs[piece.parent][piece] = None

    def _member_names(self, reference: Reference) -> list[str]:
        if reference.kind is Kind.PREFIX:
            return [name for name in self._members if name.startswith(reference.name)]
        return [reference.name] if reference.kind is Kind.MEMBER and reference.name in self._members else []

    def _missing(self, reference: Reference) -> list[Piece]:
        owners = [self._owner(place) for place in reference.targets]
        return [] if reference.kind is Kind.NAME and None in owners else [owner for owner in owners if owner]

    def _owner(self, place: Place) -> Piece | None:
        if place.row is None:
            return self._files.get(place.path)
        source = self._codebase.affected.get(place.path)
        return source.owner(place.row) if source else None

    def _is_read(self, path: str) -> bool:
        return path in self._trace.opened

    def _runs(self, path: str, row: int) -> bool:
        """Whether the command is known to run or compile the row."""
        source, coverage = self._codebase.affected[path], self._trace.coverage.get(path)
        if source.language.is_compiled or not self._is_read(path):
            return self._is_read(path)
        return coverage is not None and coverage.ran(source.last_byte(row))
