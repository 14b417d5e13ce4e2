"""One pass through the three stages: from a failure's output to the next selection to try."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from stepwell.boil.analysis.dependencies import Dependencies
from stepwell.boil.analysis.hints import Hints
from stepwell.boil.deletions.pieces import FILE, HUNK, MODE, Piece, Reasons, Selection, in_order
from stepwell.boil.pipeline.draft import Draft, GitState
from stepwell.boil.pipeline.models import ErrorClue, RepairPlan, RepairResult
from stepwell.boil.pipeline.planners import plan_for
from stepwell.boil.pipeline.registry import Pipeline
from stepwell.boil.repository.files import Tree


@dataclass(frozen=True)
class Proposal:
    """A selection to try, and how the three stages came to it."""

    selection: Selection
    clued: Reasons = field(default_factory=dict)  # the pieces that the output names, each with its error
    clues: tuple[ErrorClue, ...] = ()
    results: tuple[RepairResult, ...] = ()

    @property
    def plans(self) -> list[RepairPlan]:
        return [plan for result in self.results for plan in result.plans_attempted]

    def debug(self) -> dict[str, Any]:
        return {
            "clues_detected": [
                {"type": clue.clue_type, "confidence": clue.confidence, **clue.context, "line": clue.source_line}
                for clue in self.clues
            ],
            "plans_generated": [
                {"action": plan.action, "priority": plan.priority, "target": plan.target_file, "reason": plan.reason}
                | dict(plan.params)
                for plan in self.plans
            ],
            "plans_executed": [
                {"action": plan.action, "target": plan.target_file, "success": result.success}
                | ({"error": result.error_message} if result.error_message else {})
                for result in self.results
                for plan in result.plans_attempted
            ],
        }


@dataclass(frozen=True)
class Proposer:
    """Runs the three stages, and adds what their pieces need."""

    pipeline: Pipeline
    hints: Hints
    dependencies: Dependencies
    tree: Tree

    def propose(self, state: GitState, output: str, guesses: Reasons, *, whole_files: bool = True) -> Proposal:
        """Batches what the output asks for, `guesses`, and all that either refers to."""
        draft = Draft(state.damage, self.tree, state.restored)
        clues = self.pipeline.detect(output)
        results = []
        reasons: Reasons = {}
        for plan in self.pipeline.plan(clues, state):
            results.append(self.pipeline.execute(plan, draft))
            reasons |= {piece: plan.reason for piece in in_order(draft.picked - state.restored) if piece not in reasons}
        clued = {piece: reason for piece, reason in reasons.items() if piece.parent not in reasons}
        needed = self.hints.follow(guesses | reasons, state.restored, whole_files=whole_files)
        while True:  # a file that comes back whole may refer to yet more
            before = draft.selection
            needed = dict.fromkeys(self.dependencies.close(before), "other code refers to it") | needed
            further = {piece: reason for piece, reason in needed.items() if piece not in draft.picked}
            results += [self.pipeline.execute(plan, draft) for plan in _batched(further)]
            if draft.selection == before:
                return Proposal(before, clued, tuple(clues), tuple(results))


def _batched(reasons: Reasons) -> list[RepairPlan]:
    """One plan for each file and kind of repair. A deleted file's plan covers all that is in it."""

    def batch(piece: Piece) -> tuple[str, str]:
        return piece.path, piece.kind if piece.kind in (FILE, MODE, HUNK) else "definition"

    whole = {piece.path for piece in reasons if piece.kind == FILE}
    pieces = [piece for piece in in_order(reasons) if piece.kind == FILE or piece.path not in whole]
    batches = [list(group) for _, group in groupby(sorted(pieces, key=batch), batch)]
    return sorted((plan_for(group, reasons[group[0]]) for group in batches), key=lambda plan: plan.priority)
