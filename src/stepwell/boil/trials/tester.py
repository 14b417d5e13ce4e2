"""Runs the command on selections of pieces, and judges each run."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import Selection, size
from stepwell.boil.trials.results import passed_tests, warnings_in
from stepwell.boil.trials.runner import Attempt, Run, Runner
from stepwell.boil.trials.workspaces import Files, Workspace
from stepwell.boil.wording import count

_LEAST_TIME_LIMIT = 10.0  # seconds
_FIRST_TIME_LIMIT = 20.0  # until the time of a pass is known: a deletion can make the command hang
_TIME_LIMIT_FACTOR = 5  # times as long as the slowest pass
_TAIL_LINES = 12


class Cancelled(Exception):
    """The caller asked the repair to stop."""


@dataclass(frozen=True)
class Progress:
    """A message that is sent before each run, and once for each finished iteration."""

    message: str
    runs: int  # started before this one
    is_iteration: bool = False


@dataclass(frozen=True)
class Verdict:
    """A run, compared with the one that had everything restored."""

    passed: bool
    note: str  # completes "the command ..."
    run: Run
    evidence: str  # the output, without the warnings that were there before the deletions
    only_warns: bool = False  # it would have passed, but for a new warning

    @property
    def tail(self) -> str:
        lines = [f"  {line[:200]}" for line in self.run.text.strip().splitlines()[-_TAIL_LINES:]]
        return "\n".join(["Its output ends:", *lines]) if lines else "It printed nothing."


class Tester:
    """Runs the command, and remembers the verdict on each selection."""

    def __init__(
        self,
        damage: Damage,
        workspace: Workspace,
        subfolder: str,
        runner: Runner,
        progress: Callable[[Progress], None],
        cancelled: Callable[[], bool],
    ) -> None:
        self.damage, self.workspace, self.subfolder = damage, workspace, subfolder
        self._runner, self._progress, self._cancelled = runner, progress, cancelled
        self.runs = 0
        self.verdicts: dict[Selection, Verdict] = {}
        self.spare_workspaces: Sequence[Workspace] = ()  # for runs side by side
        self._tests_due = 0
        self._known_warnings: set[str] | None = None  # None until `expect` is called
        self._slowest_pass = 0.0

    @property
    def jobs(self) -> int:
        return 1 + len(self.spare_workspaces)

    def move_to(self, workspace: Workspace) -> None:
        self.workspace, self.verdicts = workspace, {}

    def expect(self, reference: Run, *others: Run) -> None:
        """From now on a pass has as many tests as `reference`, and no warning that all of these runs lack."""
        self._tests_due = passed_tests(reference.text)
        lines = (line for run in (reference, *others) for line in run.text.splitlines())
        self._known_warnings = {warning for line in lines for warning in warnings_in(line)}
        # A run that was cut short may only have been slow.
        was_fair = self._time_limit() <= _FIRST_TIME_LIMIT
        runs = {selection: verdict.run for selection, verdict in self.verdicts.items()}
        self.verdicts = {
            selection: self._judge(run) for selection, run in runs.items() if was_fair or run.status is not None
        }

    def _time_limit(self) -> float:
        if self._known_warnings is None:
            return _FIRST_TIME_LIMIT
        return max(_LEAST_TIME_LIMIT, _TIME_LIMIT_FACTOR * self._slowest_pass)

    def test(self, selection: Selection, purpose: str, *, unlimited: bool = False) -> Verdict:
        """The verdict on a selection. The command runs only if there is none yet."""
        if selection not in self.verdicts:
            self.verdicts[selection] = self.retest(selection, purpose, unlimited=unlimited)
        return self.verdicts[selection]

    def retest(self, selection: Selection, purpose: str, *, unlimited: bool = True) -> Verdict:
        return self.run(self.damage.render(selection), _with_size(purpose, selection), unlimited=unlimited)

    def test_together(self, purposes: Mapping[Selection, str]) -> None:
        """Find the verdicts on up to `jobs` selections at once, each in a workspace of its own."""
        limit = self._time_limit() * len(purposes)  # they may have to share one processor
        with ThreadPoolExecutor(self.jobs) as pool:
            running = {}
            for selection, workspace in zip(purposes, (self.workspace, *self.spare_workspaces), strict=False):
                self._prepare(workspace, self.damage.render(selection), _with_size(purposes[selection], selection))
                running[selection] = pool.submit(self._execute, workspace, {}, limit)
        self._stop_if_cancelled()
        self.verdicts |= {selection: self._judge(run.result()) for selection, run in running.items()}

    def run(
        self, files: Files, purpose: str, environment: Mapping[str, str] | None = None, *, unlimited: bool = True
    ) -> Verdict:
        self._prepare(self.workspace, files, purpose)
        start = time.monotonic()
        run = self._execute(self.workspace, environment or {}, None if unlimited else self._time_limit())
        self._stop_if_cancelled()
        if run.status == 0:
            self._slowest_pass = max(self._slowest_pass, time.monotonic() - start)
        return self._judge(run)

    def announce(self, iteration: str) -> None:
        self._progress(Progress(iteration, self.runs, is_iteration=True))

    def _prepare(self, workspace: Workspace, files: Files, purpose: str) -> None:
        self._stop_if_cancelled()
        self._progress(Progress(purpose, self.runs))
        workspace.prepare(files)
        self.runs += 1

    def _execute(self, workspace: Workspace, environment: Mapping[str, str], limit: float | None) -> Run:
        # Python trusts a cached module whose source has the same size and was written in the same second.
        environment = {"PYTHONDONTWRITEBYTECODE": "1", **environment}
        return self._runner(Attempt(workspace.root / self.subfolder, environment, limit, self._cancelled))

    def _stop_if_cancelled(self) -> None:
        if self._cancelled():
            raise Cancelled

    def _judge(self, run: Run) -> Verdict:
        known = self._known_warnings
        lines = [(line, warnings_in(line)) for line in run.text.splitlines()]
        evidence = "\n".join(line for line, warnings in lines if not (known and warnings and warnings <= known))
        if run.status != 0:
            return Verdict(
                False, "times out" if run.status is None else f"fails with status {run.status}", run, evidence
            )
        if (passed := passed_tests(run.text)) < self._tests_due:
            return Verdict(False, f"passes only {passed} of {self._tests_due} tests", run, evidence)
        if known is not None and any(warnings - known for _, warnings in lines):
            return Verdict(False, "passes with new compiler warnings", run, evidence, only_warns=True)
        return Verdict(True, "passes", run, evidence)


def _with_size(purpose: str, selection: Selection) -> str:
    return f"{purpose} ({count(size(selection), 'line')} restored)" if selection else purpose
