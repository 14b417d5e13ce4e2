"""Finds the commit that deleted what a command lacks. It only reads: old code does not run until the user says so."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from stepwell.boil.deletions.damage import Damage, find_damage
from stepwell.boil.deletions.pieces import in_order
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.models import ErrorClue
from stepwell.boil.pipeline.registry import Pipeline
from stepwell.boil.repository.git import Repository
from stepwell.boil.wording import listing, shortened

_MOST_COMMITS = 500
_MOST_CLUES = 5
_MOST_CANDIDATES = 3  # for each clue
_MOST_RECENT = 10  # looked at when there is no clue


@dataclass(frozen=True)
class Suggestion:
    ref: str  # the parent of the commit that deleted
    text: str


class History:
    """The commits that led up to `commit`, along first parents."""

    def __init__(self, repository: Repository, commit: str, pipeline: Pipeline, subfolder: str) -> None:
        self._repository, self._pipeline, self._subfolder = repository, pipeline, subfolder
        self._commits = repository.ancestors(commit, _MOST_COMMITS)  # the newest first

    def deletion_named_in(self, output: str) -> Suggestion | None:
        """The commit that deleted what the output asks for. Of several the oldest, whose parent has it all."""
        found = dict(filter(None, map(self._culprit, self._pipeline.detect(output)[:_MOST_CLUES])))
        if not found:
            return None
        oldest = max(found, key=self._commits.index)
        return self._suggestion(oldest, "Commit {} deleted {}, which the error names.", found[oldest])

    def latest_deletion(self) -> Suggestion | None:
        for commit in self._commits[:_MOST_RECENT]:
            if pieces := in_order(self._deleted_by(commit).everything):
                names = [piece.description for piece in pieces if piece.parent is None]
                return self._suggestion(commit, "The latest commit to delete anything is {}, which deleted {}.", names)
        return None

    def _culprit(self, clue: ErrorClue) -> tuple[str, list[str]] | None:
        for commit in self._candidates(clue):
            damage = self._deleted_by(commit)
            for plan in self._pipeline.plan([clue], GitState(damage, subfolder=self._subfolder)):
                pieces = [damage.by_id[one] for one in plan.params.get("pieces", ()) if one in damage.by_id]
                return commit, [piece.description for piece in pieces] or [plan.target_file]
        return None

    def _candidates(self, clue: ErrorClue) -> Iterator[str]:
        context = clue.context
        word = context.get("name") or context.get("module", "").rpartition(".")[2]
        if word := word or PurePosixPath(context.get("path", "")).stem:
            yield from self._repository.deleting_files(self._commits, word)[:_MOST_CANDIDATES]
            yield from self._repository.changing_text(self._commits, word)[:_MOST_CANDIDATES]

    def _deleted_by(self, commit: str) -> Damage:
        """What the tree lacks of the commit's parent, in the files that the commit changed."""
        return find_damage(self._repository, f"{commit}^", {}, self._repository.changed_by(commit))

    def _suggestion(self, commit: str, sentence: str, names: list[str]) -> Suggestion:
        short, parent, subject = self._repository.describe(commit)
        found = sentence.format(f'{short} "{shortened(subject, 50)}"', listing(names, 60))
        return Suggestion(parent, f"{found}\nTo restore from before it, run boil with `--ref {parent}`.")
