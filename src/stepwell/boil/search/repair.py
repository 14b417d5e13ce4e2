"""One repair from start to finish."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.hints import Hints, Reasons
from stepwell.boil.analysis.sources import gather_sources
from stepwell.boil.deletions.damage import Damage, find_damage
from stepwell.boil.deletions.pieces import FILE, Selection
from stepwell.boil.errors import BoilError
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.proposal import Proposer
from stepwell.boil.pipeline.registry import Pipeline
from stepwell.boil.records.session import Session
from stepwell.boil.report import Account, Outcome, RepairEnded, count, itemize
from stepwell.boil.repository.files import Tree
from stepwell.boil.repository.git import Repository
from stepwell.boil.search.baseline import Baseline
from stepwell.boil.search.state import Budget, Exhausted, Search
from stepwell.boil.trials.runner import Runner
from stepwell.boil.trials.tester import Cancelled, Progress, Tester, Verdict
from stepwell.boil.trials.workspaces import ScratchCopy, WorkingTree

DEFAULT_BUDGET = Budget(runs=36, seconds=120)
_FAST_BUDGET = Budget(runs=24)
_FAST_TOLERANCE = 1 / 3


@dataclass(frozen=True)
class Options:
    ref: str | None = None  # by default, the ref of an unfinished repair, or else HEAD
    iterations: int | None = None
    fast: bool = False  # do not trim
    budget: int | None = None  # runs to spend on trimming
    dry_run: bool = False  # run the command once, and only plan
    confirm: Callable[[str], bool] | None = None  # shown what is about to change in the user's tree
    command: str = ""  # for the record, and to tell a new repair from one that is resumed


def plan_only(repository: Repository, damage: Damage, subfolder: str, output: str, resumed: Reasons) -> Account:
    """What the output alone suggests, on top of what an unfinished repair has found."""
    tree = Tree(repository.root)
    proposer = Proposer(Pipeline.installed(), Hints(damage, gather_sources(damage, tree, ())), tree)
    proposal = proposer.propose(GitState(damage, damage.complete(resumed), subfolder), output, {})
    message = "Nothing is deleted, so there is nothing to restore."
    if proposal.selection:
        message = "The failure points to deleted code. The repair would start from this plan, then add and trim."
    elif damage.everything:
        message = "The failure names nothing deleted. The repair would search among the deletions."
    return Account(Outcome.PLANNED, message, *itemize(damage, proposal.selection, resumed | proposal.reasons))


@contextmanager
def scratch_folder(repository: Repository) -> Iterator[Path]:
    """Call it with the repository locked: it clears away the folder of a boil that was killed."""
    prefix = f"stepwell-boil-{hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:12]}-"
    for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch).resolve()


class Repair:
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
        self._damage = self._take_up_session()
        self._in_place = WorkingTree(repository, self._session, self._session.begin(self._damage))
        self._copy = ScratchCopy(repository, scratch, subfolder)
        self._tester = Tester(self._damage, self._copy, subfolder, runner, progress, cancelled)

    def _take_up_session(self) -> Damage:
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
            account = ended.account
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
        pipeline, sources = Pipeline.installed(), gather_sources(damage, tree, self._copy.paths)
        start = damage.complete(resumed)
        baseline = Baseline(self._tester, self._copy, self._in_place, pipeline, sources, start, state.ref, self._ask)
        if self._in_place.was_needed and not self._options.dry_run:
            baseline.move_in_place()
        first = baseline.first_run(unlimited=self._options.dry_run)
        if self._options.dry_run:
            if self._copy.is_whole:
                baseline.refuse_mistyped(first)
            plan = plan_only(self._repository, damage, self._tester.subfolder, self._unrooted(first.run.text), resumed)
            return plan if plan.restored else replace(plan, notes=(first.tail,))
        trace = baseline.check_ref(first, self._scratch)
        first = baseline.first_run()  # runs again only if it was cut short, and may have been merely slow
        proposer = Proposer(pipeline, Hints(damage, sources, trace), tree)
        search = Search(self._tester, proposer, self._session, trace, resumed, self._options.iterations)
        try:
            search.grow()
        except Exhausted:
            stopped = f"Stopped after {count(self._options.iterations or 0, 'iteration')}"
            message = f"{stopped}: the command still {search.verdict.note}. Run it again to resume."
            return self._apply(search, Outcome.STOPPED, message)
        if not search.verdict.passed:
            raise self._hopeless(search.verdict)
        doubt = self._shrink(search, trace)
        is_plain = self._options.fast and self._tester.workspace is self._copy and baseline.explains(first)
        self._rule_out_luck(search.chosen, rounds=2 if search.doubtful else 0 if is_plain else 1)
        minimality = f"may not be minimal: {doubt}" if doubt else "is minimal: no single piece of it can go"
        message = f"The command passes, after {count(self._tester.runs, 'run')}. The repair {minimality}."
        return replace(self._apply(search, Outcome.REPAIRED, message), minimal=not doubt)

    def _hopeless(self, verdict: Verdict) -> RepairEnded:
        ref, edited = self._session.state.ref, ", ".join(self._damage.edited)
        if not edited:
            return _flaky(f"with every deletion restored, it passes in one run and {verdict.note} in another")
        message = f"The command passes at {ref}, but not with your edits to {edited}, which boil never undoes."
        return RepairEnded(Outcome.FAILED, f"{message} Nothing was changed.", verdict.tail)

    def _shrink(self, search: Search, trace: Trace) -> str:
        """Returns why the result may not be minimal, or nothing if it is."""
        options = self._options
        if options.fast:
            search.allow(_FAST_BUDGET)
            with suppress(Exhausted):
                search.bisect(search.doubtful, tolerance=_FAST_TOLERANCE)
            return "--fast skips trimming"
        search.allow(DEFAULT_BUDGET if options.budget is None else Budget(options.budget))
        read = frozenset(piece for piece in search.chosen if piece.kind == FILE and piece.path in trace.opened)
        try:
            if search.trim(protected=frozenset() if self._tester.workspace is self._copy else read):
                return ""
        except Exhausted:
            return "trimming stopped early. Run it again with a larger --budget"
        return "each file that the command reads was kept, since old build products could hide its loss"

    def _rule_out_luck(self, chosen: Selection, rounds: int) -> None:
        """Two passes in a row and then a failure, which a command that passes by chance or by turns cannot keep up."""
        for selection in [chosen, chosen, frozenset()] * rounds:
            earlier = self._tester.verdicts.get(selection)
            if earlier and earlier.run.status is not None:
                again = self._tester.retest(selection, "checking that the result repeats")
                if again.passed != earlier.passed:
                    raise _flaky(f"on the same files it {earlier.note} in one run and {again.note} in another")

    def _apply(self, search: Search, outcome: Outcome, message: str) -> Account:
        reasons = {piece: self._unrooted(reason) for piece, reason in search.final_reasons().items()}
        restored, deleted = itemize(self._damage, search.chosen, reasons)
        self._ask(Account(Outcome.PLANNED, f"With this repair the command {search.verdict.note}.", restored).text())
        self._in_place.write(self._damage.render(search.chosen))
        self._session.state.outcome = outcome.value
        self._session.save()
        hint = f"`git log {self._session.log_name}` shows each iteration. `stepwell boil --finish` keeps the repair"
        notes = [f"{hint}, and `--abort` undoes it."]
        if self._tester.workspace is self._in_place:
            notes.insert(0, "The command fails in a copy of the tree, so it was tried in the tree itself.")
        return Account(outcome, message, restored, deleted, notes=tuple(notes))

    def _unrooted(self, text: str) -> str:
        """The scratch copy's path means nothing to the reader."""
        return text.replace(f"{self._copy.root}/", "")

    def _ask(self, question: str) -> None:
        if self._options.confirm and not self._options.confirm(question):
            raise RepairEnded(Outcome.DECLINED, "Declined. Nothing was changed.")


def _flaky(evidence: str) -> RepairEnded:
    return RepairEnded(Outcome.FLAKY, f"The command is flaky: {evidence}. Nothing was changed.")
