"""One repair from start to finish."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.dependencies import Dependencies
from stepwell.boil.analysis.hints import Hints
from stepwell.boil.analysis.reasons import explain
from stepwell.boil.analysis.sources import Codebase
from stepwell.boil.deletions.damage import Damage, find_damage
from stepwell.boil.deletions.pieces import FILE, Reasons, Selection
from stepwell.boil.errors import BoilError
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.proposal import Proposer
from stepwell.boil.pipeline.registry import Pipeline
from stepwell.boil.records.session import Session
from stepwell.boil.report import Account, Outcome, RepairEnded, itemize
from stepwell.boil.repository.files import Tree
from stepwell.boil.repository.git import Repository
from stepwell.boil.search.baseline import Baseline
from stepwell.boil.search.growing import grow
from stepwell.boil.search.state import Exhausted, Search
from stepwell.boil.search.trimming import Budget, Trimmer
from stepwell.boil.trials.runner import Runner
from stepwell.boil.trials.tester import Cancelled, Progress, Tester, Verdict
from stepwell.boil.trials.workspaces import ScratchCopy, WorkingTree
from stepwell.boil.wording import count, listing

_DEFAULT_BUDGET = Budget(runs=36, seconds=120)
_FAST_BUDGET = Budget(runs=24)
_FAST_TOLERANCE = 1 / 3


@dataclass(frozen=True)
class Options:
    """The settings of one repair."""

    ref: str | None = None  # by default, the ref of an unfinished repair, or else HEAD
    iterations: int | None = None
    fast: bool = False  # do not trim
    budget: int | None = None  # runs to spend on trimming
    dry_run: bool = False  # run the command once, and only plan
    confirm: Callable[[str], bool] | None = None  # shown what is about to change in the user's tree
    command: str = ""  # for the record, and to tell a new repair from one that is resumed
    jobs: int = 1  # how many runs may be under way at once


def plan_only(repository: Repository, damage: Damage, subfolder: str, output: str, resumed: Reasons) -> Account:
    """What the output alone suggests, on top of what an unfinished repair has found."""
    tree = Tree(repository.root)
    codebase = Codebase(damage, tree, repository.tracked())
    hints, dependencies = Hints(codebase), Dependencies(codebase, Trace())
    state = GitState(damage, damage.complete(resumed), subfolder)
    proposal = Proposer(Pipeline.installed(), hints, dependencies, tree).propose(state, output, {})
    clued = {piece: reason for piece, reason in resumed.items() if reason} | proposal.clued
    reasons = explain(proposal.selection, clued, hints, dependencies, "part of the repair so far")
    message = "Nothing is deleted, so there is nothing to restore."
    if proposal.clued or resumed:
        message = "The failure points to deleted code. The repair would start from this plan, then add and trim."
    elif damage.everything:
        message = "The failure names nothing deleted. The repair would search among the deletions."
    return Account(Outcome.PLANNED, message, *itemize(damage, proposal.selection, reasons))


@contextmanager
def scratch_folder(repository: Repository) -> Iterator[Path]:
    """Call it with the repository locked: it clears away the folder of a boil that was killed."""
    prefix = f"stepwell-boil-{hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:12]}-"
    for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch).resolve()


class Repair:
    """One call of boil with a command."""

    def __init__(
        self,
        repository: Repository,
        subfolder: str,
        scratch: Path,
        runner: Runner,
        options: Options,
        progress: Callable[[Progress], None],
        cancelled: Callable[[], bool],
    ) -> None:
        self._repository, self._scratch, self._options = repository, scratch, options
        self._session = Session(repository)
        self._damage = self._resume_session()
        self._in_place = WorkingTree(repository, self._session, self._session.begin(self._damage))
        self._copy = ScratchCopy(repository, scratch / "1", subfolder)
        self._tester = Tester(self._damage, self._copy, subfolder, runner, progress, cancelled)

    def _resume_session(self) -> Damage:
        state, options = self._session.state, self._options
        trims_on = options.budget is not None and options.command == state.command
        is_done = state.outcome == Outcome.REPAIRED.value and not trims_on
        state.ref = options.ref or ("HEAD" if is_done else state.ref)
        commit = self._repository.commit(state.ref)
        if is_done or commit != state.commit:
            self._session.settle()
        state.commit, state.command, state.outcome = commit, options.command, Outcome.INTERRUPTED.value
        return find_damage(self._repository, commit, self._session.originals())

    def run(self) -> Account:
        try:
            account = self._repair()
        except RepairEnded as ended:
            self._leave_as_found()
            account = replace(ended.account, notes=tuple(map(self._unrooted, ended.account.notes)))
        except Cancelled:
            self._leave_as_found(resumable=bool(self._session.state.iterations))
            account = Account(Outcome.INTERRUPTED, "Interrupted, with your files as they were. Run it again to resume.")
        except BaseException:
            with suppress(BoilError, OSError):  # the first error is the one to report
                self._leave_as_found()
            raise
        blocked = [f"{path} cannot be restored: {why}." for path, why in self._damage.blocked.items()]
        return replace(account, runs=self._tester.runs, notes=(*blocked, *account.notes))

    def _leave_as_found(self, *, resumable: bool = False) -> None:
        self._in_place.put_back()
        if not resumable and not self._session.existed:
            self._session.close()

    def _repair(self) -> Account:
        damage, tree, state = self._damage, Tree(self._repository.root), self._session.state
        resumed = {damage.by_id[piece]: why for piece, why in state.chosen.items() if piece in damage.by_id}
        pipeline, codebase = Pipeline.installed(), Codebase(damage, tree, self._copy.paths)
        baseline = Baseline(
            self._repository,
            self._tester,
            self._copy,
            self._in_place,
            pipeline,
            codebase.affected,
            damage.complete(resumed),
            state.ref,
            self._ask,
        )
        if self._options.dry_run:
            return self._dry_run(baseline, resumed)
        if self._in_place.was_needed:
            baseline.move_in_place()
        passing, trace = baseline.check_ref(baseline.first_run(), self._scratch)
        first = baseline.first_run()
        proposer = Proposer(pipeline, Hints(codebase, trace), Dependencies(codebase, trace), tree)
        search = Search(self._tester, proposer, self._session, trace, resumed, self._options.iterations)
        try:
            grow(search, passing)
        except Exhausted:
            stopped = f"Stopped after {count(self._options.iterations or 0, 'iteration')}"
            message = f"{stopped}: the command still {search.verdict.note}. Run it again to resume."
            return self._apply(search, Outcome.STOPPED, message)
        if not search.verdict.passed:
            raise self._hopeless(search.verdict)
        is_minimal, finding = self._trim(search)
        is_plain = self._options.fast and self._is_in_copy and baseline.explains(first)
        self._rule_out_luck(search.chosen, rounds=2 if search.doubtful else 0 if is_plain else 1)
        message = f"The command passes, after {count(self._tester.runs, 'run')}.\n{finding}"
        return self._apply(search, Outcome.REPAIRED, message, is_minimal=is_minimal)

    @property
    def _is_in_copy(self) -> bool:
        return self._tester.workspace is self._copy

    def _dry_run(self, baseline: Baseline, resumed: Reasons) -> Account:
        first = baseline.first_run(unlimited=True)
        if first.passed and not resumed:
            baseline.check_ref(first, self._scratch)  # returns only if tests are missing
            message = f"The command {baseline.first_run().note}. The repair would bring back the deleted tests."
            return Account(Outcome.PLANNED, message)
        if self._copy.is_whole:
            baseline.refuse_mistyped(first)
        output = self._unrooted(first.run.text)
        plan = plan_only(self._repository, self._damage, self._tester.subfolder, output, resumed)
        return plan if plan.restored else replace(plan, notes=(first.tail,))

    def _hopeless(self, verdict: Verdict) -> RepairEnded:
        ref, edited = self._session.state.ref, listing(list(self._damage.edited), 60)
        if not edited:
            return _flaky(f"with every deletion restored, it passes in one run and {verdict.note} in another")
        message = f"The command passes at {ref}, but not with your edits to {edited}, which boil never undoes."
        return RepairEnded(Outcome.FAILED, f"{message} Nothing was changed.", verdict.tail)

    def _trim(self, search: Search) -> tuple[bool, str]:
        """Returns whether the result is minimal, and a sentence on that."""
        options, doubt = self._options, "The repair may not be minimal"
        if self._is_in_copy:
            self._tester.spare_workspaces = [
                ScratchCopy(self._repository, self._scratch / str(number), self._tester.subfolder)
                for number in range(2, options.jobs + 1)
            ]
        if options.fast:
            with suppress(Exhausted):
                Trimmer(search, _FAST_BUDGET).bisect(search.doubtful, tolerance=_FAST_TOLERANCE)
            return False, f"{doubt}: --fast skips trimming."
        budget = _DEFAULT_BUDGET if options.budget is None else Budget(options.budget, thorough=True)
        read = frozenset(piece for piece in search.chosen & search.hints.in_use if piece.kind == FILE)
        protected = frozenset() if self._is_in_copy else read
        try:
            untried = Trimmer(search, budget, protected).trim()
        except Exhausted:
            return False, f"{doubt}: trimming stopped early. Run it again with a larger --budget."
        if untried:
            return (
                False,
                f"All of the repair is in use. To try without each piece that runs, add `--budget {2 * untried}`.",
            )
        if protected - search.dependencies.close(()):
            return False, f"{doubt}: each file that the command reads was kept, since an old build could hide its loss."
        return True, "The repair is minimal: without any one piece, the command fails or a reference dangles."

    def _rule_out_luck(self, chosen: Selection, rounds: int) -> None:
        """Two passes in a row and then a failure, which a command that passes by chance or by turns cannot keep up."""
        for selection in [chosen, chosen, frozenset()] * rounds:
            earlier = self._tester.verdicts.get(selection)
            if earlier and earlier.run.status is not None:
                again = self._tester.retest(selection, "checking that the result repeats")
                if again.passed != earlier.passed:
                    raise _flaky(f"on the same files it {earlier.note} in one run and {again.note} in another")

    def _apply(self, search: Search, outcome: Outcome, message: str, *, is_minimal: bool = False) -> Account:
        otherwise = "the command fails without it" if is_minimal else "found by search"
        found = explain(search.chosen, search.clued, search.hints, search.dependencies, otherwise)
        restored, deleted = itemize(self._damage, search.chosen, {p: self._unrooted(why) for p, why in found.items()})
        plan = Account(Outcome.PLANNED, f"With this repair the command {search.verdict.note}.", restored)
        self._ask(plan.text(verbose=True))
        self._in_place.write(self._damage.render(search.chosen))
        account = Account(outcome, message, restored, deleted, minimal=is_minimal)
        self._session.state.outcome = outcome.value
        self._session.save()
        self._session.save_account(account.text(verbose=True))
        log = f"`git log {self._session.log_name}` shows each step."
        notes = [f"`stepwell boil --finish` keeps the repair, `--abort` undoes it, and {log}"]
        if not self._is_in_copy:
            notes.insert(0, "The command fails in a copy of the tree, so it was tried in the tree itself.")
        return replace(account, notes=tuple(notes))

    def _unrooted(self, text: str) -> str:
        """`text` without the paths of the scratch copies, which mean nothing to the reader."""
        return re.sub(rf"{re.escape(str(self._scratch))}/\d+/tree/{re.escape(self._copy.root.name)}/", "", text)

    def _ask(self, question: str) -> None:
        if self._options.confirm and not self._options.confirm(question):
            raise RepairEnded(Outcome.DECLINED, "Declined. Nothing was changed.")


def _flaky(evidence: str) -> RepairEnded:
    return RepairEnded(Outcome.FLAKY, f"The command is flaky: {evidence}. Nothing was changed.")
