"""Guesses at which pieces the command needs, from names and from the trace of a passing run.

They only steer the search. What must come back for certain is in `dependencies`.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.sources import Codebase, Source
from stepwell.boil.deletions.pieces import FILE, HUNK, Piece, Reasons, Selection, in_order, module_name
from stepwell.boil.languages.outline import Mention, Reach

_PREFIX = re.compile(r"\w*[^\W_]_")  # as in getattr(self, "parse_" + rule)
_CALLED = "the command calls it"


class Hints:
    """A graph of likely uses. `uses[piece]` is what the piece names; `uses[None]` is what surviving code names."""

    def __init__(self, codebase: Codebase, trace: Trace | None = None) -> None:
        damage, sources = codebase.damage, codebase.affected
        self.damage, self._trace = damage, trace or Trace()
        self._sources = {path: source for path, source in sources.items() if not trace or path in trace.opened}
        self._pieces = [piece for piece in in_order(damage.everything) if not trace or piece.path in trace.opened]
        self._modules = {module_name(path) for path in sources}
        self._named: dict[str, list[Piece]] = defaultdict(list)
        self._named_in: dict[tuple[str, str], list[Piece]] = defaultdict(list)
        self._children: dict[Piece | None, list[Piece]] = defaultdict(list)
        for piece in self._pieces:
            self._children[piece.parent].append(piece)
            file_names = {module_name(piece.path), PurePosixPath(piece.path).name} if piece.kind == FILE else ()
            for name in (*piece.names, *file_names):
                self._named[name].append(piece)
                self._named_in[piece.path, name].append(piece)
        self.executed = frozenset(self._find_executed())
        read = (piece for piece in self._pieces if piece.kind == FILE and piece.path in self._trace.opened)
        self.in_use = self.executed.union(read)
        self.uses: dict[Piece | None, Reasons] = defaultdict(dict)
        self._link()
        self._mentioned = {piece for used in self.uses.values() for piece in used}

    def seen_in_use(self) -> Reasons:
        """What the passing run points to directly."""
        reasons = dict.fromkeys(self._unnamed_parts(None), "part of a file that the command reads")
        reasons |= {piece: "the command reads it" for piece in self._pieces if piece.kind == FILE}
        reasons |= dict.fromkeys(in_order(self.executed), _CALLED)
        return reasons | self.uses[None]

    def follow(self, start: Reasons, present: Selection, *, whole_files: bool) -> Reasons:
        """`start` and all that it refers to, beyond `present`. A method that is only named waits for its class."""
        needed: Reasons = {}
        waiting: dict[Piece, Reasons] = defaultdict(dict)
        queue = deque(start.items())
        while queue:
            piece, reason = queue.popleft()
            if piece in needed or piece in present:
                continue
            if piece.parent and piece.parent not in needed and piece.parent not in present:
                waiting[piece.parent].setdefault(piece, reason)
                if piece in self.executed or (piece in start and piece not in self.uses[None]):
                    queue.append((piece.parent, f"it holds {piece.label}"))
                continue
            needed[piece] = reason
            parts = self.damage.files[piece.path].pieces if whole_files and piece.kind == FILE else None
            queue += [*waiting[piece].items(), *self.uses[piece].items()]
            queue += [(part, f"part of the {piece.label}") for part in parts or self._unnamed_parts(piece)]
        return needed

    def orphans(self, dropped: Selection, kept: Selection) -> Selection:
        """The pieces in `kept` that only `dropped` leads to."""
        exposed = self.reachable(dropped, kept)
        return exposed - self.reachable([None, *(kept - exposed)], exposed)

    def reachable(self, start: Iterable[Piece | None], among: Selection) -> Selection:
        """What `start` leads to. A class or a file leads to the parts of it that nothing names, such as `__eq__`."""
        found: set[Piece] = set()
        pending = list(start)
        while pending:
            user = pending.pop()
            unnamed = (part for part in self._children[user] if part not in self._mentioned)
            reached = among.intersection([*self.uses[user], *unnamed]) - found
            found |= reached
            pending += reached
        return frozenset(found)

    def _unnamed_parts(self, parent: Piece | None) -> Iterator[Piece]:
        """The pieces inside `parent` that can matter although nothing names them."""
        for piece in self._children[parent]:
            if found := piece.definition:
                if found.implicit and not (found.is_function and piece.path in self._trace.coverage):
                    yield piece
            elif piece.kind != HUNK or (not piece.beside_edit and self._is_live_hunk(piece)):
                yield piece

    def _is_live_hunk(self, hunk: Piece) -> bool:
        file, coverage = self.damage.files[hunk.path], self._trace.coverage.get(hunk.path)
        if hunk in file.comments or not coverage:
            return hunk not in file.comments
        row = next(row for row, line in enumerate(file.lines) if line.piece is hunk and line.text.strip())
        offset = sum(len(line.text) for line in file.lines[:row]) + len(file.lines[row].text.rstrip()) - 1
        return coverage.ran(offset)

    def _find_executed(self) -> Iterator[Piece]:
        for path, source in self._sources.items():
            if coverage := self._trace.coverage.get(path):
                yield from filter(None, map(source.owner, coverage.called))
            elif source.language.is_compiled and path in self._trace.opened:  # `main`, and the tests that it runs
                entries = (found for found in source.definitions if found.implicit and found.kind == "function")
                yield from filter(None, (source.owner(found.name_row) for found in entries))

    def _link(self) -> None:
        mentions = {path: list(self._live_mentions(path, source)) for path, source in self._sources.items()}
        stars = {path: {one.name for one in found if one.reach is Reach.STAR} for path, found in mentions.items()}
        starred = set().union(*stars.values())
        quoted = {one.name for found in mentions.values() for one in found if one.quoted}
        prefixes = sorted(filter(_PREFIX.fullmatch, quoted))
        for path, found in mentions.items():
            for mention in found:
                if mention.reach is Reach.EXPORT and starred.isdisjoint((module_name(path), "*")):
                    continue
                user = self._sources[path].owner(mention.row)
                names = [mention.name, *(prefix + mention.name for prefix in prefixes if mention.quoted)]
                is_local = mention.reach is Reach.FILE and not stars[path]
                near = (
                    self._named_in.get((path, name), ()) if is_local else self._named.get(name, ()) for name in names
                )
                for target in chain.from_iterable(near):
                    if target is not user and self._may_mean(mention, path, target, bool(stars[path])):
                        by = user.label if user and user.definition else path
                        self.uses[user].setdefault(target, f"used by {by}")

    def _live_mentions(self, path: str, source: Source) -> Iterator[Mention]:
        coverage = self._trace.coverage.get(path)
        return (mention for mention in source.mentions if not coverage or coverage.ran(mention.offset))

    def _may_mean(self, mention: Mention, path: str, target: Piece, has_star_import: bool) -> bool:
        if self.damage.files[target.path].language not in (self._sources[path].language, None):
            return False
        found, is_here = target.definition, target.path == path
        if found is None or mention.reach in (Reach.MODULE, Reach.STAR):
            return found is None and mention.reach is Reach.MODULE
        if found.private and not is_here and not target.path.endswith(".h"):
            return False
        if mention.reach in (Reach.FILE, Reach.EXPORT):
            is_member = found.kind == "method" or bool(found.scope and found.kind == "variable")
            return not is_member and (is_here or (has_star_import and not found.scope))
        never_ran = found.is_function and target.path in self._trace.coverage and target not in self.executed
        if found.scope:
            return mention.reach is Reach.MEMBER and not (mention.called and never_ran)
        if mention.qualifier in self._modules:
            return mention.qualifier in (module_name(target.path), *PurePosixPath(target.path).parts)
        return mention.qualifier not in ("self", "cls") and not (mention.called and never_ran)
