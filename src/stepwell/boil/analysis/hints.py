"""Which pieces need which, judged by names and, where there is one, by the trace of a passing run."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.sources import Source
from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import FILE, HUNK, Piece, Selection, in_order, module_name
from stepwell.boil.languages.outline import Mention, Reach

Reasons = dict[Piece, str]

_PREFIX = re.compile(r"\w*[^\W_]_")  # as in getattr(self, "parse_" + rule)
_CALLED = "the command calls it"


class Hints:
    """`uses[piece]` is what the piece refers to; `uses[None]` is what the surviving code refers to."""

    def __init__(self, damage: Damage, sources: Mapping[str, Source], trace: Trace | None = None) -> None:
        self._damage, self._trace = damage, trace or Trace()
        self._sources = {path: source for path, source in sources.items() if not trace or path in trace.opened}
        self._pieces = [piece for piece in in_order(damage.everything) if not trace or piece.path in trace.opened]
        self._modules = {module_name(path) for path in sources}
        self._named: dict[str, list[Piece]] = defaultdict(list)
        self._children: dict[Piece | None, list[Piece]] = defaultdict(list)
        for piece in self._pieces:
            self._children[piece.parent].append(piece)
            file_names = {module_name(piece.path), PurePosixPath(piece.path).name} if piece.kind == FILE else ()
            for name in (*piece.names, *file_names):
                self._named[name].append(piece)
        self.executed = frozenset(self._find_executed())
        self.uses: dict[Piece | None, Reasons] = defaultdict(dict)
        self.users: dict[Piece, set[Piece | None]] = defaultdict(set)
        self._link()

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
            parts = self._damage.files[piece.path].pieces if whole_files and piece.kind == FILE else None
            queue += [*waiting[piece].items(), *self.uses[piece].items()]
            queue += [(part, f"part of the {piece.label}") for part in parts or self._unnamed_parts(piece)]
        return needed

    def explain(self, chosen: Selection) -> Reasons:
        """Why each definition in `chosen` is wanted, as far as the trace and the rest of `chosen` tell."""
        reasons: Reasons = {}
        for user in [*in_order(chosen), None]:
            reasons |= self.uses[user]
        reasons |= dict.fromkeys(self.executed, _CALLED)
        return {piece: reason for piece, reason in reasons.items() if piece.definition and piece in chosen}

    def with_callers(self, pieces: Iterable[Piece], among: Selection) -> set[Piece] | None:
        """The pieces, and all in `among` that lead to them. None if code that survived does."""
        found, pending = set(pieces), list(pieces)
        while pending:
            users = self.users[pending.pop()]
            if None in users:
                return None
            callers = among.intersection(users) - found
            found |= callers
            pending += callers
        return found

    def orphans(self, dropped: Selection, kept: Selection) -> Selection:
        """The pieces in `kept` that only `dropped` leads to."""
        exposed = self._reachable(dropped, kept)
        return exposed - self._reachable([None, *(kept - exposed)], exposed)

    def _reachable(self, start: Iterable[Piece | None], among: Selection) -> Selection:
        found: set[Piece] = set()
        pending = list(start)
        while pending:
            reached = among.intersection(self.uses[pending.pop()]) - found
            found |= reached
            pending += reached
        return frozenset(found)

    def _unnamed_parts(self, parent: Piece | None) -> Iterator[Piece]:
        """The pieces inside `parent` that can matter although nothing names them."""
        for piece in self._children[parent]:
            if found := piece.definition:
                if found.implicit and not (found.is_function and piece.path in self._trace.coverage):
                    yield piece
            elif piece.kind != HUNK or self._is_live_hunk(piece):
                yield piece

    def _is_live_hunk(self, hunk: Piece) -> bool:
        file, coverage = self._damage.files[hunk.path], self._trace.coverage.get(hunk.path)
        if hunk in file.comments or not coverage:
            return hunk not in file.comments
        row = next(row for row, line in enumerate(file.lines) if line.piece is hunk and line.text.strip())
        offset = sum(len(line.text) for line in file.lines[:row]) + len(file.lines[row].text.rstrip()) - 1
        return not any(offset in span for span in coverage.skipped)

    def _find_executed(self) -> Iterator[Piece]:
        for path, source in self._sources.items():
            if coverage := self._trace.coverage.get(path):
                yield from filter(None, map(source.owner, coverage.called))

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
                for target in (piece for name in names for piece in self._named.get(name, ())):
                    if target is not user and self._may_mean(mention, path, target, bool(stars[path])):
                        by = user.label if user and user.definition else path
                        self.uses[user].setdefault(target, f"used by {by}")
                        self.users[target].add(user)

    def _live_mentions(self, path: str, source: Source) -> Iterator[Mention]:
        skipped = bytearray(len(source.data) + 1)
        for span in coverage.skipped if (coverage := self._trace.coverage.get(path)) else ():
            skipped[span.start : span.stop] = b"\1" * len(span)
        return (mention for mention in source.language.mentions(source.data) if not skipped[mention.offset])

    def _may_mean(self, mention: Mention, path: str, target: Piece, has_star_import: bool) -> bool:
        if self._damage.files[target.path].language not in (self._sources[path].language, None):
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
