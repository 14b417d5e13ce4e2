"""Restores from git only what a failing command needs.

Every function here blocks, keeps no state between calls, and raises BoilError for input that it cannot work with.

The deletions are cut into pieces (`deletions`). One run with all of them restored is traced, and the references
between them are resolved (`analysis`). Detectors, planners and executors turn a failure's output into pieces to try
(`pipeline`). `search` grows and trims that selection, in scratch copies (`trials`). Only the result is written to the
user's tree, and each write is recorded first (`records`).
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stepwell.boil.deletions.damage import find_damage
from stepwell.boil.errors import BoilError, Unsafe
from stepwell.boil.pipeline.draft import Draft, GitState
from stepwell.boil.pipeline.models import ErrorClue, RepairPlan, RepairResult
from stepwell.boil.records.session import Session, exclusive
from stepwell.boil.report import Account, Item, Outcome
from stepwell.boil.repository.git import Repository
from stepwell.boil.search.repair import Options, Repair, plan_only, scratch_folder
from stepwell.boil.trials.runner import Attempt, CommandRunner, Run, Runner
from stepwell.boil.trials.tester import Progress
from stepwell.boil.wording import count, listing, printable

__all__ = [
    "Account",
    "Attempt",
    "BoilError",
    "CommandRunner",
    "Draft",
    "ErrorClue",
    "GitState",
    "Item",
    "Options",
    "Outcome",
    "Progress",
    "RepairPlan",
    "RepairResult",
    "Run",
    "Runner",
    "Unsafe",
    "abort",
    "finish",
    "has_deletions",
    "preview",
    "printable",
    "repair",
    "status",
]

_NO_SESSION = "No repair is in progress here."


def has_deletions(folder: Path, ref: str = "HEAD") -> bool:
    """Whether `folder` is in a git tree that lacks a line, a file or a run bit of `ref`. Never raises."""
    try:
        repository = Repository.around(folder)
        return repository.loses_anything(repository.commit(ref))
    except BoilError:
        return False


def preview(folder: Path, output: str, ref: str = "HEAD") -> Account:
    """The plan that a failure's output suggests. Changes nothing, and runs only git."""
    with _opened(folder) as repository:
        damage = find_damage(repository, repository.commit(ref), {})
        return plan_only(repository, damage, _subfolder(repository, folder), Run(1, output).text, {})


def repair(
    folder: Path,
    runner: Runner,
    options: Options = Options(),  # noqa: B008 (it is frozen)
    progress: Callable[[Progress], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Account:
    """Restore what the command that `runner` runs in `folder` needs. `cancelled` is polled, also during runs."""
    with _opened(folder) as repository, exclusive(repository), scratch_folder(repository) as scratch:
        return Repair(repository, _subfolder(repository, folder), scratch, runner, options, progress, cancelled).run()


def abort(folder: Path) -> str:
    """Undo boil's changes and end the session. Returns what to tell the user."""
    with _opened(folder) as repository, exclusive(repository), scratch_folder(repository):
        session = Session(repository)
        undone, kept = session.abort()
    if not session.existed:
        return _NO_SESSION
    notes = [f"Kept what you have since edited or committed in {path}." for path in kept]
    return printable("\n".join([f"Undid boil's changes to {count(len(undone), 'file')}.", *notes]))


def finish(folder: Path) -> str:
    """End the session and keep its changes. Returns what to tell the user."""
    with _opened(folder) as repository, exclusive(repository), scratch_folder(repository):
        session = Session(repository)
        session.close()
    return "Finished. The working tree stays as it is." if session.existed else _NO_SESSION


def status(folder: Path, *, verbose: bool = False) -> str:
    """The state of the repair and its iterations. With `verbose`, also every piece and its reason."""
    with _opened(folder) as repository:
        session = Session(repository)
        if not session.existed:
            return _NO_SESSION
        state = session.state
        lines = [
            f"command: {state.command}",
            f"ref:     {state.ref} ({state.commit[:12]})",
            f"state:   {state.outcome}, after {count(state.iterations, 'iteration')}",
            f"changed: {listing(sorted({change.path for change in state.changes}), 90) or 'nothing yet'}",
            *(f"  {iteration['number']}. {iteration['summary']}" for iteration in session.iterations()),
        ]
        if verbose and (account := session.account()):
            lines += ["", account]
        return printable("\n".join(lines))


@contextmanager
def _opened(folder: Path) -> Iterator[Repository]:
    try:
        yield Repository.around(folder)
    except OSError as error:
        raise BoilError(f"{error.filename or folder}: {error.strerror}") from error


def _subfolder(repository: Repository, folder: Path) -> str:
    return "/".join(folder.resolve().relative_to(repository.root).parts)
