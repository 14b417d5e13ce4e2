"""The runs before the search: does the command fail, can restoring help, and where can it be tried?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from stepwell.boil.analysis.coverage import Probes, Trace
from stepwell.boil.analysis.opened_files import watching
from stepwell.boil.analysis.sources import Source
from stepwell.boil.deletions.pieces import Selection
from stepwell.boil.errors import BoilError
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.registry import Pipeline
from stepwell.boil.report import Outcome, RepairEnded
from stepwell.boil.repository.files import Content
from stepwell.boil.repository.git import Repository
from stepwell.boil.search.history import History, Suggestion
from stepwell.boil.trials.runner import NOT_FOUND, NOT_RUNNABLE
from stepwell.boil.trials.tester import Tester, Verdict
from stepwell.boil.trials.workspaces import Files, ScratchCopy, WorkingTree
from stepwell.boil.wording import listing

_PURPOSE = "checking that it passes with everything restored"


class Reference(NamedTuple):
    """The run that a repair must match."""

    selection: Selection
    trace: Trace


@dataclass(frozen=True)
class Baseline:
    """Makes the first runs. Its methods raise RepairEnded when there is nothing to search for."""

    repository: Repository
    tester: Tester
    copy: ScratchCopy
    in_place: WorkingTree
    pipeline: Pipeline
    sources: Mapping[str, Source]
    start: Selection  # what an earlier run of boil got to
    ref: str
    ask: Callable[[str], None]

    def first_run(self, *, unlimited: bool = False) -> Verdict:
        unlimited = unlimited or not self.tester.damage.everything
        return self.tester.test(self.start, "running the command", unlimited=unlimited)

    def _end_if_passing(self, verdict: Verdict) -> None:
        if (verdict.passed or verdict.only_warns) and not self.start:
            is_partial = self.tester.workspace is self.copy and not self.copy.is_whole
            where = " in a clean copy of the tree" if is_partial else ""
            raise RepairEnded(Outcome.PASSING, f"The command already passes{where}. Nothing was changed.")

    def explains(self, failure: Verdict) -> bool:
        """Whether the output names something that is deleted."""
        state = GitState(self.tester.damage, subfolder=self.tester.subfolder)
        return bool(self.pipeline.plan(self.pipeline.detect(failure.run.text), state))

    def refuse_mistyped(self, failure: Verdict) -> None:
        if not self.explains(failure):
            _refuse_unrunnable(failure)

    def check_ref(self, first: Verdict, scratch: Path) -> Reference:
        """Run the command with everything restored, and trace it. A first run that passed must have as many tests."""
        everything = self.tester.damage.everything
        if not everything:
            raise self._nothing_to_restore(first)
        in_copy = self.tester.workspace is self.copy
        verdict, trace = self._run_probed(first, scratch) if in_copy else self._run_plain(everything)
        selection, with_edits = everything, verdict.run
        if not verdict.passed and (certain := frozenset(p for p in everything if not p.beside_edit)) != everything:
            selection, (verdict, trace) = certain, self._run_plain(certain)
        if not verdict.passed:
            self._end_if_passing(first)
        if in_copy and not verdict.passed and self._may_need_the_real_tree(first, verdict):
            verdict, trace = self._try_in_place(verdict, selection)
        if not verdict.passed:
            verdict = self._run_without_edits(verdict)
        self.tester.expect(verdict.run, with_edits)
        self._end_if_passing(self.first_run())  # runs again only if it was cut short, or is now in the real tree
        return Reference(selection, trace)

    def _nothing_to_restore(self, first: Verdict) -> RepairEnded:
        self._end_if_passing(first)
        if first.run.status is not None:  # it may lack only what the copy left out
            self.tester.move_to(self.in_place)
            self._end_if_passing(first := self.first_run())
        history = self._history()
        if not (found := history.deletion_named_in(first.evidence)):
            _refuse_unrunnable(first)
        message = f"The command {first.note}, but nothing is deleted since {self.ref}. Nothing was changed."
        advice = []
        if edited := listing(list(self.tester.damage.edited), 60):
            advice.append(f"The changes to {edited} count as your edits, which boil never undoes.")
        return _failed(message, first, advice, found or history.latest_deletion())

    def _history(self) -> History:
        return History(self.repository, self.repository.commit(self.ref), self.pipeline, self.tester.subfolder)

    def _run_probed(self, first: Verdict, scratch: Path) -> tuple[Verdict, Trace]:
        files = self.tester.damage.render(self.tester.damage.everything)
        probes = Probes(self.sources, scratch / "probes")
        probed = {
            path: replace(files.get(path) or Content(b"", (self.copy.root / path).stat().st_mode & 0o777), data=data)
            for path, data in probes.rewritten.items()
        }
        verdict, opened = self._watched(files | probed, probes.environment)
        if not probed:
            self.tester.verdicts[self.tester.damage.everything] = verdict
        elif not verdict.passed and verdict.run.status is not None and verdict.run != first.run:
            # The probes may be to blame: some commands lint their own source.
            return self._run_plain(self.tester.damage.everything)
        return verdict, Trace(opened, probes.coverage(self.copy.root))

    def _run_plain(self, selection: Selection) -> tuple[Verdict, Trace]:
        verdict, opened = self._watched(self.tester.damage.render(selection), {})
        self.tester.verdicts[selection] = verdict
        return verdict, Trace(opened)

    def _watched(self, files: Files, environment: Mapping[str, str]) -> tuple[Verdict, frozenset[str]]:
        self.tester.workspace.prepare(files)
        with watching(self.tester.workspace.root, {*files, *self.sources}) as opened:
            verdict = self.tester.run(files, _PURPOSE, environment)
        return verdict, frozenset(opened)

    def _may_need_the_real_tree(self, first: Verdict, failure: Verdict) -> bool:
        """An editable install or an absolute path leads out of the copy, and then restoring there has no effect."""
        output = failure.run.text
        return failure.run.status is not None and (
            not self.copy.is_whole
            or output == first.run.text
            or str(self.in_place.root) in output
            or bool(self.pipeline.detect(output))
        )

    def move_in_place(self) -> None:
        self.ask("The command fails in a copy of the tree. Deleted code would be tried in the tree itself.")
        self.tester.move_to(self.in_place)

    def _try_in_place(self, failure: Verdict, selection: Selection) -> tuple[Verdict, Trace]:
        self.move_in_place()
        if failure.run.status in (NOT_FOUND, NOT_RUNNABLE) and not self.explains(failure):
            _refuse_unrunnable(self.first_run())  # a mistyped command is no reason to write to the tree
        verdict, trace = self._run_plain(selection)
        if not verdict.passed:
            self.in_place.put_back()
            self.tester.move_to(self.copy)
        return verdict, trace

    def _run_without_edits(self, failure: Verdict) -> Verdict:
        """With the user's edits the full tree fails. If the ref itself passes, some part of the tree still may."""
        damage = self.tester.damage
        if damage.edited and self.tester.workspace is self.copy:
            files = damage.render(damage.everything) | dict(damage.edited)
            if (pure := self.tester.run(files, f"checking that it passes at {self.ref}")).passed:
                return pure
        message = f"The command {failure.note} at {self.ref} too, with every deletion restored. Nothing was changed."
        if failure.run.status is None:
            raise _failed(message, failure, ["If it only needs longer, raise --timeout."], None)
        found = self._history().deletion_named_in(failure.evidence)
        advice = "Name a commit at which it passes with --ref. If it does pass there at times, it is flaky."
        raise _failed(message, failure, [] if found else [advice], found)


def _failed(message: str, failure: Verdict, advice: list[str], found: Suggestion | None) -> RepairEnded:
    advice = [*advice, found.text] if found else advice
    notes = [failure.tail, "", *advice] if advice else [failure.tail]
    return RepairEnded(Outcome.FAILED, message, *notes, suggested_ref=found.ref if found else "")


def _refuse_unrunnable(verdict: Verdict) -> None:
    if verdict.run.status in (NOT_FOUND, NOT_RUNNABLE):
        problem = "command not found" if verdict.run.status == NOT_FOUND else "the command cannot be run"
        raise BoilError(": ".join([problem, *verdict.run.text.strip().splitlines()[-1:]]))
