"""The state of a search: the best selection so far, and the record of how it got there."""

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.deletions.pieces import Reasons, Selection, in_order, size
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.proposal import Proposal, Proposer
from stepwell.boil.records.session import Session
from stepwell.boil.trials.tester import Tester, Verdict
from stepwell.boil.wording import count


class Exhausted(Exception):
    """The budget or the limit on iterations is used up."""


class Search:
    """What growing and trimming share. `chosen` is always the best so far, so either can be stopped anywhere."""

    def __init__(
        self, tester: Tester, proposer: Proposer, session: Session, trace: Trace, start: Reasons, iterations: int | None
    ) -> None:
        self.tester, self.trace, self._proposer, self._session = tester, trace, proposer, session
        self.damage, self.hints, self.dependencies = tester.damage, proposer.hints, proposer.dependencies
        self._last_iteration = session.state.iterations + iterations if iterations else float("inf")
        self.chosen = self.damage.complete(start)
        self.clued = {piece: reason for piece, reason in start.items() if reason}  # each with the error that names it
        self.doubtful: Selection = frozenset()  # restored for want of a clue

    @property
    def verdict(self) -> Verdict:
        return self.tester.test(self.chosen, "running the command")

    def propose(self, start: Selection, failure: Verdict | None, guesses: Reasons, *, whole: bool = True) -> Proposal:
        state = GitState(self.damage, start, self.tester.subfolder, self.trace.opened)
        return self._proposer.propose(state, failure.evidence if failure else "", guesses, whole_files=whole)

    def check_iterations(self) -> None:
        if self._session.state.iterations >= self._last_iteration:
            raise Exhausted

    def adopt(self, proposal: Proposal, verdict: Verdict) -> None:
        """Make the proposal the best so far, and record that as an iteration."""
        added, dropped = proposal.selection - self.chosen, self.chosen - proposal.selection
        summary = f"restore {describe(added)}" if added else f"trim {describe(dropped)}"
        summary += f"; the command {verdict.note}"
        self.chosen = proposal.selection
        self.clued = proposal.clued | self.clued
        self._session.state.chosen = {piece.id: self.clued.get(piece, "") for piece in in_order(self.chosen)}
        debug = {**proposal.debug(), "trimmed": [piece.id for piece in in_order(dropped)], "passed": verdict.passed}
        self._session.log(summary, self.damage.render(self.chosen), debug)
        self.tester.announce(f"{self._session.state.iterations}. {summary}")


def describe(pieces: Selection) -> str:
    outermost = [piece for piece in pieces if piece.parent not in pieces]
    if len(outermost) == 1:
        return outermost[0].description
    paths = {piece.path for piece in pieces}
    return f"{count(size(pieces), 'line')} in {f'{len(paths)} files' if len(paths) > 1 else min(paths)}"
