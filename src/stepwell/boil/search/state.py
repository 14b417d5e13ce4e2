"""The search: grow a selection until the command passes, then shrink it while it still does."""

import heapq
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.hints import Reasons
from stepwell.boil.deletions.pieces import FILE, Piece, Selection, in_order, size
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.proposal import Proposal, Proposer
from stepwell.boil.records.session import Session
from stepwell.boil.report import count
from stepwell.boil.trials.tester import Tester, Verdict

_MOST_CLUE_ROUNDS = 12  # a tool that names one missing thing at a time is slower than bisecting
_LEAN_CORRECTIONS = 4
_FOUND_BY_SEARCH = "found by search"


class Exhausted(Exception):
    """The budget or the limit on iterations is used up."""


@dataclass(frozen=True)
class Budget:
    runs: float
    seconds: float = float("inf")


class Search:
    """`chosen` is always the best selection so far, so the search can be stopped anywhere."""

    def __init__(
        self, tester: Tester, proposer: Proposer, session: Session, trace: Trace, start: Reasons, iterations: int | None
    ) -> None:
        self._tester, self._proposer, self._session, self._trace = tester, proposer, session, trace
        self._damage, self._hints = tester.damage, proposer.hints
        self._last_iteration = session.state.iterations + iterations if iterations else float("inf")
        self._last_run = self._deadline = float("inf")
        self.chosen = self._damage.complete(start)
        self.reasons = dict(start)
        self.doubtful: Selection = frozenset()  # restored for want of a clue

    @property
    def verdict(self) -> Verdict:
        return self._tester.test(self.chosen, "running the command")

    def final_reasons(self) -> Reasons:
        """A definition may have come back with its file, or for a caller that has since been trimmed."""
        return self.reasons | self._hints.explain(self.chosen)

    def grow(self) -> None:
        """Follow the trace and the clues. When they run out, restore ever more."""
        guesses = self._hints.seen_in_use()
        for _ in range(_MOST_CLUE_ROUNDS):
            if self.verdict.passed or not self._advance(self._propose(self.chosen, self.verdict, guesses)):
                break
            guesses = {}
        explained = self.chosen
        for pieces in self._ever_more():
            if self.verdict.passed:
                break
            self._advance(self._propose(self.chosen, None, dict.fromkeys(in_order(pieces), _FOUND_BY_SEARCH)))
        self.doubtful = self.chosen - explained

    def _ever_more(self) -> Iterator[list[Piece]]:
        words = set(re.findall(r"\w+", self.verdict.run.text))
        everything = self._damage.everything
        yield [piece for piece in everything if words.intersection(_spellings(piece))]
        yield [piece for piece in everything if piece.path in self._trace.opened]
        yield list(everything)

    def _propose(self, start: Selection, failure: Verdict | None, guesses: Reasons, *, whole: bool = True) -> Proposal:
        state = GitState(self._damage, start, self._tester.subfolder, self._trace.opened)
        return self._proposer.propose(state, failure.run.text if failure else "", guesses, whole_files=whole)

    def _advance(self, proposal: Proposal) -> bool:
        if proposal.selection == self.chosen:
            return False
        self._check_limits()
        self._adopt(proposal, self._tester.test(proposal.selection, "trying a repair"))
        return True

    def _adopt(self, proposal: Proposal, verdict: Verdict) -> None:
        added, dropped = proposal.selection - self.chosen, self.chosen - proposal.selection
        summary = f"restore {_describe(added)}" if added else f"trim {_describe(dropped)}"
        summary += f"; the command {verdict.note}"
        self.chosen = proposal.selection
        self.reasons = proposal.reasons | self.reasons
        self._session.state.chosen = {piece.id: why for piece, why in self.reasons.items() if piece in self.chosen}
        debug = {**proposal.debug(), "trimmed": [piece.id for piece in in_order(dropped)], "passed": verdict.passed}
        self._session.log(summary, self._damage.render(self.chosen), debug)
        self._tester.announce(f"{self._session.state.iterations}. {summary}")

    def allow(self, budget: Budget) -> None:
        self._last_run, self._deadline = self._tester.runs + budget.runs, time.monotonic() + budget.seconds

    def _check_limits(self) -> None:
        out_of_budget = self._tester.runs >= self._last_run or time.monotonic() > self._deadline
        if out_of_budget or self._session.state.iterations >= self._last_iteration:
            raise Exhausted

    def _shrink_to(self, smaller: Selection) -> bool:
        """Adopts `smaller` if the command passes with it."""
        changed = {piece.path for piece in self.chosen - smaller}
        if not smaller < self.chosen or not all(self._damage.files[path].parses(smaller) for path in changed):
            return False
        if smaller not in self._tester.verdicts:
            self._check_limits()
        verdict = self._tester.test(smaller, f"trying without {_describe(self.chosen - smaller)}")
        if verdict.passed:
            self._adopt(Proposal(smaller, {}), verdict)
        return verdict.passed

    def bisect(self, suspects: Selection, *, tolerance: float = 0) -> None:
        """Delta debugging: drop the largest group of suspects, and split it if the command then fails.

        Ends early once the suspects make up no more than `tolerance` of the lines restored.
        """
        queue = [(0, 0, in_order(suspects))]
        splits = 0
        while queue and not (tolerance and size(suspects & self.chosen) < tolerance * size(self.chosen)):
            group = [piece for piece in heapq.heappop(queue)[2] if piece in self.chosen]
            callers = self._hints.with_callers(group, suspects & self.chosen) or group
            if not self._shrink_to(self._damage.without(self.chosen, callers)) and len(group) > 1:
                for half in _halves(group):
                    splits += 1
                    heapq.heappush(queue, (-size(half), splits, half))

    def trim(self, protected: Selection) -> bool:
        """Drop what is not needed, the largest first. True once no single piece can go."""
        self._drop_unused_definitions()
        self.bisect(self.doubtful - protected)
        tried: set[Selection] = set()
        while self._drop_families(protected, tried):
            pass
        while any(self._shrink_to(self._damage.without(self.chosen, [piece])) for piece in self._largest(protected)):
            pass
        return self.chosen.isdisjoint(protected)

    def _drop_unused_definitions(self) -> None:
        """Deleted files came back whole. Try them with only what the trace and the hints point to."""
        outer = {
            piece: "" for piece in in_order(self.chosen) if piece.with_parents()[-1].kind != FILE or not piece.parent
        }
        needed = self._hints.follow(self._hints.seen_in_use() | outer, frozenset(), whole_files=False)
        lean = self._damage.complete(self.chosen.intersection(needed))
        for _ in range(_LEAN_CORRECTIONS):
            if self._shrink_to(lean) or lean == self.chosen:
                return
            corrected = self._propose(lean, self._tester.verdicts.get(lean), {}, whole=False).selection & self.chosen
            if corrected == lean:
                break
            lean = corrected
        self.bisect(self.chosen - lean)

    def _drop_families(self, protected: Selection, tried: set[Selection]) -> bool:
        """Try each piece together with its callers, and with whatever only they use."""
        before = self.chosen
        families = {piece: self._family(piece) for piece in self._largest(protected)}
        for piece in sorted(families, key=lambda piece: -size(families[piece]) * self._hope(piece)):
            family = self._family(piece) if piece in self.chosen else frozenset()
            if family and family not in tried and family.isdisjoint(protected):
                tried.add(family)
                self._shrink_to(self._damage.without(self.chosen, family))
        return self.chosen != before

    def _family(self, piece: Piece) -> Selection:
        kept = self._damage.without(self.chosen, self._hints.with_callers([piece], self.chosen) or [piece])
        return self.chosen - self._damage.without(kept, self._hints.orphans(self.chosen - kept, kept))

    def _hope(self, piece: Piece) -> float:
        """Roughly how likely it is that the command passes without the piece."""
        is_wanted = self._hints.with_callers([piece], self.chosen) is None
        ran = piece in self._hints.executed or (piece.kind == FILE and piece.path in self._trace.opened)
        return (0.05 if is_wanted else 1) * (0.3 if ran else 1)

    def _largest(self, protected: Selection) -> list[Piece]:
        return sorted(in_order(self.chosen - protected), key=lambda piece: -piece.size)


def _spellings(piece: Piece) -> tuple[str, ...]:
    return piece.names or tuple(re.findall(r"\w+", PurePosixPath(piece.path).stem)[-1:])


def _halves(group: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Split between two files if there are several, as near to the middle as possible."""
    borders = [index for index in range(1, len(group)) if group[index - 1].path != group[index].path]
    cut = min(borders or [len(group) // 2], key=lambda index: abs(2 * index - len(group)))
    return group[:cut], group[cut:]


def _describe(pieces: Selection) -> str:
    outermost = [piece for piece in pieces if piece.parent not in pieces]
    if len(outermost) == 1:
        piece = outermost[0]
        return piece.path if piece.kind == FILE else f"{piece.label} in {piece.path}"
    paths = {piece.path for piece in pieces}
    return f"{count(size(pieces), 'line')} in {f'{len(paths)} files' if len(paths) > 1 else min(paths)}"
