"""The second half of the search: drop pieces while the command still passes.

Only selections that hold all that their pieces refer to are tried, so most pieces are never candidates.
"""

import heapq
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from stepwell.boil.deletions.pieces import FILE, HUNK, Piece, Selection, in_order, size
from stepwell.boil.pipeline.detectors import reports_unused_code
from stepwell.boil.pipeline.proposal import Proposal
from stepwell.boil.search.state import Exhausted, Search, describe

_LEAN_CORRECTIONS = 4
_MOST_FAMILIES = 200
# Code that the command runs can rarely go. By default it is tried only in these two cases.
_LARGE_SHARE = 0.05  # it makes up this much of the repair, with what only it leads to
_FEW_CANDIDATES = 10  # so few runs are left that the repair can be shown to be minimal


@dataclass(frozen=True)
class Budget:
    """What trimming may spend. `thorough` also tries each piece that the command is seen to use."""

    runs: float
    seconds: float = float("inf")
    thorough: bool = False


class Trimmer:
    """Shrinks a search's selection. Its methods raise Exhausted when the budget ends."""

    def __init__(self, search: Search, budget: Budget, protected: Selection = frozenset()) -> None:
        self._search, self._tester, self._budget = search, search.tester, budget
        self._hints, self._dependencies = search.hints, search.dependencies
        self._last_run, self._deadline = search.tester.runs + budget.runs, time.monotonic() + budget.seconds
        self._fixed = search.dependencies.close(protected)
        self._failures: list[Selection] = []
        self._leaves_unused_code: set[Selection] = set()  # groups without which the compiler objects

    @property
    def _chosen(self) -> Selection:
        return self._search.chosen

    def trim(self) -> int:
        """Drop what is not needed. Returns how many candidates were left untried because the command uses them."""
        self._drop_unused_definitions()
        self.bisect(self._search.doubtful)
        while True:
            before = self._chosen
            self.bisect(self._chosen - self._dependencies.close(self._hints.in_use & self._chosen))
            self._drop_each(self._large_families())
            if self._chosen != before:
                continue
            candidates = self._single_candidates()
            open_questions = (one for one in candidates if self._is_worth_trying(self._without(one)))
            untried = list(islice(open_questions, _FEW_CANDIDATES + 1))
            if not untried or (len(untried) > _FEW_CANDIDATES and not self._budget.thorough):
                return len(candidates) if untried else 0
            self._drop_each(candidates)

    def bisect(self, suspects: Selection, *, tolerance: float = 0) -> None:
        """Delta debugging: drop the largest group of suspects, and split it if the command then fails.

        Ends early once the suspects make up no more than `tolerance` of the lines restored.
        """
        suspects -= self._fixed
        queue = [(0, 0, in_order(suspects))]
        splits = 0
        while queue and not (tolerance and size(suspects & self._chosen) < tolerance * size(self._chosen)):
            largest = [heapq.heappop(queue)[2] for _ in queue[: self._tester.jobs]]
            self._drop_each([frozenset(group) for group in largest])
            for group in largest:
                left = [piece for piece in group if piece in self._chosen]
                for half in _halves(left) if len(left) > 1 else ():
                    splits += 1
                    heapq.heappush(queue, (-size(half), splits, half))

    def _drop_unused_definitions(self) -> None:
        """Deleted files came back whole. Try them with only what the trace and the references point to."""
        outer = {piece: "" for piece in self._chosen if piece.with_parents()[-1].kind != FILE or not piece.parent}
        needed = self._hints.follow(self._hints.seen_in_use() | outer, frozenset(), whole_files=False)
        lean = self._dependencies.close(self._chosen.intersection(needed) | self._fixed)
        for _ in range(_LEAN_CORRECTIONS):
            self._drop_each([self._chosen - lean])
            if not (failure := self._tester.verdicts.get(lean)) or failure.passed:
                return
            corrected = self._search.propose(lean, failure, {}, whole=False).selection & self._chosen
            if corrected == lean:
                return
            lean = self._dependencies.close(corrected)

    def _large_families(self) -> list[Selection]:
        """Each large group that only one piece leads to, unless the surviving code is seen to lead to that piece."""
        wanted = self._hints.reachable([None], self._chosen)
        # Finding a family takes a pass over the whole selection. Large ones hang on a file, an import or much code.
        heads = sorted(in_order(self._chosen - self._fixed - wanted), key=lambda piece: -piece.size)
        heads.sort(key=lambda piece: piece.kind not in (FILE, "import"))
        families = {self._family(piece) for piece in heads[:_MOST_FAMILIES]}
        large = [family for family in families if size(family) >= _LARGE_SHARE * size(self._chosen)]
        return sorted(large, key=lambda family: (-size(family), _ids(family)))

    def _family(self, piece: Piece) -> Selection:
        """The piece, what cannot stay without it, and what only those lead to."""
        kept = self._without([piece])
        orphans = self._hints.orphans(self._chosen - kept, kept)
        rest = (other for other in kept if orphans.isdisjoint(other.with_parents()))
        return self._chosen - self._dependencies.close([*rest, *self._fixed])

    def _single_candidates(self) -> list[Selection]:
        """Each piece with its dependents, the largest first. One that others need can go only after they have gone."""
        found: list[Selection] = []
        covered: set[Piece] = set()
        groups = {self._dependencies.dependents([piece], self._chosen) for piece in self._chosen - self._fixed}
        for group in sorted(groups, key=lambda group: (len(group), _ids(group))):
            if covered.isdisjoint(group):
                found.append(group)
                if not self._is_inconclusive(group):
                    covered |= group
        return sorted(found, key=lambda group: -size(group))

    def _is_inconclusive(self, group: Selection) -> bool:
        """Whether the group cannot go alone for a reason that does not hold for a larger one."""
        files = self._search.damage.files
        blocks = (block for path in {piece.path for piece in group} for block in files[path].blocks)
        empties_a_block = any(
            not group.isdisjoint(block) and all(piece in group or piece not in self._chosen for piece in block)
            for block in blocks
        )
        return empties_a_block or group in self._leaves_unused_code

    def _without(self, pieces: Iterable[Piece]) -> Selection:
        kept = self._chosen - self._dependencies.dependents(pieces, self._chosen)
        return self._dependencies.close(kept | self._fixed)

    def _drop_each(self, groups: Sequence[Selection]) -> None:
        """Try without each group in turn. With several workspaces, the next few are run ahead."""
        for index, group in enumerate(groups):
            if not self._is_worth_trying(smaller := self._without(group)):
                continue
            if smaller not in self._tester.verdicts:
                self._run([smaller, *map(self._without, groups[index + 1 : index + self._tester.jobs])])
            if (verdict := self._tester.verdicts[smaller]).passed:
                self._search.check_iterations()
                self._search.adopt(Proposal(smaller), verdict)

    def _run(self, selections: list[Selection]) -> None:
        self._search.check_iterations()
        allowed = self._last_run - self._tester.runs
        if allowed <= 0 or time.monotonic() > self._deadline:
            raise Exhausted
        new = [one for one in selections if one not in self._tester.verdicts and self._is_worth_trying(one)]
        purposes = {one: f"trying without {describe(self._chosen - one)}" for at, one in enumerate(new) if at < allowed}
        self._tester.test_together(purposes)
        for selection in purposes:
            verdict = self._tester.verdicts[selection]
            if verdict.only_warns or reports_unused_code(verdict.evidence):
                self._leaves_unused_code.add(self._chosen - selection)
            elif not verdict.passed:
                self._failures.append(selection)

    def _is_worth_trying(self, smaller: Selection) -> bool:
        if not smaller < self._chosen:
            return False
        if verdict := self._tester.verdicts.get(smaller):
            return verdict.passed
        if any(smaller <= failure and self._are_understood(failure - smaller) for failure in self._failures):
            return False
        return all(self._search.damage.files[path].parses(smaller) for path in {p.path for p in self._chosen - smaller})

    def _are_understood(self, pieces: Selection) -> bool:
        """Whether we know what these refer to, so that dropping them too cannot be what mends a failure."""
        return all(self._search.damage.files[piece.path].language and piece.kind != HUNK for piece in pieces)


def _ids(pieces: Selection) -> list[str]:
    return sorted(piece.id for piece in pieces)


def _halves(group: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Split between two files if there are several, as near to the middle as possible."""
    borders = [index for index in range(1, len(group)) if group[index - 1].path != group[index].path]
    cut = min(borders or [len(group) // 2], key=lambda index: abs(2 * index - len(group)))
    return group[:cut], group[cut:]
