"""Runs the command on one selection of pieces after another, and judges each run."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import Selection, size
from stepwell.boil.report import count
from stepwell.boil.trials.results import passed_tests
from stepwell.boil.trials.runner import Attempt, Run, Runner
from stepwell.boil.trials.workspaces import Files, Workspace

_LEAST_TIME_LIMIT = 10.0  # seconds
_FIRST_TIME_LIMIT = 20.0  # until the time of a pass is known: a deletion can make the command hang
_TIME_LIMIT_FACTOR = 5  # times as long as the slowest pass
_TAIL_LINES = 15


class Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Progress:
    """Sent before each run, and once for each finished iteration."""

    message: str
    runs: int  # finished so far
    is_iteration: bool = False


@dataclass(frozen=True)
class Verdict:
    passed: bool
    note: str
    run: Run

    @property
    def tail(self) -> str:
        lines = [f"  {line[:200]}" for line in self.run.text.strip().splitlines()[-_TAIL_LINES:]]
        return "\n".join(["Its output ends:", *lines]) if lines else "It printed nothing."


class Tester:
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
        self._tests_due = 0
        self._slowest_pass = 0.0
        self._is_calibrated = False

    def move_to(self, workspace: Workspace) -> None:
        self.workspace, self.verdicts = workspace, {}

    def expect(self, reference: Run) -> None:
        """From now on a pass must run as many tests as `reference` did, and a hang is cut short."""
        self._tests_due, self._is_calibrated = passed_tests(reference.text), True
        # A run that was cut short may only have been slow.
        was_fair = self._time_limit() <= _FIRST_TIME_LIMIT
        runs = {selection: verdict.run for selection, verdict in self.verdicts.items()}
        self.verdicts = {
            selection: self._judge(run) for selection, run in runs.items() if was_fair or run.status is not None
        }

    def _time_limit(self) -> float:
        return (
            max(_LEAST_TIME_LIMIT, _TIME_LIMIT_FACTOR * self._slowest_pass)
            if self._is_calibrated
            else _FIRST_TIME_LIMIT
        )

    def test(self, selection: Selection, purpose: str, *, unlimited: bool = False) -> Verdict:
        """Runs the command only if this selection has not been tried."""
        if selection not in self.verdicts:
            self.verdicts[selection] = self.retest(selection, purpose, unlimited=unlimited)
        return self.verdicts[selection]

    def retest(self, selection: Selection, purpose: str, *, unlimited: bool = True) -> Verdict:
        purpose += f" ({count(size(selection), 'line')} restored)" if selection else ""
        return self.run(self.damage.render(selection), purpose, unlimited=unlimited)

    def run(
        self, files: Files, purpose: str, environment: Mapping[str, str] | None = None, *, unlimited: bool = True
    ) -> Verdict:
        self._stop_if_cancelled()
        self._progress(Progress(purpose, self.runs))
        self.workspace.prepare(files)
        limit = None if unlimited else self._time_limit()
        # Python trusts a cached module whose source has the same size and was written in the same second.
        environment = {"PYTHONDONTWRITEBYTECODE": "1", **(environment or {})}
        start = time.monotonic()
        run = self._runner(Attempt(self.workspace.root / self.subfolder, environment, limit, self._cancelled))
        self.runs += 1
        self._stop_if_cancelled()
        if run.status == 0:
            self._slowest_pass = max(self._slowest_pass, time.monotonic() - start)
        return self._judge(run)

    def announce(self, iteration: str) -> None:
        self._progress(Progress(iteration, self.runs, is_iteration=True))

    def _stop_if_cancelled(self) -> None:
        if self._cancelled():
            raise Cancelled

    def _judge(self, run: Run) -> Verdict:
        if run.status != 0:
            return Verdict(False, "times out" if run.status is None else f"fails with status {run.status}", run)
        if (passed := passed_tests(run.text)) < self._tests_due:
            return Verdict(False, f"passes only {passed} of {self._tests_due} tests", run)
        return Verdict(True, "passes", run)
